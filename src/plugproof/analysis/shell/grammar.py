"""Parse shell text, and work around the grammar where it is wrong without saying so."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from plugproof.analysis.syntax import parser

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_PASSES = 4


def parse(data: bytes) -> Node:
    """After a pipeline of three commands, later lines may be taken for more arguments. A `;` stops that."""
    root = parser("bash").parse(data).root_node
    for _ in range(_MOST_PASSES):
        if not (ends := list(_missed_ends(data, root))):
            break
        mended = bytearray(data)
        for end in ends:
            mended[end] = ord(";")
        root = parser("bash").parse(data := bytes(mended)).root_node
    return root


def _missed_ends(data: bytes, root: Node) -> Iterator[int]:
    """The blank after each last word of a line that the grammar joined to the next."""
    for line in re.finditer(rb"(?s)\|(?:[^\n\\]|\\.)*+", data):
        if b"<<" in line[0] or line.end() == len(data):
            continue
        around = root.descendant_for_byte_range(line.end(), line.end() + 1)
        if around and around.type in ("command", "file_redirect", "redirected_statement"):
            words = [part for part in around.children if part.end_byte <= line.end() and part.type != "comment"]
            if words and data[words[-1].end_byte] in b" \t\n":
                yield words[-1].end_byte
