"""A value from JSON or YAML that can say where it stands in its file. Places are worked out only when asked for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from plugproof.source.text import File, Snippet, Span

Route = tuple[str | int, ...]
_MISSING: Any = object()
_TYPE_NAMES = {dict: "an object", list: "a list", str: "a string", bool: "a boolean", type(None): "null"}


class Place(NamedTuple):
    key: Span
    value: Span


class Problem(NamedTuple):
    """Why a document does not parse. `is_limit`: the reason is ours, and the host may well read it."""

    message: str
    span: Span
    is_limit: bool = False


class Document(Protocol):
    file: File
    problem: Problem | None

    def place(self, route: Route) -> Place:
        """Where the value stands, or else its nearest parent."""

    def snippet(self, route: Route, text: str) -> Snippet:
        """The decoded string at `route`."""


class Value:
    """Indexing never fails: what is absent is a Value that is false, with its parent's span."""

    __slots__ = ("_raw", "document", "route")

    def __init__(self, document: Document, raw: Any = _MISSING, route: Route = ()) -> None:
        self.document, self._raw, self.route = document, raw, route

    def __bool__(self) -> bool:
        """Whether the value is present, even as null or false."""
        return self._raw is not _MISSING

    def __getitem__(self, key: str) -> Value:
        raw = self._raw.get(key, _MISSING) if isinstance(self._raw, dict) else _MISSING
        return Value(self.document, raw, (*self.route, key))

    def __contains__(self, key: str) -> bool:
        return isinstance(self._raw, dict) and key in self._raw

    @property
    def raw(self) -> Any:
        return None if self._raw is _MISSING else self._raw

    @property
    def string(self) -> str:
        """The text of a string, and empty for all else."""
        return self._raw if isinstance(self._raw, str) else ""

    @property
    def is_object(self) -> bool:
        return isinstance(self._raw, dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self._raw, list)

    @property
    def type_name(self) -> str:
        return _TYPE_NAMES.get(type(self._raw), "a number") if self else "missing"

    def items(self) -> Iterator[tuple[str, Value]]:
        if isinstance(self._raw, dict):
            for key, raw in self._raw.items():
                yield str(key), Value(self.document, raw, (*self.route, str(key)))

    def elements(self) -> Iterator[Value]:
        if isinstance(self._raw, list):
            for index, raw in enumerate(self._raw):
                yield Value(self.document, raw, (*self.route, index))

    def one_or_many(self) -> list[Value]:
        return list(self.elements()) if self.is_list else [self] if self else []

    def strings(self) -> Iterator[Value]:
        """Every string at or below this value."""
        if isinstance(self._raw, str):
            yield self
        for child in (*self.elements(), *(value for _, value in self.items())):
            yield from child.strings()

    @property
    def file(self) -> File:
        return self.document.file

    @property
    def problem(self) -> Problem | None:
        return self.document.problem

    @property
    def span(self) -> Span:
        return self.document.place(self.route).value

    @property
    def key_span(self) -> Span:
        return self.document.place(self.route).key

    @property
    def snippet(self) -> Snippet:
        return self.document.snippet(self.route, self.string)


def depth(raw: object) -> int:
    """How deeply lists and objects nest."""
    level, deepest = [raw], int(isinstance(raw, dict | list))
    while level := [
        child
        for item in level
        for child in (item.values() if isinstance(item, dict) else item if isinstance(item, list) else ())
        if isinstance(child, dict | list)
    ]:
        deepest += 1
    return deepest
