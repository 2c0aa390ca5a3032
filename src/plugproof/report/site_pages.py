"""The pages of a catalogue's site."""

import json
from collections import Counter
from functools import lru_cache
from html import escape
from typing import Any

from markupsafe import Markup

from plugproof.catalog.rows import Row
from plugproof.catalog.store import Document
from plugproof.footprint.model import LEVEL_NAMES
from plugproof.host.fact import fact, fact_ids
from plugproof.host.surfaces import DEFAULT_TARGETS, SURFACES
from plugproof.report.badges import REACH_WORDS
from plugproof.report.footprint import phrase, reach
from plugproof.report.html import render
from plugproof.report.safe import safe
from plugproof.report.terminal import count

_VERDICTS = ("works", "partial", "unknown", "broken", "refused", "n/a")
_EFFECTS = {
    "network": "network",
    "run": "runs programs",
    "model": "drives Claude",
    "write": "writes files",
    "read": "reads files",
    "env": "reads variables",
    "state": "remembers",
    "draw": "draws",
}


def left_out(catalog: Document) -> str:
    fixtures = sum(record.get("fixtures", 0) for record in catalog["sources"].values())
    return f"Left out: {count(fixtures, 'fixture')}, {len(catalog['copies']):,} identical to another."


def failed_sources(catalog: Document) -> list[tuple[str, str]]:
    return sorted((name, record["error"]) for name, record in catalog["sources"].items() if "error" in record)


def index_page(catalog: Document) -> str:
    rows = catalog["plugins"]
    reaches = Counter((row["level"], row["complete"]) for row in rows)
    return render(
        "site_index.html",
        total=len(rows),
        sources=len(catalog["sources"]),
        count=count,
        claude_code=catalog["claude_code"],
        left_out=left_out(catalog),
        failed=failed_sources(catalog),
        stale=sum(row["stale"] for row in rows),
        working=sum(all(row["verdicts"][s] == "works" for s in DEFAULT_TARGETS) for row in rows),
        failing=sum(any(row["verdicts"][s] in ("broken", "refused") for s in DEFAULT_TARGETS) for row in rows),
        incomplete=sum(not row["complete"] for row in rows),
        chart=[(name, reaches[level, True], reaches[level, False]) for level, name in enumerate(LEVEL_NAMES)],
        surfaces=SURFACES,
        targets=DEFAULT_TARGETS,
        verdicts=_VERDICTS,
        effects=_EFFECTS,
        reach_words=REACH_WORDS,
        words=_inline({"surfaces": list(SURFACES), "verdicts": _VERDICTS, "effects": _EFFECTS, "reach": REACH_WORDS}),
        rows=Markup(",\n").join(_inline(_listing(row)) for row in rows),
    )


def _listing(row: Row) -> dict[str, Any]:
    """What the index shows of a plugin, and searches."""
    kinds = {effect["kind"] for effect in row["effects"]}
    hosts = [effect["detail"] for effect in row["effects"] if effect["kind"] == "network"]
    return {
        "id": row["id"],
        "name": safe(row["name"]),
        "about": safe(row["description"]),
        "source": safe(row["source"]),
        "also": safe(" ".join([*row["components"], *row["sees"], *hosts])),
        "verdicts": [row["verdicts"].get(surface, "unknown") for surface in SURFACES],
        "level": row["level"],
        "complete": row["complete"],
        "effects": [kind for kind in _EFFECTS if kind in kinds],
        "findings": len(row["findings"]),
        "unread": len(row.get("unread", ())),
        "stale": row["stale"],
    }


def _inline(value: object) -> Markup:
    """JSON for a script element, which nothing can end early without a `<`."""
    return Markup(json.dumps(value, separators=(",", ":")).replace("<", "\\u003c"))


def plugin_page(row: Row, source: dict[str, Any]) -> str:
    return render(
        "site_plugin.html",
        row=row,
        error=source.get("error", ""),
        reach=reach(row["level"], row["complete"]).removeprefix("reach "),
        verdicts=_verdicts(tuple(row["verdicts"].items())),
        touches=[
            _touch(
                touch["kind"], touch["detail"], touch.get("gap", ""), touch["component"], touch["path"], touch["line"]
            )
            for touch in (*row["effects"], *row["unfollowed"])
        ],
        evidence=_evidence,
    )


@lru_cache(maxsize=1024)
def _verdicts(verdicts: tuple[tuple[str, str], ...]) -> Markup:
    return Markup(render("site_verdicts.html", verdicts=verdicts, surfaces=SURFACES))


@lru_cache(maxsize=8192)
def _touch(kind: str, detail: str, gap: str, component: str, path: str, line: int) -> Markup:
    """An f-string, since `Markup.format` is slow and a catalogue has very many of these rows."""
    effect, place = escape(phrase(kind, safe(detail), gap)), escape(f"{safe(path)}:{line}")
    by = escape(safe(component))
    return Markup(f'<tr><td><code>{effect}</code></td><td class="soft"><code>{place}</code> &middot; {by}</td></tr>')


@lru_cache(maxsize=1024)
def _evidence(fact_id: str) -> Markup:
    """A stale row may rest on a fact that is no longer kept."""
    return Markup(render("site_fact.html", id=fact_id, fact=fact(fact_id) if fact_id in fact_ids() else None))
