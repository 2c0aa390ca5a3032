"""What loads without complaint and goes wrong later: missing globals, and refusals that do not hold."""

from collections.abc import Iterator

from tree_sitter import Node

from plugproof.analysis.mod import nodes
from plugproof.analysis.mod.module import Module, Place, declared_in, top_function
from plugproof.analysis.mod.nodes import field, kind, parts, text
from plugproof.analysis.mod.result import Denial
from plugproof.analysis.syntax import At
from plugproof.host.mod_api import MISSING_GLOBALS

_CONDITIONAL = ("statement_block", "if_statement", "ternary_expression", "binary_expression", "switch_case",
                "switch_default", "return_statement")  # fmt: skip


def missing_globals(module: Module) -> Iterator[At]:
    """The first use of each. A file that tests for the global, or has a variable of that name, knows what it does."""
    for name in MISSING_GLOBALS:
        uses = [node for node in module.mentions(name) if not kind(node.parent).endswith("_specifier")]
        if any(_is_tested(node) or (kind(node.parent) == "variable_declarator" and _is_named(node)) for node in uses):
            continue
        if unbound := next((node for node in uses if not module.declaration(node)), None):
            yield module.source.at(unbound)


def missing_exports(module: Module) -> Iterator[At]:
    """Names that are imported from a file which does not export them. In TypeScript, one may be a type."""
    for name in declared_in(module.root):
        specifier, exported = module.origin(name) or ("", "*")
        target = module.imported.get(specifier)
        if not target or exported == "*" or exported in target.exports or any(target.tokens(r"export\s*\*")):
            continue
        holders = (kind(use.parent) for use in module.mentions(text(name)))
        if any(not holder.startswith(("import_", "export_specifier", "nested_")) for holder in holders):
            yield module.source.at(name)


def tier_skips(hook: Place) -> Iterator[At]:
    """Each `next.to`."""
    for name in nodes.parameters(hook.node)[2:3]:
        for member in map(nodes.member_of, hook.module.mentions(text(name), hook.node)):
            if member and nodes.property_name(member) == "to":
                yield hook.module.source.at(member)


def _is_tested(node: Node) -> bool:
    return text(field(nodes.wrapped(node).parent, "operator")) == "typeof"


def _is_named(node: Node) -> bool:
    return field(node.parent, "name") == node


def denials(hook: Place) -> list[Denial]:
    """The refusals that a hook returns, its own or those that a top-level function makes for it."""
    found = []
    for node in _answers(hook.node):
        name = nodes.callee(node) if node.type == "call_expression" else None
        helper = top_function(hook.module.definition(name)) if name and name.type == "identifier" else None
        if _denies(node) or (helper and any(map(_denies, _answers(helper.node)))):
            found.append(Denial(hook.module.source.at(node), _is_late(hook, node)))
    return found


def _answers(function: Node) -> list[Node]:
    return [node for node in _own(function) if node.type in ("object", "call_expression") and _is_returned(node)]


def waits_unguarded(hook: Place, before: int) -> bool:
    """Whether, before a byte, the hook awaits something other than `next` and catches no failure of it."""
    for node in _own(hook.node):
        if node.type == "await_expression" and node.start_byte < before and not _awaits_next(hook.node, node):
            awaited = nodes.bare(parts(node)[0])
            if nodes.property_name(field(awaited, "function")) != "catch" and not _is_tried(node):
                return True
    return False


def _own(function: Node) -> Iterator[Node]:
    return nodes.descendants(function, stop=nodes.FUNCTIONS)


def _is_tried(node: Node) -> bool:
    return any(
        kind(above.parent) == "try_statement" and field(above.parent, "handler") for above in nodes.ancestors(node)
    )


def _denies(answer: Node) -> bool:
    entries = {nodes.key_name(entry): field(entry, "value") for entry in parts(answer)}
    return any(key in entries for key in ("deny", "drop", "refuse")) or nodes.literal(entries.get("decision")) == "deny"


def _is_returned(node: Node) -> bool:
    while (parent := nodes.wrapped(node).parent) and parent.type == "ternary_expression":
        node = parent
    return kind(parent) in ("return_statement", "arrow_function")


def _awaits_next(function: Node, wait: Node) -> bool:
    call, names = nodes.bare(parts(wait)[0]), nodes.parameters(function)
    return call is not None and len(names) > 2 and text(nodes.callee(call)) == text(names[2])


def _is_late(hook: Place, answer: Node) -> bool:
    """Whether `next` has always run by then. A hook that looks at the result first means to withhold it."""
    for wait in _own(hook.node):
        if wait.type != "await_expression" or wait.end_byte > answer.start_byte or not _awaits_next(hook.node, wait):
            continue
        block = nodes.enclosing(wait, _CONDITIONAL)
        if block and block.type == "statement_block" and nodes.contains(block, answer):
            holder = nodes.wrapped(wait).parent
            results = nodes.bound_names(field(holder, "name") or field(holder, "left"))
            uses = (use for name in results for use in hook.module.mentions(text(name), block))
            looks = (use for use in uses if kind(use.parent) != "return_statement")
            is_plain = kind(holder) in ("variable_declarator", "assignment_expression", "expression_statement")
            return is_plain and not any(wait.end_byte <= use.start_byte < answer.end_byte for use in looks)
    return False
