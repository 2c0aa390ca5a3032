"""The part of the interpreter that every language shares: scopes, branches, calls and modules."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from plugproof.analysis.behaviour import Code, Flow, Follower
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
from plugproof.analysis.syntax import UNKNOWN, At, Branch, Source, is_known
from plugproof.source.text import Snippet

if TYPE_CHECKING:
    from tree_sitter import Node

_LARGEST_FILE = 400_000
_MOST_STEPS = 250_000
_SHORT_SCRIPT = 4_000  # steps
_PLAIN = (str, int, bool, type(None), Field)
_DEEPEST_CALL = 24
_ASSIGNED = re.compile(r"\b(\w++) *+(?:[-+*|&?:]{0,2}=(?![=>])|\+\+|--)")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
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


class Machine(Recorder, ABC):
    """A node of type `x` is evaluated by the method `on_x`, or else child by child."""

    actions: ClassVar[Mapping[str, str]]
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
        self._steps = 0
        self._calls: Counter[Node] = Counter()
        self._results: dict[Node, Value] = {}
        self._quiet: dict[tuple[Value, ...], Value] = {}
        self._running: list[Node] = []
        self._handlers: dict[str, Callable[[Node], Value]] = {}

    @abstractmethod
    def parse(self, source: Source, path: str) -> Node: ...

    @abstractmethod
    def prepare(self, module: Module) -> None:
        """Define the names that a module starts with."""

    @abstractmethod
    def enter(self, function: Function, call: Call) -> None:
        """Bind the parameters and walk the body."""

    @abstractmethod
    def apply(self, callee: Value, call: Call) -> Value: ...

    def read(self) -> None:
        try:
            self.read_module(self.code.snippet, self.code.path, is_main=True)
            while self.escaped:
                function = self.escaped.pop(0)
                if function.node not in self._calls:
                    at = function.module.source.at(function.node)
                    self.left = ""
                    self.maybe(at, at, self.invoke, function, Call([UNKNOWN] * 8, {}, at, at))
        except RecursionError:
            self.gap("it nests too deeply or is too long to follow", At(Source(self.code.snippet), 0, 0))
        except (AttributeError, LookupError, TypeError, ValueError):  # a tree that no valid program has
            self.gap("it could not be read to the end", At(Source(self.code.snippet), 0, 0))

    def read_module(self, snippet: Snippet, path: str, is_main: bool = False) -> Value:
        source = Source(snippet)
        if len(source.data) > _LARGEST_FILE:
            self.gap("the file is too large to follow", At(source, 0, 0))
            return UNKNOWN
        root = self.parse(source, path)
        if root.has_error:
            self.gap("this syntax was not understood", source.at(_first_error(root)))
        reassigned = frozenset(name for name, n in Counter(_ASSIGNED.findall(snippet.text)).items() if n > 1)
        module = Module(source, path, Obj("module"), is_main, reassigned)
        outer = (module, module.scope, []) if is_main else (self.module, self.scope, self.returns)
        self.module, self.scope, self.returns = module, module.scope, []
        self.modules[path] = module.scope
        self.prepare(module)
        self.evaluate(root)
        self.module, self.scope, self.returns = outer
        self.left = ""
        return module.scope

    def load(self, path: str, at: At) -> Value:
        """The scope of a module, which is read once."""
        if path not in self.modules:
            self.modules[path] = UNKNOWN
            if snippet := self.follower.load(path, at):
                self.read_module(snippet, path)
        return self.modules[path]

    def at(self, node: Node) -> At:
        return At(self.module.source, node.start_byte, node.end_byte)

    def between(self, first: Node, last: Node) -> At:
        return At(self.module.source, first.start_byte, last.end_byte)

    def spelling(self, node: Node | None) -> str:
        return self.module.source.text(node) if node else ""

    def evaluate(self, node: Node | None) -> Value:
        if node is None:
            return None
        self._steps += 1
        if self._steps > _MOST_STEPS:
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

    def invoke(self, function: Function, call: Call) -> Value:
        """In a long script, a call that printed nothing and did not exit is not walked again with equal arguments."""
        self.volatile = True
        if self._steps < _SHORT_SCRIPT or call.keywords or any(type(a) not in _PLAIN for a in call.arguments):
            return self._walk_function(function, call)
        key = (function.node, function.scope, id(function.receiver), *call.arguments)
        if key in self._quiet:
            return self._quiet[key]
        before = len(self.behaviour.outputs), len(self.behaviour.exits)
        result = self._walk_function(function, call)
        if before == (len(self.behaviour.outputs), len(self.behaviour.exits)):
            self._quiet[key] = result
        return result

    def _walk_function(self, function: Function, call: Call) -> Value:
        """Walk a function. After many calls it is walked once more with unknown arguments, and then no more."""
        node = function.node
        allowance = 24_000 if self._steps < 4 * _SHORT_SCRIPT else 3_000  # bytes of one function, over all its calls
        most = max(1, min(60, allowance // (node.end_byte - node.start_byte + 1)))
        if self._running.count(node) > 1 or node in self._results:
            self.let_go(call)
            return self._results.get(node, UNKNOWN)
        if len(self._running) > _DEEPEST_CALL:
            self.escaped.append(function)
            self.let_go(call)
            return UNKNOWN
        self._calls[node] += 1
        is_last = self._calls[node] > most or node in self._running
        if is_last:
            self.let_go(call)
            call = call.given(*[UNKNOWN] * 8)
        outer = self.module, self.scope, self.returns, self.left
        self.module, self.scope, self.returns = function.module, Obj("parameters", (function.scope,)), []
        self.left = ""
        self._running.append(node)
        self.enter(function, call)
        self._running.pop()
        exits = self.left == "exit" and not self.returns and node.children[0].type != "async"
        result = merged(self.returns if self.left else [*self.returns, Option(None)])
        self.module, self.scope, self.returns, self.left = outer
        self.left = "exit" if exits else self.left
        if is_last and self._calls[node] > most:
            self._results[node] = result
        return result

    def let_go(self, call: Call) -> None:
        """The arguments go to code that is not walked."""
        for argument in (*call.arguments, *call.keywords.values()):
            self.escape(argument, call.at)

    def escape(self, value: Value, at: At, depth: int = 0) -> None:
        kind = type(value)
        if kind is Function:
            self.escaped.append(value)
        elif kind is Lib and self.is_powerful(value.name):
            self.gap(f"`{value.name}` is passed on as a value", at)
        elif depth < 3 and kind in (Either, Seq, Obj):
            inside = choices(value) if kind is Either else value.items if kind is Seq else value.values()
            for item in inside if kind is not Obj or value.kind in ("data", "class") else ():
                self.escape(item, at, depth + 1)

    def is_powerful(self, name: str) -> bool:
        """Whether a library's function or module can write, start programs or reach the network."""
        return any(
            action.startswith(("run", "shell", "reach", "write", "open", "import", "gap"))
            for known, action in self.actions.items()
            if known == name or known.startswith(name + ".")
        )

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


def _first_error(node: Node) -> Node:
    while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return node
