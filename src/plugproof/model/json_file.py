"""JSON files as Values."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from plugproof.model.value import Place, Problem, Route, Value, depth
from plugproof.source import limits
from plugproof.source.text import File, Snippet, Span
from plugproof.source.tree import Tree

_DECODER = json.JSONDecoder()
_GAP = r"[\s,:]*"
_CHARACTER = r"(?s)\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|."


class JsonDocument:
    def __init__(self, file: File) -> None:
        self.file = file
        self.problem: Problem | None = None
        self._members: dict[int, dict[str | int, Place]] = {}

    @cached_property
    def _whole(self) -> Span:
        return self.file.span(self._skip(0), len(self.file.text.rstrip()))

    def place(self, route: Route) -> Place:
        if self.problem:
            return Place(self.problem.span, self.problem.span)
        place = Place(self._whole, self._whole)
        for step in route:
            if (member := self._members_at(place.value.start).get(step)) is None:
                break
            place = member
        return place

    def snippet(self, route: Route, text: str) -> Snippet:
        @cache
        def offsets() -> Sequence[int]:
            span = self.place(route).value
            if text and span.end - span.start == len(text) + 2:  # no escapes
                return range(span.start + 1, span.end)
            characters = re.compile(_CHARACTER).finditer(self.file.text, span.start + 1, span.end - 1)
            return [*(match.start() for match in characters), max(span.start, span.end - 1)]

        return Snippet(text, self.file, lambda offset: offsets()[min(offset, len(offsets()) - 1)])

    def overridden_keys(self) -> list[Span]:
        """Each key whose value is lost, because its object has the key again with another value."""
        lost: list[str] = []

        def note(pairs: list[tuple[str, object]]) -> dict[str, object]:
            kept = dict(pairs)
            if len(kept) < len(pairs):
                lost.extend(key for key, value in pairs if value != kept[key])
            return kept

        if not self.problem and self.file.text:
            json.loads(self.file.text, object_pairs_hook=note)
        return list(self._overridden(self._whole.start)) if lost else []

    def _overridden(self, start: int) -> Iterator[Span]:
        last = self._members_at(start)
        for step, place in self._each_member(start):
            if place.value.start == last[step].value.start:
                yield from self._overridden(place.value.start)
            elif json.loads(place.value.text) != json.loads(last[step].value.text):
                yield place.key

    def _skip(self, offset: int) -> int:
        gap = re.compile(_GAP).match(self.file.text, offset)
        return gap.end() if gap else offset

    def _members_at(self, start: int) -> dict[str | int, Place]:
        if start not in self._members:
            self._members[start] = dict(self._each_member(start))
        return self._members[start]

    def _each_member(self, start: int) -> Iterator[tuple[str | int, Place]]:
        text, offset, index = self.file.text, self._skip(start + 1), 0
        while text[start : start + 1] in ("{", "[") and text[offset] not in "}]":
            first, end = _DECODER.raw_decode(text, offset)
            key = value = self.file.span(offset, end)
            if text[start] == "{":
                offset = self._skip(end)
                value = self.file.span(offset, _DECODER.raw_decode(text, offset)[1])
            yield first if text[start] == "{" else index, Place(key, value)
            offset, index = self._skip(value.end), index + 1


def read_json(tree: Tree, path: str, *, utf16: bool = False) -> Value:
    """A false Value when the file is absent, unread, or does not parse. In the last case it has a `problem`."""
    if (file := tree.read(path, utf16=utf16)) is None:
        return Value(JsonDocument(File(path)))
    if len(file.text) > limits.JSON_VALUES and sum(map(file.text.count, ",[{")) > limits.JSON_VALUES:
        tree.skip(path, f"it has more than the limit of {limits.JSON_VALUES:,} commas and opening brackets")
        return Value(JsonDocument(File(path)))
    try:
        value = parse_json(file)
        if file.text.count("{") + file.text.count("[") <= limits.NESTING or depth(value.raw) <= limits.NESTING:
            return value
    except RecursionError:
        pass
    tree.skip(path, f"it nests deeper than the limit of {limits.NESTING} levels")
    return Value(JsonDocument(File(path)))


def read_stray_json(tree: Tree, path: str) -> Value:
    """A file that Claude Code does not load, and that is therefore never listed as unread."""
    with tree.not_loaded():
        return read_json(tree, path)


def read_settings_file(tree: Tree, path: str) -> Value:
    """Settings are the only files that Claude Code takes in UTF-16 too."""
    return read_json(tree, path, utf16=True)


def parse_json(file: File) -> Value:
    document = JsonDocument(file)

    def refuse(word: str) -> None:
        raise json.JSONDecodeError(f"{word} is not a JSON value", file.text, file.text.find(word))

    try:
        return Value(document, json.loads(file.text, parse_constant=refuse))
    except ValueError as error:
        document.problem = _explain(file, getattr(error, "pos", 0), getattr(error, "msg", "a number is too long"))
        return Value(document)


def _explain(file: File, offset: int, message: str) -> Problem:
    rest, before = file.text[offset:], file.text[:offset].rstrip()
    if not file.text.strip():
        message = "the file is empty"
    elif rest.startswith(("//", "/*", "#")):
        message = "JSON has no comments"
    elif rest.startswith(("}", "]")) and before.endswith(","):
        message, offset = "a comma has nothing after it", len(before) - 1
    elif "trailing comma" in message:
        message = "a comma has nothing after it"
    return Problem(
        message[0].lower() + message[1:] if message.split()[0].istitle() else message, file.span(offset, offset + 1)
    )
