"""Text and places in it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple


class File:
    """A file's text with LF line ends and no byte order mark. `crlf` and `bom` say how it was saved."""

    def __init__(self, path: str, saved: str = "") -> None:
        self.path = path
        self.bom = saved.startswith("\ufeff")
        self.crlf = "\r" in saved and "\r\n" in saved  # the first test is many times quicker
        self.text = (saved.replace("\r\n", "\n") if self.crlf else saved).removeprefix("\ufeff")
        self._last = (0, 1, 0, "")  # the start, number, end and text of the line last asked for

    def line_at(self, offset: int) -> tuple[int, int, str]:
        """The start, number and text of a line. It counts on from the last one, so many findings cost one pass."""
        start, number, end, line = self._last
        if not start <= offset < end:
            text = self.text
            number += text.count("\n", start, offset) - text.count("\n", offset, start)
            start, end = text.rfind("\n", 0, offset) + 1, text.find("\n", offset) + 1 or len(text) + 1
            line = text[start : end - 1]
            self._last = start, number, end, line
        return start, number, line

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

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
        return self.file.line_at(self.start)[1]

    @property
    def column(self) -> int:
        return self.start - self.file.line_at(self.start)[0] + 1

    @property
    def source_line(self) -> str:
        """The line that it starts on."""
        return self.file.line_at(self.start)[2]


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
