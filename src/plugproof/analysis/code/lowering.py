"""What the lowering of Python and of JavaScript share."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

from tree_sitter import Node as Syntax

from plugproof.analysis.code import nodes
from plugproof.analysis.code.nodes import Node
from plugproof.analysis.syntax import At, Source
from plugproof.analysis.values import Constant, literal

_temporaries = count()


class Lowering:
    """Turns one file's syntax into nodes, by a table of functions for each type of syntax."""

    def __init__(self, source: Source, forms: Mapping[str, Callable[[Any, Syntax], Node]]) -> None:
        self.source, self._forms = source, forms
        self.text, self.at = source.text, source.at
        self.depth = 0
        self.yields = False

    def __call__(self, syntax: Syntax | None) -> Node:
        if syntax is None:
            return nodes.NOTHING
        if self.depth > nodes.DEEPEST:
            return nodes.Unsupported("limit", "code that is nested too deeply", self.at(syntax))
        self.depth += 1
        form = self._forms.get(syntax.type)
        node = form(self, syntax) if form else nodes.Opaque(self.all(parts(syntax)))
        self.depth -= 1
        return node

    def all(self, several: list[Syntax]) -> tuple[Node, ...]:
        return tuple([node for syntax in several if (node := self(syntax)) is not nodes.NOTHING])

    def field(self, syntax: Syntax, name: str) -> Node:
        return self(syntax.child_by_field_name(name))

    def place(self, syntax: Syntax, name: str) -> At:
        return self.at(syntax.child_by_field_name(name) or syntax)

    def string(self, text: str) -> nodes.Const:
        mask = self.source.mask
        return nodes.Const((mask.reveal(text) if mask else literal(text),))

    def name(self, syntax: Syntax) -> nodes.Name:
        return nodes.Name(self.text(syntax), self.at(syntax))

    def temporary(self, syntax: Syntax) -> nodes.Name:
        return nodes.Name(f"\0{next(_temporaries)}", self.at(syntax))

    def function(self, lower: Callable[[], tuple[tuple[nodes.Parameter, ...], tuple[Node, ...]]]) -> Callable[[], Any]:
        """For `Code`, which asks for it when the function is first called."""

        def lowered() -> tuple[tuple[nodes.Parameter, ...], tuple[Node, ...], bool]:
            self.depth, self.yields = 0, False
            return (*lower(), self.yields)

        return lowered

    def statement(self, syntax: Syntax, node: Node) -> Node:
        """In inline code, a part that is not known may be a whole statement."""
        mask = self.source.mask
        if mask and type(node) is nodes.Name and mask.reveal(node.name).known is None:
            return nodes.Unsupported("computed", "code that is put together at run time", self.at(syntax))
        return node


Form = Callable[[Lowering, Syntax], Node]


def each(types: str, form: Form) -> dict[str, Form]:
    return dict.fromkeys(types.split(), form)


def operator_of(syntax: Syntax) -> str:
    operator = syntax.child_by_field_name("operator")
    return operator.type if operator else ""


def number(lower: Lowering, syntax: Syntax) -> Node:
    digits = lower.text(syntax)
    if digits.isdigit() and digits.isascii() and len(digits) < 16:
        return nodes.Const((Constant(int(digits)),))
    return nodes.UNKNOWN_VALUE


def parts(syntax: Syntax | None) -> list[Syntax]:
    return [child for child in syntax.named_children if not child.is_extra or child.is_error] if syntax else []


def first(syntax: Syntax | None) -> Syntax | None:
    return next(iter(parts(syntax)), None)


def gives_up(node: Node) -> bool:
    """Whether a handler ends by raising or exiting."""
    while type(node) is nodes.Block and node.body:
        node = node.body[-1]
    if type(node) is nodes.Call:
        return node.at.text.partition("(")[0].endswith("exit") and node.arguments != (nodes.Const((Constant(0),)),)
    return type(node) is nodes.Throw


def awaited(lower: Lowering, syntax: Syntax) -> Node:
    value = lower(first(syntax))
    if type(value) is nodes.Call and value.form == "plain":
        value = value._replace(form="awaited")
    return nodes.Await(value)
