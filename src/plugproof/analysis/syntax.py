"""What the readers of every language share: parsers, places, and partly known strings.

A value is a string as far as it is known: `${NAME}` stands for a variable from the environment, `${<stdin>.a.b}`
for a field of a hook's payload, and UNKNOWN for anything that only a run could tell.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

from plugproof.source.text import Snippet, Span

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

STDIN = "${<stdin>}"
UNKNOWN = "…"
Stream = Literal["stdout", "stderr", "captured", "file"]


class Source:
    """A snippet as the bytes that a parser counts in."""

    def __init__(self, snippet: Snippet) -> None:
        self.snippet = snippet
        self.data = snippet.text.encode(errors="replace")
        self._ascii = snippet.text.isascii()

    def offset(self, byte: int) -> int:
        return byte if self._ascii else len(self.data[:byte].decode(errors="ignore"))

    def text(self, node: Node) -> str:
        return self.data[node.start_byte : node.end_byte].decode(errors="replace")

    def at(self, node: Node) -> At:
        return At(self, node.start_byte, node.end_byte)


class At(NamedTuple):
    """A range of bytes in a Source. Its span is worked out on demand."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.data[self.start : self.end].decode(errors="replace")

    @property
    def span(self) -> Span:
        return self.source.snippet.span(self.source.offset(self.start), self.source.offset(self.end))


class Branch(NamedTuple):
    """Code that runs only sometimes: `body`, depending on `condition`."""

    condition: At
    body: At


@cache
def parser(grammar: Literal["bash", "python", "javascript", "typescript", "tsx"]) -> Parser:
    from tree_sitter import Language, Parser

    if grammar in ("typescript", "tsx"):
        return Parser(Language(getattr(import_module("tree_sitter_typescript"), f"language_{grammar}")()))
    return Parser(Language(import_module(f"tree_sitter_{grammar}").language()))


def payload_field(*keys: str) -> str:
    return "${<stdin>" + "".join(f".{key}" for key in keys) + "}"


def is_known(value: str) -> bool:
    return UNKNOWN not in value and "${" not in value
