"""Questions about JavaScript and TypeScript syntax trees."""

import re
from collections.abc import Container, Iterator

from tree_sitter import Node

DECLARED_FUNCTIONS = ("function_declaration", "generator_function_declaration")
FUNCTION_LITERALS = ("arrow_function", "function_expression", "generator_function")
FUNCTIONS = (*DECLARED_FUNCTIONS, *FUNCTION_LITERALS, "method_definition")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_OPERATORS = ("await_expression", "unary_expression", "binary_expression")
_TYPES = ("type_query", "type_annotation", "type_alias_declaration", "interface_declaration", "function_type",
          "type_arguments", "type_predicate", "asserts", "function_signature", "ambient_declaration")  # fmt: skip
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def kind(node: Node | None) -> str:
    return node.type if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def has_token(node: Node, *tokens: str) -> bool:
    return any(child.type in tokens for child in node.children)


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def enclosing(node: Node, kinds: Container[str]) -> Node | None:
    return next((above for above in ancestors(node) if above.type in kinds), None)


def descendants(node: Node, stop: Container[str] = ()) -> Iterator[Node]:
    """In source order, not looking inside nodes of the kinds in `stop`."""
    stack = node.children[::-1]
    while stack:
        yield (node := stack.pop())
        if node.type not in stop:
            stack += node.children[::-1]


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def bare(node: Node | None) -> Node | None:
    """The expression inside any parentheses and type assertions."""
    while node and node.type in (*_WRAPPERS, "type_assertion") and (inside := parts(node)):
        node = inside[-1 if node.type == "type_assertion" else 0]
    return node


def wrapped(node: Node) -> Node:
    """The expression with its parentheses and type assertions."""
    while (parent := node.parent) and parent.type in (*_WRAPPERS, "type_assertion"):
        node = parent
    return node


def is_in_type(node: Node) -> bool:
    return enclosing(node, _TYPES) is not None


def member_of(node: Node) -> Node | None:
    """The plain `node.name` around a node."""
    parent = (node := wrapped(node)).parent
    is_member = parent and parent.type == "member_expression" and field(parent, "object") == node
    return parent if parent and is_member and not has_token(parent, "optional_chain", "?.") else None


def property_name(member: Node | None) -> str:
    return text(field(member, "property"))


def call_of(node: Node) -> Node | None:
    """The plain `node(...)` around a node."""
    node = wrapped(node)
    # The TypeScript grammar reads `await f<T>()` as `(await f)<T>()`.
    while (parent := node.parent) and parent.type in _OPERATORS and parent.end_byte == node.end_byte:
        node = parent
    if not parent or parent.type != "call_expression" or field(parent, "function") != node:
        return None
    is_plain = kind(field(parent, "arguments")) == "arguments" and not has_token(parent, "optional_chain", "?.")
    return parent if is_plain else None


def callee(call: Node) -> Node | None:
    node = field(call, "function")
    while node and node.type in _OPERATORS:
        node = parts(node)[-1]
    return bare(node)


def arguments(call: Node) -> list[Node]:
    return [bare(argument) or argument for argument in parts(field(call, "arguments"))]


def parameters(function: Node) -> list[Node]:
    """Each parameter without its type. One with a default is given whole."""
    if single := field(function, "parameter"):
        return [single]
    found = [
        node if field(node, "value") else field(node, "pattern") or node
        for node in parts(field(function, "parameters"))
    ]
    return [node for node in found if node.type != "this"]


def bound_names(pattern: Node | None) -> Iterator[Node]:
    """The names that a parameter list or a destructuring pattern declares."""
    stack = [pattern]
    while stack:
        match kind(node := stack.pop()):
            case "identifier" | "shorthand_property_identifier_pattern" | "type_identifier" if node:
                yield node
            case "required_parameter" | "optional_parameter":
                stack.append(field(node, "pattern"))
            case "assignment_pattern" | "object_assignment_pattern":
                stack.append(field(node, "left"))
            case "pair_pattern":
                stack.append(field(node, "value"))
            case "formal_parameters" | "object_pattern" | "array_pattern" | "rest_pattern":
                stack += parts(node)[::-1]


def is_assigned(node: Node) -> bool:
    parent = (node := wrapped(node)).parent
    is_assignment = kind(parent) in ("assignment_expression", "augmented_assignment_expression")
    return is_assignment and field(parent, "left") == node


def unescape(piece: Node) -> str:
    """The text of a fragment or an escape sequence of a string."""
    if piece.type != "escape_sequence":
        return text(piece)
    if match := re.fullmatch(r"\\[xu]\{?([0-9a-fA-F]+)\}?", text(piece)):
        code = int(match[1], 16)
        return chr(code) if code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd"
    return _ESCAPES.get(text(piece)[1:], text(piece)[1:])


def literal(node: Node | None) -> str | None:
    """The value of a string, or of a template without substitutions."""
    node = bare(node)
    if node and node.type in ("string", "template_string") and not has_token(node, "template_substitution"):
        return "".join(map(unescape, parts(node)))
    return None


def key_name(entry: Node) -> str | None:
    """The key of an entry in an object or an object pattern, unless it is computed or spread."""
    if entry.type.startswith("shorthand_property"):
        return text(entry)
    key = field(entry, "key") or field(entry, "name")
    return text(key) if kind(key) in ("property_identifier", "number") else literal(key)
