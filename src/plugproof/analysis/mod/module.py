"""One file of a mod: its names, what it imports and what it exports."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from plugproof.analysis.mod import nodes
from plugproof.analysis.mod.grammar import parse
from plugproof.analysis.mod.nodes import field, has_token, kind, parts, text
from plugproof.analysis.syntax import At, Source
from plugproof.source.text import File

_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_NAMED_DECLARATIONS = ("class_declaration", "abstract_class_declaration", "enum_declaration", "internal_module")
_BLOCKS = ("program", "statement_block", "switch_body", "for_statement")


class Place(NamedTuple):
    module: Module
    node: Node

    @property
    def at(self) -> At:
        return self.module.source.at(self.node)

    def to(self, node: Node | None) -> Place | None:
        return Place(self.module, node) if node else None


class Module:
    def __init__(self, file: File) -> None:
        self.path = file.path
        self.source = Source(file.snippet())
        self.root = parse(file.path, self.source.data)
        self.imported: dict[str, Module] = {}  # by specifier, filled in by the loader
        self._scopes: dict[Node, dict[str, Node]] = {}

    def tokens(self, pattern: str, within: Node | None = None) -> Iterator[Node]:
        """The smallest node around each match. Searching the text is far quicker than walking the tree."""
        within = within or self.root
        for match in re.compile(pattern.encode()).finditer(self.source.data, within.start_byte, within.end_byte):
            if node := within.descendant_for_byte_range(*match.span()):
                yield node

    def mentions(self, name: str, within: Node | None = None) -> Iterator[Node]:
        """Where a name is declared or used, outside types."""
        word = re.escape(name)
        for node in self.tokens(rf"{word}(?<![\w$]{word})(?![\w$])", within):
            if node.type in _NAMES and text(node) == name and not nodes.is_in_type(node):
                yield node

    def declaration(self, name: Node) -> Node | None:
        """The name in the declaration that a use of it refers to."""
        word = text(name)
        return next((found for scope in nodes.ancestors(name) if (found := self._scope(scope).get(word))), None)

    def _scope(self, node: Node) -> dict[str, Node]:
        if node not in self._scopes:
            self._scopes[node] = {text(name): name for name in declared_in(node)}
        return self._scopes[node]

    @cached_property
    def specifiers(self) -> list[Node]:
        """The strings that name imported files. An import of types alone loads nothing."""
        return [source for node in parts(self.root) if (source := field(node, "source")) and not _is_types_only(node)]

    def origin(self, declared: Node) -> tuple[str, str] | None:
        """For an imported name, the specifier and the name that it is exported under."""
        parent = declared.parent
        if kind(parent) not in ("import_specifier", "import_clause", "namespace_import"):
            return None
        specifier = nodes.literal(field(nodes.enclosing(declared, ("import_statement",)), "source")) or ""
        return specifier, _export_name(field(parent, "name")) or ("default" if kind(parent) == "import_clause" else "*")

    def definition(self, name: Node, seen: frozenset[tuple[str, str]] = frozenset()) -> Place | None:
        """The declaration that a name refers to, through any imports."""
        declared = self.declaration(name)
        if declared and (origin := self.origin(declared)):
            module = self.imported.get(origin[0])
            return module.export(origin[1], seen) if module else None
        return Place(self, declared) if declared else None

    def export(self, name: str, seen: frozenset[tuple[str, str]] = frozenset()) -> Place | None:
        """The declared name behind an export, or the expression of a default export."""
        if (self.path, name) in seen:
            return None
        seen |= {(self.path, name)}
        if node := self.exports.get(name):
            if source := field(nodes.enclosing(node, ("export_statement",)), "source"):
                module = self.imported.get(nodes.literal(source) or "")
                return module.export(_export_name(node), seen) if module else None
            return self.definition(node, seen) if node.type in _NAMES else Place(self, node)
        starred = (node for node in self.specifiers if node.parent and has_token(node.parent, "*"))
        modules = (self.imported.get(nodes.literal(node) or "") for node in starred)
        return next((found for module in modules if module and (found := module.export(name, seen))), None)

    @cached_property
    def exports(self) -> dict[str, Node]:
        found = {}
        for statement in parts(self.root):
            if statement.type != "export_statement":
                continue
            declared = list(_declared_by(statement))
            if has_token(statement, "default"):
                found["default"] = declared[0] if declared else nodes.bare(field(statement, "value")) or statement
                continue
            found |= {text(name): name for name in declared}
            for item in (item for clause in parts(statement) for item in parts(clause)):
                if item.type == "export_specifier" and (name := field(item, "name")):
                    found[_export_name(field(item, "alias") or name)] = name
        return found


def constant(declared: Node) -> Node | None:
    """The expression that `const name = ...` binds."""
    parent = declared.parent
    if parent and parent.type == "variable_declarator" and parent.parent and has_token(parent.parent, "const"):
        return nodes.bare(field(parent, "value"))
    return None


def top_function(place: Place | None) -> Place | None:
    """The function that a name at the top of a file is declared as, or bound to with `const`."""
    if not place or place.node.type in nodes.FUNCTION_LITERALS:
        return place
    parent = place.node.parent
    function = parent if kind(parent) in nodes.DECLARED_FUNCTIONS else constant(place.node)
    is_top = parent and kind(nodes.enclosing(parent, _BLOCKS)) == "program"
    return place.to(function) if is_top and kind(function) in nodes.FUNCTIONS else None


def declared_in(scope: Node) -> Iterator[Node]:
    if scope.type in _BLOCKS:
        for child in parts(scope):
            for statement in parts(child) if child.type in ("switch_case", "switch_default") else [child]:
                yield from _declared_by(statement)
    elif scope.type in (*nodes.FUNCTIONS, "catch_clause"):
        if scope.type in nodes.FUNCTION_LITERALS:
            yield from nodes.bound_names(field(scope, "name"))
        yield from nodes.bound_names(field(scope, "parameters") or field(scope, "parameter"))
    elif scope.type == "for_in_statement" and field(scope, "kind"):
        yield from nodes.bound_names(field(scope, "left"))


def _declared_by(statement: Node) -> Iterator[Node]:
    statement = field(statement, "declaration") or statement
    if statement.type in ("lexical_declaration", "variable_declaration"):
        for declarator in parts(statement):
            yield from nodes.bound_names(field(declarator, "name"))
    elif statement.type in (*nodes.DECLARED_FUNCTIONS, *_NAMED_DECLARATIONS):
        yield from nodes.bound_names(field(statement, "name"))
    elif statement.type == "import_statement":
        for node in nodes.descendants(statement, stop=("import_specifier", "import_attribute")):
            if node.type in ("identifier", "import_specifier"):
                yield field(node, "alias") or field(node, "name") or node


def _export_name(node: Node | None) -> str:
    return nodes.literal(node) or text(node)


def _is_types_only(statement: Node) -> bool:
    items = [
        node
        for node in nodes.descendants(statement, stop=("import_specifier", "export_specifier"))
        if node.type in ("identifier", "import_specifier", "export_specifier")
    ]
    return has_token(statement, "type") or (bool(items) and all(has_token(item, "type") for item in items))
