"""What really changed between two catalogues."""

from collections.abc import Iterator
from typing import Any

from plugproof.catalog.rows import Row
from plugproof.catalog.store import Document


def changes(old: Document, new: Document) -> list[dict[str, Any]]:
    before, after = ({row["id"]: row for row in catalog["plugins"]} for catalog in (old, new))
    copies = {row["id"] for row in new["copies"]}
    found: list[dict[str, Any]] = []
    if old["claude_code"] and new["claude_code"] not in ("", old["claude_code"]):
        found.append(
            {"kind": "host-version-moved", "plugin": None, "from": old["claude_code"], "to": new["claude_code"]}
        )
    for key in sorted(before.keys() | after.keys()):
        row = after.get(key) or before[key]
        where = {"plugin": row["name"], "source": row["source"], "id": key}
        if key not in before:
            found.append({"kind": "appeared", **where})
        elif key in after:
            found += ({"kind": kind, **where, **details} for kind, details in _of_row(before[key], row))
        elif key not in copies:
            found.append({"kind": "disappeared", **where})
    return found


def _of_row(old: Row, new: Row) -> Iterator[tuple[str, dict[str, Any]]]:
    if old is new:
        return
    before, after = _touches(old), _touches(new)
    if before != after:
        added, removed = (
            [{"kind": k, "detail": d} for k, d in sorted(a - b)] for a, b in ((after, before), (before, after))
        )
        yield "footprint-changed", {"from": old["level"], "to": new["level"], "added": added, "removed": removed}
    if _validates(old) and _validates(new) is False:
        yield "stopped-validating", {}
    if moved := {
        surface: [was, new["verdicts"].get(surface)]
        for surface, was in old["verdicts"].items()
        if was != new["verdicts"].get(surface)
    }:
        yield "verdict-changed", {"verdicts": moved}


def _touches(row: Row) -> set[tuple[str, str]]:
    touches = {(touch["kind"], touch["detail"]) for touch in (*row["effects"], *row["unfollowed"])}
    return touches | {("sees", seen) for seen in row["sees"]}


def _validates(row: Row) -> bool | None:
    """Without the validator: whether Claude Code loads it."""
    return row["validator"]["success"] if row["validator"] else bool(row["verdicts"]["cli"] != "refused")
