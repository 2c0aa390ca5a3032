"""Fixes to JSON and YAML that leave the rest of the file as it is. Each gives None where it cannot be sure."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from plugproof.model.frontmatter import split_frontmatter
from plugproof.model.json_file import JsonDocument
from plugproof.model.value import Route, Value
from plugproof.source.fix import Edit, Fix
from plugproof.source.text import File

_MOST_GUESSES = 10


def edited(text: str, edits: Iterable[Edit]) -> str:
    parts, done = [], 0
    for start, end, new in sorted(edits):
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]


def in_string(value: Value, edits: Sequence[Edit], title: str, risk: str = "") -> Fix | None:
    """`edits` count in the decoded string, and are escaped here as its place in the file demands."""
    if not edits:
        return None
    span, locate = value.span, value.snippet.locate
    placed = [Edit(locate(start), locate(end), _escaped(text, span.text[:1])) for start, end, text in edits]
    if isinstance(value.document, JsonDocument):
        return Fix(title, risk, span.path, tuple(placed))
    wanted = edited(value.string, edits)
    guesses = [[Edit(start - span.start, end - span.start, text) for start, end, text in placed]]
    if old := _escaped(value.string[edits[0].start : edits[0].end], span.text[:1]):  # places in YAML are not exact
        guesses += [[Edit(*match.span(), placed[0].text)] for match in re.finditer(re.escape(old), span.text)]
    # Each try covers the whole scalar, so that two fixes to one are never applied together unproved.
    tries = [Edit(span.start, span.end, edited(span.text, guess)) for guess in guesses[:_MOST_GUESSES]]
    if span.text.startswith(value.string):  # a plain scalar may need quotes now
        tries.append(Edit(span.start, span.start + len(value.string), "'" + wanted.replace("'", "''") + "'"))
    return _proved_yaml(value, wanted, tries, title, risk)


def _escaped(text: str, quote: str) -> str:
    if quote == '"':
        return json.dumps(text, ensure_ascii=not text.isprintable())[1:-1]
    return text.replace("'", "''") if quote == "'" else text


def add_type(holder: Value, kind: str, risk: str) -> Fix | None:
    """Make `type` the first key of an object that has others."""
    title, first = f'add "type": "{kind}"', next(holder.items())[1].key_span
    if isinstance(holder.document, JsonDocument):
        gap = holder.file.text[holder.span.start + 1 : first.start] or " "
        return Fix(title, risk, first.path, (Edit(first.start, first.start, f'"type": "{kind}",{gap}'),))
    gaps = ("\n" + " " * (first.column - 1), ", ")
    tries = [Edit(first.start, first.start, f"type: {kind}{gap}") for gap in gaps]
    return _proved_yaml(holder, {"type": kind, **holder.raw}, tries, title, risk)


def wrap_members(holder: Value, keys: Sequence[str], name: str, risk: str, *, in_list: bool = False) -> Fix | None:
    """Move neighbouring members of a JSON object into a new object under `name`."""
    if not (keys and isinstance(holder.document, JsonDocument)) or name in holder:
        return None
    start = min(holder[key].key_span.start for key in keys)
    end = max(holder[key].span.end for key in keys)
    text = holder.file.text
    if set(json.loads("{" + text[start:end] + "}")) != set(keys):
        return None
    opening, closing = (f'"{name}": [{{', "}]") if in_list else (f'"{name}": {{', "}")
    edits = []
    if (indent := _line_before(text, start)).isspace():
        outer = re.split(r"\S", _line_before(text, holder.span.start))[0]
        step = indent.removeprefix(outer)
        opening, closing = f"{opening}\n{indent}{step}", f"\n{indent}{closing}"
        edits = [Edit(line.end(), line.end(), step) for line in re.compile(r"\n(?!\n)").finditer(text, start, end)]
    edits = [Edit(start, start, opening), *edits, Edit(end, end, closing)]
    return Fix(f'wrap {", ".join(keys)} in "{name}"', risk, holder.file.path, tuple(edits))


def wrap_in_list(value: Value, risk: str) -> Fix | None:
    if not isinstance(value.document, JsonDocument):
        return None
    file, start, end = value.span
    return Fix("wrap it in a list", risk, file.path, (Edit(start, start, "["), Edit(end, end, "]")))


def _line_before(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def _proved_yaml(value: Value, wanted: Any, tries: Iterable[Edit], title: str, risk: str) -> Fix | None:
    """The first try after which the frontmatter reads as before, but for `wanted` in place of `value`."""
    file = value.file
    before = split_frontmatter(file)[0].raw
    for edit in tries:
        after = split_frontmatter(File(file.path, edited(file.text, [edit])))[0].raw
        if _differs_only_at(before, after, value.route, wanted):
            return Fix(title, risk, file.path, (edit,))
    return None


def _differs_only_at(before: Any, after: Any, route: Route, wanted: Any) -> bool:
    if not route:
        return bool(after == wanted)
    if isinstance(before, list) and isinstance(after, list):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if not (isinstance(before, dict) and isinstance(after, dict) and before.keys() == after.keys()):
        return False
    step = route[0]
    rest_is_same = all(before[key] == after[key] for key in before if key != step)
    return step in before and rest_is_same and _differs_only_at(before[step], after[step], route[1:], wanted)
