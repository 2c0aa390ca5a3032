"""Syntax of bash that dash, the `sh` of Debian and Ubuntu, lacks, or that the old bash of macOS does."""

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


_BASH_4 = {
    "expansion": (r"\$\{\w+(?:\^|,)", "case conversion in ${...}"),
    "declaration_command": (r"\w+ -\w*[An]", "associative arrays or name references"),
    "command": (r"(?:mapfile|readarray)\s", "mapfile"),
}


def bashisms(source: Source, root: Node) -> Iterator[tuple[At, str]]:
    return _find(source, root, _BASH_ONLY)


def newer_than_bash_3(source: Source, root: Node) -> Iterator[tuple[At, str]]:
    is_suspect = re.search(r"\^\}|,\}| -\w?[An]|mapfile|readarray", source.snippet.text)
    return _find(source, root, _BASH_4) if is_suspect else iter(())


def _find(source: Source, root: Node, forms: dict[str, tuple[str, str]]) -> Iterator[tuple[At, str]]:
    if re.search(r"BASH_VERSI|exec\s+\S*bash", source.snippet.text):  # it looks after its own shell
        return
    stack = [root]
    while stack:
        node = stack.pop()
        pattern, name = forms.get(node.type, (None, ""))
        if pattern is not None and re.match(pattern, source.text(node)):
            yield source.at(node), name
        elif node.type != "ERROR":
            stack += reversed(node.named_children)
