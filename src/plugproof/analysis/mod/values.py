"""The values of a mod's expressions, as far as its source tells them."""

from tree_sitter import Node

from plugproof.analysis.mod import nodes
from plugproof.analysis.mod.module import Place, constant
from plugproof.analysis.mod.nodes import field, kind, parts, text
from plugproof.analysis.syntax import UNKNOWN, is_known

_MOST_STEPS = 400
_MOST_CHARACTERS = 4000
_MUTATORS = ("unshift", "splice", "shift", "pop", "reverse", "sort", "fill", "copyWithin")
_PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}"


class Values:
    """Answers one question. It gives up after some steps, since constants can be circular or double at each turn.

    `engines` are the places at which `$` is named.
    """

    def __init__(self, engines: set[Place]) -> None:
        self.engines = engines
        self.steps = 0

    def touched(self, member: str, call: Place) -> tuple[str, ...]:
        """The arguments that say what a call of a member of `$` touches."""
        first, second, *_ = [*map(call.to, nodes.arguments(call.node)), None, None]
        match member.split("."):
            case ["process", "run"]:
                return self.strings(first)
            case ["process", "spawn" | "open"]:
                return self.strings(self.entry(first, "argv"))
            case ["fs", "rename" | "copy"] | ["mcp", "call"]:
                return self.string(first), self.string(second)
            case ["fs", "list"] if not first:
                return (".",)
            case ["fs", "ancestors"]:
                return self.strings(self.entry(first, "names"))
            case ["fs" | "http" | "env" | "mcp", _]:
                return (self.string(first),)
            case ["tool", "call"]:
                return (self.string(self.entry(first, "tool")),)
        return ()

    def matcher(self, place: Place | None) -> dict[str, tuple[str, ...]]:
        """The keys of a matcher that are held to known strings."""
        place, found = self.resolve(place), {}
        for key in map(nodes.key_name, parts(place.node)) if place and place.node.type == "object" else ():
            value = self.resolve(self.entry(place, key or ""))
            names = self.strings(value) if value and value.node.type == "array" else (self.string(value),)
            if key and all(map(is_known, names)):
                found[key] = names
        return found

    def resolve(self, place: Place | None) -> Place | None:
        """The expression behind constants and their properties."""
        while place and (place := place.to(nodes.bare(place.node))):
            self.steps += 1
            if self.steps > _MOST_STEPS:
                return None
            if place.node.type in ("identifier", "shorthand_property_identifier"):
                declared = place.module.definition(place.node)
                place = declared.to(constant(declared.node)) if declared and not _is_changed(declared) else None
            elif place.node.type == "member_expression" and not self._member(place):
                place = self.entry(place.to(field(place.node, "object")), nodes.property_name(place.node))
            else:
                return place
        return None

    def entry(self, place: Place | None, key: str) -> Place | None:
        if not (place := self.resolve(place)) or place.node.type != "object":
            return None
        for entry in reversed(parts(place.node)):
            if (name := nodes.key_name(entry)) in (key, None):  # a spread or computed key may replace it
                return place.to(field(entry, "value") or entry) if name else None
        return None

    def strings(self, place: Place | None) -> tuple[str, ...]:
        """The elements of an array. UNKNOWN may stand for any number of them."""
        array = self.resolve(place)
        if not place or not array or array.node.type != "array":
            return (UNKNOWN,)
        found: list[str] = []
        for node in parts(array.node):
            is_spread = node.type == "spread_element"
            found += self.strings(array.to(parts(node)[0])) if is_spread else [self.string(array.to(node))]
        declared = place.module.definition(place.node) if place.node.type.endswith("identifier") else None
        return (*found, UNKNOWN) if declared and _calls_method(declared, ("push",)) else tuple(found)

    def string(self, place: Place | None) -> str:
        value = self._string(place) if (place := self.resolve(place)) else UNKNOWN
        return value if len(value) <= _MOST_CHARACTERS else value[:_MOST_CHARACTERS] + UNKNOWN

    def _string(self, place: Place) -> str:
        node = place.node
        match node.type:
            case "string" | "template_string":
                return "".join(self._piece(place, piece) for piece in parts(node))
            case "number":
                return text(node)
            case "binary_expression" if text(field(node, "operator")) == "+":
                return self.string(place.to(field(node, "left"))) + self.string(place.to(field(node, "right")))
            case "await_expression":
                return self.string(place.to(parts(node)[0]))
            case "member_expression" if self._member(place) == "plugin.root":
                return _PLUGIN_ROOT
            case "call_expression" if self._member(place.to(nodes.callee(node))) == "env.get":
                name = next(map(nodes.literal, nodes.arguments(node)), None)
                return "${" + name + "}" if name else UNKNOWN
        return UNKNOWN

    def _piece(self, place: Place, piece: Node) -> str:
        if piece.type == "template_substitution":
            return self.string(place.to(next(iter(parts(piece)), None)))
        return nodes.unescape(piece)

    def _member(self, place: Place | None) -> str:
        """`noun.verb`, for an expression `$.noun.verb`."""
        noun = nodes.bare(field(place.node, "object")) if place else None
        if place and place.to(nodes.bare(field(noun, "object"))) in self.engines:
            return f"{nodes.property_name(noun)}.{nodes.property_name(place.node)}"
        return ""


def _accesses(declared: Place) -> list[Node]:
    """Each `name.key` and `name[key]` of a constant array or object, with any further keys."""
    if kind(constant(declared.node)) not in ("array", "object"):
        return []
    found = []
    for node in declared.module.mentions(text(declared.node), nodes.enclosing(declared.node, ("statement_block",))):
        while (parent := nodes.wrapped(node).parent) and field(parent, "object") == nodes.wrapped(node):
            found.append(node := parent)
    return found


def _calls_method(declared: Place, methods: tuple[str, ...]) -> bool:
    return any(nodes.property_name(node) in methods and nodes.call_of(node) for node in _accesses(declared))


def _is_changed(declared: Place) -> bool:
    changers = _MUTATORS if kind(constant(declared.node)) == "array" else (*_MUTATORS, "push")
    return any(map(nodes.is_assigned, _accesses(declared))) or _calls_method(declared, changers)
