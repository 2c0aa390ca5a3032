"""The part of the interpreter that every language shares: scopes, branches and objects."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from plugproof.analysis.behaviour import Code, Flow, Follower
from plugproof.analysis.code.harmless import is_harmless
from plugproof.analysis.code.record import Recorder
from plugproof.analysis.code.values import (
    MISSING,
    Either,
    Field,
    Function,
    Lib,
    Module,
    Obj,
    Option,
    Seq,
    Value,
    choices,
    either,
    merged,
    truth,
)
from plugproof.analysis.syntax import UNKNOWN, At, Branch, is_known

if TYPE_CHECKING:
    from tree_sitter import Node

_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
_POWERS: tuple[str, ...] = ("run", "shell", "reach", "read", "contents", "write", "open", "import", "gap", "syslog")
_POWERS += ("as settings", "as requests", "as httpx", "as aiohttp", "as urllib3", "as socket", "as net")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": "", **{c: c for c in "\\'\"`$/"}}


class Call(NamedTuple):
    """`name` is the place of the function's last name, such as `catch` in `main().catch(...)`."""

    arguments: Sequence[Value]
    keywords: Mapping[str, Value]
    at: At
    name: At

    def get(self, position: int, *names: str, default: Value = UNKNOWN) -> Value:
        """An argument by position, by keyword, or from an object of options."""
        if 0 <= position < len(self.arguments):
            return self.arguments[position]
        for name in names:
            if name in self.keywords:
                return self.keywords[name]
            for argument in self.arguments:
                if type(argument) is Obj and name in argument.slots:
                    return argument.get(name)
        return default

    def given(self, *arguments: Value) -> Call:
        return Call(arguments, {}, self.at, self.name)


