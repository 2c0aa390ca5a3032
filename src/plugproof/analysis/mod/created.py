"""In a hook on `engine.create`, what `next` resolves to is `$` as well, and may be used in few ways."""

from collections.abc import Iterator

from tree_sitter import Node

from plugproof.analysis.mod import nodes
from plugproof.analysis.mod.forms import Breach
from plugproof.analysis.mod.module import Place, constant
from plugproof.analysis.mod.nodes import field, kind, parts, text

_HELP = "write const built = await next(e), call built.noun.method(...), and return { ...built, name: yours }"
_REFUSED = {
    "arguments": "passed to a function",
    "assignment_expression": "assigned",
    "expression_statement": "dropped",
    "member_expression": "used other than to call one of its methods",
    "ternary_expression": "used in a conditional",
}


def uses(hook: Place) -> Iterator[Place | Breach]:
    """Each expression that is the new `$`, except where it is bound or handed back to Claude Code."""
    for name in nodes.parameters(hook.node)[2:3]:
        for call in filter(None, map(nodes.call_of, _mentions(hook, name))):
            outer = nodes.wrapped(call).parent
            yield from _follow(hook, outer if outer and outer.type == "await_expression" else call)


def misuse(use: Node) -> Iterator[Breach]:
    """For a use that is no call of a member. Some others fail validation, but load."""
    if problem := _REFUSED.get(kind(nodes.wrapped(use).parent)):
        yield Breach(use, f"at engine.create, the value of next(e) is {problem}", _HELP)


def _follow(hook: Place, value: Node) -> Iterator[Place | Breach]:
    holder = nodes.wrapped(value).parent
    if not (name := field(holder, "name")) or kind(holder) != "variable_declarator":
        yield from _unreturned(hook, [value])
    elif not constant(name):
        yield Breach(name, "at engine.create, the value of next(e) is bound with let or var", _HELP)
    elif value.type != "await_expression":
        yield Place(hook.module, value)
    else:
        for bound in nodes.bound_names(name):
            mentions = _mentions(hook, bound)
            if bound == name or kind(bound.parent) == "rest_pattern":
                yield from _unreturned(hook, mentions)
            elif mentions:
                yield Breach(mentions[0], f"{text(bound)} is taken out of $ and then used", _HELP)


def _unreturned(hook: Place, values: list[Node]) -> Iterator[Place]:
    for value in values:
        outer = nodes.wrapped(value)
        if outer.parent and outer.parent.type == "spread_element" and (whole := outer.parent.parent):
            outer = nodes.wrapped(whole) if whole.type == "object" else outer
        is_last = kind(outer.parent) in ("return_statement", "arrow_function") and parts(outer.parent)[-1] == outer
        if not is_last or nodes.enclosing(value, nodes.FUNCTIONS) != hook.node:
            yield Place(hook.module, value)


def _mentions(hook: Place, name: Node) -> list[Node]:
    found = hook.module.mentions(text(name), hook.node)
    return [node for node in found if node != name and hook.module.declaration(node) == name]
