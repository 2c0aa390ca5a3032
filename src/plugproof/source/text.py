"""Text and places in it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple


class File:
    """A file's text with LF line ends and no byte order mark. `crlf` and `bom` say how it was saved."""

    def __init__(self, path: str, saved: str = "") -> None:
        self.path = path
        self.bom = saved.startswith("\ufeff")
        self.crlf = "\r" in saved and "\r\n" in saved  # the first test is many times quicker
        self.text = (saved.replace("\r\n", "\n") if self.crlf else saved).removeprefix("\ufeff")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)][:-1]

    def span(self, start: int = 0, end: int | None = None) -> Span:
        return Span(self, start, start if end is None else end)

    def snippet(self, start: int = 0, end: int | None = None) -> Snippet:
        return Snippet(self.text[start:end], self, lambda offset: start + offset)


class Span(NamedTuple):
    """A range of characters in a file. Lines and columns count from 1."""

    file: File
    start: int
    end: int

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.file.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.file.text.rfind("\n", 0, self.start)

    @property
    def source_line(self) -> str:
        """The line that it starts on."""
        end = self.file.text.find("\n", self.start)
        return self.file.text[self.start - self.column + 1 : end if end >= 0 else None]


def whole(path: str) -> Span:
    """The place of a finding that is about a file or folder as such."""
    return File(path).span()


class Snippet(NamedTuple):
    """Text that came out of a file, such as a decoded JSON string. `locate` maps its offsets back to the file."""

    text: str
    file: File
    locate: Callable[[int], int]

    def span(self, start: int = 0, end: int | None = None) -> Span:
        return Span(self.file, self.locate(start), self.locate(len(self.text) if end is None else end))

    def cut(self, start: int, end: int | None = None) -> Snippet:
        return Snippet(self.text[start:end], self.file, lambda offset: self.locate(start + offset))

    def find(self, needle: str) -> Span:
        """The first occurrence of `needle`, or else all of the snippet."""
        start = self.text.find(needle)
        return self.span() if start < 0 else self.span(start, start + len(needle))
