"""The values of a mod's expressions, as far as its source tells them."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from plugproof.analysis.mod import nodes, origins
from plugproof.analysis.mod.module import Place, constant
from plugproof.analysis.mod.nodes import field, kind, parts, text
from plugproof.analysis.syntax import UNKNOWN, is_known

_MOST_STEPS = 400
_MOST_VARIANTS = 48
_FEW_VARIANTS = 4
_MOST_CHARACTERS = 4000
_MUTATORS = ("unshift", "splice", "shift", "pop", "reverse", "sort", "fill", "copyWithin")
_PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}"

# The calls that hand `$` to each function. None is Claude Code, which calls a hook.
Callers = dict[Place, list[Place | None]]


def variants(member: str, call: Place, engines: set[Place], callers: Callers) -> list[tuple[str, ...]]:
    """What a call touches, once for each way that its arguments can come about. Too many ways are not told apart."""
    found: list[tuple[str, ...]] = []
    waiting: list[tuple[int, ...]] = [()]
    while waiting and len(found) < _MOST_VARIANTS:
        values = Values(engines, callers, path := waiting.pop())
        found.append(values.touched(member, call))
        for depth, count in list(enumerate(values.forks.values()))[len(path) :]:
            waiting += [(*path, *[0] * (depth - len(path)), turn) for turn in range(count - 1, 0, -1)]
    return [Values(engines).touched(member, call)] if waiting else _merged(list(dict.fromkeys(found)))


def _merged(found: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Many commands that start alike become one, which has the words that they share."""
    groups: dict[tuple[int, tuple[str, ...]], list[tuple[str, ...]]] = {}
    for words in found:
        groups.setdefault((len(words), words[:2]), []).append(words)
    merged: list[tuple[str, ...]] = []
    for group in groups.values():
        shared = tuple(column[0] if len(set(column)) == 1 else UNKNOWN for column in zip(*group, strict=True))
        merged += [shared] if len(group) > _FEW_VARIANTS else group
    return merged


class Values:
    """Answers one question. It gives up after some steps, since constants can be circular or double at each turn.

    `engines` are the places at which `$` is named. Where a value has several origins, `path` says which to take at
    each such fork, and the first is taken beyond its end. Without a path, such a value is unknown.
    """

    def __init__(
        self, engines: set[Place], callers: Callers | None = None, path: tuple[int, ...] | None = None
    ) -> None:
        self.engines, self.callers, self.path = engines, callers or {}, path
        self.forks: dict[Place, int] = {}  # in the order met, with the number of ways
        self.steps = 0
        self.pushes = 0  # how many of the names that were resolved are of arrays that grow

    def _choose(self, fork: Place, options: Sequence[Place | None]) -> Place | None:
        if self.path is None or not options:
            return None
        self.forks[fork] = len(options)
        depth = list(self.forks).index(fork)
        return options[self.path[depth] if depth < len(self.path) else 0]

    def _value_of(self, declared: Place) -> Place | None:
        if _is_changed(declared):
            return None
        self.pushes += _calls_method(declared, ("push",))
        if value := constant(declared.node):
            return declared.to(value)
        function = declared.to(nodes.enclosing(declared.node, nodes.FUNCTIONS))
        if not function or declared.node not in (names := nodes.parameters(function.node)):
            return self._choose(declared, origins.assigned(declared))
        calls = self.callers.get(function, [])
        is_recursive = any(call and call.to(nodes.enclosing(call.node, nodes.FUNCTIONS)) == function for call in calls)
        if is_recursive or origins.writes(declared) or not (call := self._choose(function, calls)):
            return None
        return call.to(next(iter(nodes.arguments(call.node)[names.index(declared.node) :]), None))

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
        """The expression behind names and their properties."""
        while place and (place := place.to(nodes.bare(place.node))):
            self.steps += 1
            if self.steps > _MOST_STEPS:
                return None
            if place.node.type in ("identifier", "shorthand_property_identifier"):
                declared = place.module.definition(place.node)
                place = self._value_of(declared) if declared else None
            elif place.node.type == "await_expression":
                place = place.to(parts(place.node)[0])
            elif options := origins.branches(place):
                place = self._choose(place, options)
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
        pushes = self.pushes
        array = self.resolve(place)
        grows = self.pushes > pushes
        if not array or array.node.type != "array":
            return (UNKNOWN,)
        found: list[str] = []
        for node in parts(array.node):
            is_spread = node.type == "spread_element"
            found += self.strings(array.to(parts(node)[0])) if is_spread else [self.string(array.to(node))]
        return (*found, UNKNOWN) if grows else tuple(found)

    def string(self, place: Place | None) -> str:
        value = self._string(place) if (place := self.resolve(place)) else UNKNOWN
        value = re.sub(f"(?:{re.escape(UNKNOWN)})+", UNKNOWN, value)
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
    """Each `name.key` and `name[key]` of a variable, with any further keys."""
    if kind(constant(declared.node)) in ("string", "template_string", "number"):
        return []
    found = []
    scope = nodes.enclosing(declared.node, ("statement_block", *nodes.FUNCTIONS))
    for node in declared.module.mentions(text(declared.node), scope):
        while (parent := nodes.wrapped(node).parent) and field(parent, "object") == nodes.wrapped(node):
            found.append(node := parent)
    return found


def _calls_method(declared: Place, methods: tuple[str, ...]) -> bool:
    return any(nodes.property_name(node) in methods and nodes.call_of(node) for node in _accesses(declared))


def _is_changed(declared: Place) -> bool:
    changers = _MUTATORS if kind(constant(declared.node)) == "array" else (*_MUTATORS, "push")
    return any(map(nodes.is_assigned, _accesses(declared))) or _calls_method(declared, changers)