class Machine(Recorder):
    """A node of type `x` is evaluated by the method `on_x`, or else child by child."""

    actions: ClassVar[Mapping[str, str]]
    libraries: ClassVar[frozenset[str]]
    harmless: ClassVar[frozenset[str]]
    skipped: ClassVar[frozenset[str]]
    module: Module
    scope: Obj

    def __init__(self, code: Code, follower: Follower, flow: Flow) -> None:
        super().__init__(follower, flow)
        self.code = code
        self.modules: dict[str, Value] = {}
        self.methods: dict[str, list[Function]] = {}
        self.escaped: list[Function] = []
        self.search_path: list[str] = []
        self.log_stream = "stderr"
        self.has_exit_code = False
        self.left = ""  # "return", "loop" or "exit", once the rest of the current block cannot run
        self.volatile = False  # whether something was read that a loop or a callback may change
        self.returns: list[Option] = []
        self.steps = 0
        self._handlers: dict[str, Callable[[Node], Value]] = {}

    def at(self, node: Node) -> At:
        return At(self.module.source, node.start_byte, node.end_byte)

    def between(self, first: Node, last: Node) -> At:
        return At(self.module.source, first.start_byte, last.end_byte)

    def spelling(self, node: Node | None) -> str:
        return self.module.source.text(node) if node else ""

    def evaluate(self, node: Node | None) -> Value:
        if node is None:
            return None
        self.steps += 1
        self.follower.steps_left -= 1
        if self.follower.steps_left < 0:
            raise RecursionError
        kind = node.type
        handler = self._handlers.get(kind)
        if handler is None:
            handler = self.nothing if kind in self.skipped else getattr(self, f"on_{kind}", self.children)
            self._handlers[kind] = handler
        return handler(node)

    def part(self, node: Node, name: str) -> Value:
        return self.evaluate(node.child_by_field_name(name))

    def nothing(self, node: Node) -> Value:
        return UNKNOWN

    def children(self, node: Node) -> Value:
        self.statements(node.named_children)
        return UNKNOWN

    def first(self, node: Node) -> Value:
        return self.evaluate(next(iter(parts(node)), None))

    def statements(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if self.left:
                return
            self.evaluate(node)

    def on_true(self, node: Node) -> Value:
        return True

    def on_false(self, node: Node) -> Value:
        return False

    def on_identifier(self, node: Node) -> Value:
        return self.lookup(self.spelling(node))

    def on_parenthesized_expression(self, node: Node) -> Value:
        return self.first(node)

    def on_return_statement(self, node: Node) -> Value:
        self.returns.append(Option(self.first(node), self.branches, self.at(node)))
        self.left = self.left or "return"

    def on_break_statement(self, node: Node) -> Value:
        self.left = "loop"

    on_continue_statement = on_break_statement

    def on_while_statement(self, node: Node) -> Value:
        self.part(node, "condition")
        self.loop(node)

    def loop(self, node: Node) -> None:
        if body := node.child_by_field_name("body"):
            self.maybe(At(self.module.source, node.start_byte, body.start_byte), self.at(body), self.evaluate, body)
        if otherwise := node.child_by_field_name("alternative"):
            self.maybe(self.at(otherwise), self.at(otherwise), self.evaluate, otherwise)

    def lookup(self, name: str) -> Value:
        owner = self.scope.owner(name)
        if owner is None:
            return Lib(name)
        value = owner.get(name, self.branches)
        if owner.kind != "parameters" and (value is None or name in self.module.reassigned):
            self.volatile = True
        return value

    def maybe(self, condition: At, body: At, action: Callable[..., Value], *arguments: Any) -> tuple[Option, str]:
        """Walk code that runs only sometimes. Gives its value, and how it left the block if it did."""
        outer, before = self.branches, self.left
        self.branches, self.left = (*outer, Branch(condition, body)), ""
        result = Option(action(*arguments), self.branches), self.left
        self.branches, self.left = outer, before
        return result

    def settled(self, node: Node | None) -> tuple[Value, bool]:
        """A value, and whether it is the same each time that this place is reached."""
        outer, self.volatile = self.volatile, False
        value, steady = self.evaluate(node), not self.volatile
        self.volatile |= outer
        return value, steady

    def decide(self, node: Node) -> bool | None:
        value, steady = self.settled(node)
        return truth(value) if steady else None

    def choose(self, condition: Node | None, then: Node | None, otherwise: Callable[[], Value], rest: At) -> Value:
        """An `if` or a conditional expression. `rest` is the place of what `otherwise` walks."""
        if condition is None or then is None:
            return UNKNOWN
        decided = self.decide(condition)
        if decided is not None:
            return self.evaluate(then) if decided else otherwise()
        one, left = self.maybe(self.at(condition), self.at(then), self.evaluate, then)
        other, also_left = self.maybe(self.at(condition), rest, otherwise)
        if left and also_left:
            self.left = left if left == also_left else "return"
        return merged([one, other])

    def logical(self, node: Node, operator: str) -> Value:
        """`and`, `or`, or `??`."""
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return UNKNOWN
        since = len(self.behaviour.variables)
        one, steady = self.settled(left)
        if steady and truth(one) is not None:
            goes_on = one is None if operator == "??" else bool(one) == (operator == "and")
            return self.evaluate(right) if goes_on else one
        other = self.maybe(self.at(left), self.at(right), self.evaluate, right)[0].value
        if operator == "and":
            return other if truth(other) is None else UNKNOWN
        if truth(other) is not False and any(type(c) is str and c.startswith("${") for c in choices(one)):
            self.fall_back(since)
        if type(one) is Field and not any(type(choice) is Field for choice in choices(other)):
            return one
        return either([*(choice for choice in choices(one) if truth(choice) is not False), other])

    def equal(self, one: Value, other: Value, at: At, negated: bool) -> Value:
        self.compare(one, [other], at)
        self.compare(other, [one], at)
        if type(one) is not type(other) or truth(one) is None or truth(other) is None:
            return UNKNOWN
        return (one == other) != negated

    def contains(self, container: Value, item: Value, at: At) -> Value:
        for choice in choices(container):
            if type(choice) is Seq:
                self.compare(item, choice.items, at)
            elif type(choice) is Obj:
                self.compare(item, list(choice.slots), at)
            elif type(choice) is Field and not choice.keys:
                self.field(choice, item, at)
            elif type(choice) is Lib and choice.name == "environment":
                self.variable(item, at)
        return UNKNOWN

    def attempt(self, body: Sequence[Node], handlers: Sequence[tuple[At, Node]], final: Node | None) -> None:
        """A `try`. Each handler comes with the place of its heading."""
        self.statements(body)
        ways = {self.left, *(self.maybe(at, self.at(node), self.evaluate, node)[1] for at, node in handlers)}
        self.left = ""
        self.evaluate(final)
        self.left = self.left or ("" if "" in ways else max(ways))

    def let_go(self, call: Call) -> None:
        """The arguments go to code that is not walked."""
        for argument in (*call.arguments, *call.keywords.values()):
            self.escape(argument, call.at)

    def escape(self, value: Value, at: At, depth: int = 0) -> None:
        kind = type(value)
        if kind is Function:
            self.escaped.append(value)
        elif kind is Lib and self._may_act(value.name):
            self.gap(f"`{value.name}` is passed on as a value", at)
        elif depth < 3 and kind in (Either, Seq, Obj):
            inside = choices(value) if kind is Either else value.items if kind is Seq else value.values()
            for item in inside if kind is not Obj or value.kind in ("data", "class") else ():
                self.escape(item, at, depth + 1)

    def _may_act(self, name: str) -> bool:
        is_constant = name.rpartition(".")[2].isupper()
        return self.is_powerful(name) or (self.is_unlisted(name) and not is_constant)

    def is_powerful(self, name: str) -> bool:
        """Whether a library's function or module can read, write, start programs or reach the network."""
        return any(
            action.startswith(_POWERS)
            for known, action in self.actions.items()
            if known == name or known.startswith(name + ".")
        )

    def action_of(self, name: str) -> str | None:
        return self.actions.get(name) or self.actions.get(name.rpartition(".")[0] + ".*")

    def is_unlisted(self, name: str) -> bool:
        """Whether it is part of a known library, and no table says what it does."""
        if action := self.action_of(name):
            return action == "unlisted"
        return re.split("[./]", name)[0] in self.libraries and not is_harmless(name, self.harmless)

    def store(self, target: Value, key: Value, value: Value, at: At) -> None:
        for choice in choices(target):
            if type(choice) is Obj and type(key) is str and is_known(key):
                choice.put(key, value, self.branches)
            elif type(choice) is Lib and (choice.name, key) == ("process", "exitCode"):
                self.exit(value, at)
                self.has_exit_code = True
            else:
                self.escape(value, at)
                if type(choice) in (Obj, Seq):
                    choice.open = True

    def spread(self, target: Obj, source: Value) -> None:
        """Copy an object's entries into another."""
        for choice in choices(source):
            if type(choice) is Obj:
                target.open |= choice.open
                for name in list(choice.slots):
                    value, old = choice.get(name, self.branches), target.get(name)
                    certain = old is MISSING or choice is source
                    target.put(name, value if certain else either([old, value]), self.branches)
            elif choice is not None:
                target.open = True

    def sequence(self, nodes: Sequence[Node], spread: str) -> Seq:
        """A list of expressions, in which nodes of type `spread` stand for several."""
        result = Seq([])
        for node in nodes:
            if node.type != spread:
                result.items.append(self.evaluate(node))
            elif type(inner := self.first(node)) is Seq and len(inner.items) < 500:
                result.items += [*inner.items, *[UNKNOWN] * inner.open]
            else:
                result.items.append(UNKNOWN)
        return result


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra] if node else []


def unescaped(literal: str) -> str:
    def one(match: re.Match[str]) -> str:
        if len(match[1]) == 1:
            return _ESCAPED.get(match[1], match[0])
        point = int(match[1][1:], 16)
        return UNKNOWN if 0xD800 <= point <= 0xDFFF else chr(point)

    return _ESCAPE.sub(one, literal) if "\\" in literal else literal


def number(literal: str) -> Value:
    return int(literal) if literal.isdecimal() and len(literal) < 10 else UNKNOWN
