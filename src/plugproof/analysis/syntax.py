"""What the readers of every language share: parsers, places, and partly known strings.

A value is a string as far as it is known: `${NAME}` stands for a variable from the environment, `${<stdin>.a.b}`
for a field of a hook's payload, and UNKNOWN for anything that only a run could tell.
"""

from __future__ import annotations

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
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

    is_typed = grammar in ("typescript", "tsx")
    binding = _binding("tree_sitter_typescript" if is_typed else f"tree_sitter_{grammar}")
    return Parser(Language(getattr(binding, f"language_{grammar}" if is_typed else "language")()))


def _binding(package: str) -> ModuleType:
    """A grammar's compiled part alone. Its package imports importlib.resources, a tenth of a small check's time."""
    outer = find_spec(package)
    spec = outer and PathFinder.find_spec(f"{package}._binding", outer.submodule_search_locations)
    if spec is None:
        raise ModuleNotFoundError(package)
    return module_from_spec(spec)


def payload_field(*keys: str) -> str:
    return "${<stdin>" + "".join(f".{key}" for key in keys) + "}"


def is_known(value: str) -> bool:
    return UNKNOWN not in value and "${" not in value


def first_error(node: Node) -> Node:
    while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return node
