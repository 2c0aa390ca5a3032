"""The policy table as text."""

from itertools import groupby

from plugproof.policy.explain import Change, Edit, Row
from plugproof.report.safe import safe
from plugproof.report.terminal import COLOURS, paint, table
from plugproof.source.secrets import mask

_WORDS = {True: "runs", False: "no", None: "unknown"}
_TITLES = {"hook": "Hooks", "mod": "Mods", "mcp": "MCP servers"}


def _title(row: Row) -> str:
    title = f"MCP server {row.server}" if row.server else _TITLES[row.component]
    return safe(f"{title} of {row.plugin}" if row.plugin else title)


def policy_text(rows: list[Row]) -> str:
    """Each cell has the number of its reason, and the reasons stand once, below."""
    reasons = list(dict.fromkeys(row.because for row in rows))
    lines = []
    for title, group in groupby(rows, _title):
        by_origin = {origin: list(cells) for origin, cells in groupby(group, lambda row: row.origin)}
        surfaces = [cell.surface for cell in next(iter(by_origin.values()))]
        body = [
            [origin, *(f"{_WORDS[c.runs]} [{reasons.index(c.because) + 1}]" for c in cells)]
            for origin, cells in by_origin.items()
        ]
        lines += [*table([title, *surfaces], body, [title]), ""]
    lines += [f"{f'[{number}]':>4} {safe(reason)}" for number, reason in enumerate(reasons, 1)]
    return "\n".join(lines) or "No hook, mod or server to explain."


def _edit_line(edit: Edit) -> str:
    """A value is masked beside its key, which may be all that marks it as a secret."""
    return mask(f"{edit.key}: {edit.value}")


def edit_document(edit: Edit) -> dict[str, str]:
    return {**edit._asdict(), "value": _edit_line(edit)[-len(edit.value) :]}


def changes_text(changes: list[Change], edits: list[Edit]) -> str:
    surfaces: dict[tuple[str, str, bool | None, bool | None, str], list[str]] = {}
    for row, was in changes:
        surfaces.setdefault((_title(row), row.origin, was, row.runs, row.because), []).append(row.surface)
    lines = []
    for (title, origin, was, runs, because), where in surfaces.items():
        word = paint({True: "turns on ", False: "turns off", None: "unsettles"}[runs], COLOURS[_WORDS[runs]])
        lines.append(
            f"{word} {title} from {origin} on {', '.join(where)} (was: {_WORDS[was]})\n          {safe(because)}"
        )
    lines += [f"{edit.action:<9} {safe(_edit_line(edit))}" for edit in edits]
    return "\n".join(lines) or "The two policies are the same."
