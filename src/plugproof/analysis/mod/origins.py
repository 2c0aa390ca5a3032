"""The expressions that a name or a call may stand for. No answer means that the source does not tell."""

from tree_sitter import Node

from plugproof.analysis.mod import nodes
from plugproof.analysis.mod.module import Place, top_function
from plugproof.analysis.mod.nodes import field, has_token, kind, parts, text

_WRITERS = ("update_expression", "array_pattern", "pair_pattern", "object_pattern", "rest_pattern",
            "assignment_pattern", "object_assignment_pattern")  # fmt: skip


def writes(declared: Place) -> list[Node]:
    """Each statement or expression that gives a variable another value."""
    module, name = declared
    return [
        holder
        for use in module.mentions(text(name))
        if use != name
        and (holder := nodes.wrapped(use).parent)
        and (nodes.is_assigned(use) or _is_written(holder, use))
        and module.declaration(use) == name
    ]


def _is_written(holder: Node, use: Node) -> bool:
    return holder.type in _WRITERS or (holder.type == "for_in_statement" and field(holder, "left") == use)


def assigned(declared: Place) -> list[Place | None]:
    """What a `let` variable is ever set to, unless one value is made from another."""
    holder = declared.node.parent
    if not holder or holder.type != "variable_declarator" or not holder.parent or not has_token(holder.parent, "let"):
        return []
    changes = writes(declared)
    if any(node.type != "assignment_expression" for node in changes):
        return []
    given = [field(holder, "value"), *(field(node, "right") for node in changes)]
    values = [node for node in given if node and node.type not in ("null", "undefined")]
    is_circular = any(any(declared.module.mentions(text(declared.node), node)) for node in values)
    return [] if is_circular else [declared.to(node) for node in values]


def branches(place: Place) -> list[Place | None]:
    """The sides of `?:`, `||` and `??`, or what a called top-level function returns."""
    node = place.node
    if node.type == "ternary_expression":
        return [place.to(field(node, side)) for side in ("consequence", "alternative")]
    if node.type == "binary_expression" and has_token(node, "||", "??"):
        return [place.to(field(node, side)) for side in ("left", "right")]
    name = nodes.callee(node) if node.type == "call_expression" else None
    declared = place.module.definition(name) if name and name.type == "identifier" else None
    function = top_function(declared)
    if not declared or not function or has_token(function.node, "*") or writes(declared):
        return []
    if kind(body := field(function.node, "body")) != "statement_block":
        return [function.to(body)]
    returns = (node for node in nodes.descendants(function.node, nodes.FUNCTIONS) if node.type == "return_statement")
    return [function.to(value) for node in returns for value in parts(node)]
