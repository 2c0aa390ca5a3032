"""Syntax that bash has and dash, the `sh` of Debian and Ubuntu, lacks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from plugproof.analysis.syntax import At, Source

if TYPE_CHECKING:
    from tree_sitter import Node

# By node type: a pattern that its text starts with, and what to call it.
_BASH_ONLY = {
    "test_command": (r"\[\[|\[ [^\]]* == ", "a [[ ]] or == test"),
    "array": ("", "an array"),
    "subscript": ("", "an array"),
    "herestring_redirect": ("", "<<<"),
    "process_substitution": ("", "process substitution"),
    "c_style_for_statement": ("", "for (( ))"),
    "compound_statement": (r"\(\(", "(( ))"),
    "function_definition": (r"function\s", "the function keyword"),
    "expansion": (r"\$\{(?:!\w|\w+(?:[/^,]|:[\d$ ]))", "this kind of ${...}"),
    "simple_expansion": (r"\s*\$BASH_(?:SOURCE|REMATCH)", "this variable"),
    "file_redirect": ("&>", "&>"),
    "declaration_command": (r"declare|typeset|local -", "declare"),
    "command": (r"(?:source|shopt|mapfile|readarray|pushd)\s|set [^;\n]*pipefail", "this command"),
}


def bashisms(source: Source, root: Node) -> Iterator[tuple[At, str]]:
    if re.search(r"BASH_VERSION|exec\s+\S*bash", source.snippet.text):  # it looks after its own shell
        return
    stack = [root]
    while stack:
        node = stack.pop()
        pattern, name = _BASH_ONLY.get(node.type, (None, ""))
        if pattern is not None and re.match(pattern, source.text(node)):
            yield source.at(node), name
        elif node.type != "ERROR":
            stack += reversed(node.named_children)
