"""What a shell word expands to, as far as the text alone can tell."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable
from itertools import islice, product
from typing import TYPE_CHECKING

from plugproof.analysis.shell.script import Command, Use, Word
from plugproof.analysis.shell.streams import input_of, printed_by
from plugproof.analysis.syntax import UNKNOWN, Source

if TYPE_CHECKING:
    from tree_sitter import Node

Values = tuple[str, ...]
MOST_VALUES = 8
_LONGEST_VALUE = 20_000
_DYNAMIC = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_SET_BY_SHELL = ("RANDOM", "LINENO", "SECONDS", "PPID", "IFS", "OPTARG", "OPTIND", "REPLY", "OSTYPE", "UID", "EUID")


def merged(*groups: Iterable[str]) -> Values:
    """Past MOST_VALUES, the rest become UNKNOWN."""
    values = tuple(dict.fromkeys(value for group in groups for value in group))
    return values if len(values) <= MOST_VALUES else (*values[: MOST_VALUES - 1], UNKNOWN)


def _joined(parts: list[Values]) -> Values:
    texts = ("".join(choice) for choice in islice(product(*parts), MOST_VALUES + 1))
    return merged(text if len(text) <= _LONGEST_VALUE else UNKNOWN for text in texts)


class Expander:
    """Holds the variables. `substitute` reads the commands inside `$(...)` and returns them."""

    def __init__(self, uses: list[Use], substitute: Callable[[Source, Node], list[Command]]) -> None:
        self.variables: dict[str, Values] = {}
        self.uses = uses
        self._substitute = substitute

    def word(self, source: Source, node: Node) -> Word:
        first = len(self.uses)
        values = self._expand(source, node, quoted=False)
        if values[0].startswith("~") and source.data.startswith(b"~", node.start_byte):
            values = tuple(re.sub(r"^~(?=/|$)", "${HOME}", value) for value in values)
        own = (
            use
            for use in self.uses[first:]
            if use.at.source is source and node.start_byte <= use.at.start < node.end_byte
        )
        return Word(values, source.at(node), tuple(own))

    def _expand(self, source: Source, node: Node, quoted: bool) -> Values:
        match node.type:
            case "word" | "number" | "variable_name" | "regex" | "extglob_pattern" | "test_operator":
                text = source.text(node)
                return (re.sub(r"(?s)\\(.)", r"\1", text) if "\\" in text else text,)
            case "raw_string":
                return (source.text(node)[1:-1],)
            case "ansi_c_string":
                return (source.text(node)[2:-1].replace("\\n", "\n"),)
            case "string":
                return self._interpolate(source, node, node.start_byte + 1, node.end_byte - 1, '$`"\\\n')
            case "heredoc_body":
                return self._interpolate(source, node, node.start_byte, node.end_byte, "$`\\\n")
            case "concatenation" | "command_name":
                return _joined([self._expand(source, child, quoted) for child in node.children])
            case "simple_expansion" | "expansion":
                return self._variable(source, node, quoted)
            case "command_substitution" | "process_substitution":
                return _output(self._substitute(source, node))
            case "array":
                items = [
                    self._expand(source, child, quoted) for child in node.named_children if child.type != "comment"
                ]
                return (" ".join(item[0] for item in items),)
        for child in node.named_children:
            self._expand(source, child, quoted)
        return (UNKNOWN,) if node.is_named else (source.text(node),)

    def _interpolate(self, source: Source, node: Node, start: int, end: int, escapable: str) -> Values:
        parts: list[Values] = []

        def literal(stop: int) -> None:
            text = source.data[start:stop].decode(errors="replace")
            parts.append((re.sub(r"(?s)\\(.)", lambda m: m[1] if m[1] in escapable else m[0], text),))

        for child in node.named_children:
            if child.type in _DYNAMIC:
                text = source.data[child.start_byte : child.end_byte]
                literal(child.end_byte - len(text.lstrip()))  # the grammar gives leading blanks to the child
                parts.append(self._expand(source, child, quoted=True))
                start = child.end_byte
        literal(end)
        return _joined(parts)

    def _variable(self, source: Source, node: Node, quoted: bool) -> Values:
        parts = re.match(r"\s*\$(\{?)([#!]?)(\w+|[@*#?$!-])(?:\[[^\]]*\])?(:?[-=?+]|[^}]?)", source.text(node))
        if parts is None:
            return (UNKNOWN,)
        brace, prefix, name, operator = parts.groups()
        known = self.variables.get(name)
        by_shell = not (name[0].isalpha() or name[0] == "_") or name.startswith("BASH") or name in _SET_BY_SHELL
        if not by_shell:
            self.uses.append(Use(name, bool(brace), operator, quoted, known is not None, source.at(node)))
        values = known or ((UNKNOWN,) if by_shell else ("${" + name + "}",))
        if not (operator or prefix):
            return values
        rest = _joined([self._expand(source, child, quoted) for child in node.named_children[1:]])
        if operator in (":-", "-", ":=", "=") and not prefix:
            settled = known and all(value and UNKNOWN not in value and "${" not in value for value in known)
            values = values if settled else merged(filter(None, values), rest)
            if "=" in operator:
                self.variables[name] = values
            return values
        if operator in (":?", "?"):
            return values
        if source.text(node).endswith("%/*}"):
            return merged(_dirname(value) for value in values)
        return values if source.text(node).endswith("%/}") else (UNKNOWN,)


def _dirname(path: str) -> str:
    if path.endswith(("}", UNKNOWN)):
        return UNKNOWN if path.endswith(UNKNOWN) else path + "/.."
    return posixpath.dirname(path) or "."


def _output(commands: list[Command]) -> Values:
    """What the usual ways of finding a path print."""
    last = commands[-1] if commands else None
    if (
        last
        and last.branches
        and last.program in ("true", ":", "echo")
        and commands[-2:-1]
        and commands[-2].has_fallback
    ):
        last = commands[-2]  # as in $(x || true)
    if last is None:
        return (UNKNOWN,)
    if not last.words and last.redirects:
        return (input_of(last),)
    operands = [word for word in last.words[1:] if not word.value.startswith("-")]
    match last.program, operands:
        case "pwd", []:
            return (last.directory or "${PWD}",)
        case "dirname", [path]:
            return merged(_dirname(value) for value in path.values)
        case ("realpath" | "readlink" | "which" | "cygpath" | "echo", [only]) if (
            not last.branches or len(commands) == 1
        ):
            return only.values
        case ("command" | "type", [program]):
            return merged(*(c.words[-1].values for c in commands if c.program == last.program)) or program.values
        case "mktemp", _:
            return ("${TMPDIR}/" + UNKNOWN,)
    return (UNKNOWN,) if last.branches else (printed_by(last),)
