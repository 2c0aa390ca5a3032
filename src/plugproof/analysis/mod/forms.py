"""The forms that Claude Code's loader demands of single expressions. Each check yields what breaks them."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from plugproof.analysis.mod import nodes
from plugproof.analysis.mod.module import Place, constant
from plugproof.analysis.mod.nodes import field, has_token, kind, parts, text
from plugproof.host import mod_api
from plugproof.host.events import EVENTS as CLASSIC_EVENTS


class Breach(NamedTuple):
    node: Node
    problem: str
    help: str


def event_help(pattern: str) -> str:
    """The current spelling of an event, when it is an old one or a settings-style one."""
    name = pattern.removeprefix("!")
    current = mod_api.RENAMED.get(name) or (f"classic.{name}" if name in CLASSIC_EVENTS else "")
    return f'write "{pattern.replace(name, current)}"' if current else ""


def check_binding(function: Place, parameter: Node, role: str) -> Iterator[Breach]:
    """A parameter that receives `$`, `on` or `next` has a plain name, which nothing inside declares again."""
    if parameter.type != "identifier":
        yield Breach(parameter, f"the parameter for {role} is not a plain name", "use no pattern, rest or default")
        return
    for node in function.module.mentions(text(parameter), field(function.node, "body")):
        if function.module.declaration(node) == node and not _is_hook_parameter(node):
            yield Breach(node, f"{text(node)} is declared again inside the function that has it", "rename this one")
    for node in function.module.mentions("arguments", function.node):
        owner = nodes.enclosing(node, set(nodes.FUNCTIONS) - {"arrow_function"})
        if not owner or nodes.contains(owner, function.node):
            yield Breach(node, f"arguments is read in a function that holds {role}", "name the parameters")


def _is_hook_parameter(name: Node) -> bool:
    """A hook that is registered inside another may use the same names."""
    function = nodes.enclosing(name, nodes.FUNCTIONS)
    holder = nodes.wrapped(function).parent if function and name in nodes.parameters(function) else None
    call = holder.parent if holder and holder.type == "arguments" else None
    if call and nodes.property_name(member := nodes.callee(call)) == "catch":
        call = field(member, "object")
    if not call or kind(nodes.callee(call)) != "identifier":
        return False
    return mod_api.is_pattern(next(map(nodes.literal, nodes.arguments(call)), None) or "")


def check_declarations(block: Node | None) -> Iterator[Breach]:
    seen = set()
    for statement in (field(node, "declaration") or node for node in parts(block)):
        for declarator in parts(statement) if statement.type == "lexical_declaration" else ():
            for name in nodes.bound_names(field(declarator, "name")):
                if text(name) in seen:
                    yield Breach(name, f"{text(name)} is declared twice", "rename this one")
                seen.add(text(name))


def check_hook(hook: Place, pattern: str) -> Iterator[Breach]:
    function, names = hook.node, nodes.parameters(hook.node)
    streams = has_token(function, "async") and has_token(function, "*")
    is_host_event = pattern in mod_api.EVENTS or pattern.startswith(("!", "classic.")) or pattern.endswith("*")
    if pattern in mod_api.STREAMING_EVENTS and not streams:
        help = "write async function* ($, e, next) { return yield* next(e) }"
        yield Breach(function.children[0], f"{pattern} streams, but this is not an async generator", help)
    elif streams and is_host_event and pattern not in mod_api.STREAMING_EVENTS:
        yield Breach(function.children[0], f"{pattern} does not stream, but this is a generator", "remove the *")
    for name in names[1:3]:
        if name.type == "rest_pattern" or field(name, "value") or name.type == "assignment_pattern":
            yield Breach(name, "a hook's parameter has a default or is a rest", "write ($, e, next)")
    if len(names) > 2 and names[2].type == "identifier":
        yield from check_binding(hook, names[2], "next")
        for node in hook.module.mentions(text(names[2]), field(function, "body")):
            yield from _check_next(node)
    elif len(names) > 2 and "to" in map(nodes.key_name, parts(names[2])):
        yield Breach(names[2], "to is taken out of next", 'write next.to(e, "tier")')


def _check_next(node: Node) -> Iterator[Breach]:
    outer, help = nodes.wrapped(node), 'write next(e) or next.to(e, "tier")'
    parent = outer.parent
    if kind(parent) == "subscript_expression" and field(parent, "object") == outer:
        yield Breach(node, "next has a computed member", help)
    elif (member := nodes.member_of(node)) and nodes.property_name(member) == "to":
        given = nodes.arguments(call) if (call := nodes.call_of(member)) else []
        if len(given) != 2 or nodes.literal(given[1]) not in mod_api.TIERS:
            yield Breach(member, "next.to is not called with a literal tier", f"name one of {', '.join(mod_api.TIERS)}")
    elif kind(parent) == "variable_declarator" and field(parent, "value") == outer:
        name = field(parent, "name")
        if kind(name) == "identifier" or "to" in map(nodes.key_name, parts(name)):
            yield Breach(node, "next is given another name", help)


def is_discarded(value: Node, function: Node) -> bool:
    """Whether nothing keeps the value of an expression. Only `function` may return it."""
    while parent := (value := nodes.wrapped(value)).parent:
        match parent.type:
            case "expression_statement":
                return True
            case "return_statement" | "arrow_function":
                return nodes.enclosing(value, nodes.FUNCTIONS) == function
            case "unary_expression":
                return has_token(parent, "void")
            case "sequence_expression" if parts(parent)[-1] != value:
                return True
            case "binary_expression" if has_token(parent, "&&", "||", "??") and field(parent, "right") == value:
                value = parent
            case "ternary_expression" if field(parent, "condition") != value:
                value = parent
            case "await_expression" | "sequence_expression":
                value = parent
            case _:
                break
    return False


def check_arguments(member: str, call: Place) -> Iterator[Breach]:
    """Variables and state are named by literals, so that they can be listed."""
    first = next(iter(nodes.arguments(call.node)), call.node)
    if member in ("env.get", "env.set") and nodes.literal(first) is None:
        yield Breach(first, f"$.{member} is not given a literal name", f'write $.{member}("NAME"); no constant will do')
    elif member in ("state.get", "state.set") and not _may_be_reference(Place(call.module, first)):
        help = 'write { plugin: "name", key: "key" }, there or in a const'
        yield Breach(first, f"$.{member} is not given a literal plugin and key", help)
    elif member == "ui.render" and not _names_component(first):
        help = 'write { plugin: "name", component: "name" }, with the component in lower case'
        yield Breach(first, "$.ui.render is not given a literal plugin and component", help)
    elif member == "wasm.compile" and not _may_be_wasm(Place(call.module, first)):
        help = 'write it out from this file: "./name.wasm"'
        yield Breach(first, "$.wasm.compile is not given bytes, or a literal relative path to a .wasm file", help)


def _may_be_wasm(place: Place) -> bool:
    if (path := nodes.literal(place.node)) is not None:
        return path.startswith(("./", "../")) and path.endswith(".wasm")
    declared = place.module.declaration(place.node) if place.node.type == "identifier" else None
    return not declared or nodes.literal(constant(declared)) is None


def _names_component(request: Node) -> bool:
    entries = {nodes.key_name(entry): nodes.literal(field(entry, "value")) for entry in parts(request)}
    return bool(entries.get("plugin")) and (entries.get("component") or "")[:1].islower()


def implied_members(member: str, call: Node) -> Iterator[str]:
    yield from mod_api.IMPLIED.get(member, ())
    request = next(iter(nodes.arguments(call)), call)
    if member in mod_api.MAY_FORK and (
        request.type != "object" or {None, "from"} & {*map(nodes.key_name, parts(request))}
    ):
        yield "model.fork"


def check_source(call: Place) -> Iterator[Breach]:
    """The state library's `read` and `update` are held to the same, though what a call made of it will do."""
    for node in nodes.arguments(call.node)[1:2]:
        is_loose = node.type == "object" and not _may_be_reference(Place(call.module, node))
        if is_loose or node.type in ("member_expression", "subscript_expression"):
            yield Breach(node, "this piece of state is not named by literals", "keep what atom(...) makes in a const")


def _may_be_reference(place: Place) -> bool:
    node: Node | None = place.node
    if place.node.type == "identifier":
        declared = place.module.definition(place.node)
        node = constant(declared.node) if declared else None
    if kind(node) != "object":
        return False
    entries = {nodes.key_name(entry): field(entry, "value") for entry in parts(node)}
    return None in entries or all(nodes.literal(entries.get(key)) is not None for key in ("plugin", "key"))
