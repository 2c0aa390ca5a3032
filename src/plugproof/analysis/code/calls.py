"""Walk modules and the calls of a script's own functions, within bounds."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from typing import TYPE_CHECKING

from plugproof.analysis.behaviour import Code, Flow, Follower
from plugproof.analysis.code.machine import Call, Machine
from plugproof.analysis.code.values import (
    Field,
    Function,
    Module,
    Obj,
    Option,
    Value,
    merged,
)
from plugproof.analysis.syntax import UNKNOWN, At, Source, first_error
from plugproof.source import limits
from plugproof.source.text import Snippet

if TYPE_CHECKING:
    from tree_sitter import Node

_SHORT_SCRIPT = 4_000  # steps
_PLAIN = (str, int, bool, type(None), Field)
_DEEPEST_CALL = 24
_ASSIGNED = re.compile(r"\b(\w++) *+(?:[-+*|&?:]{0,2}=(?![=>])|\+\+|--)")


class Caller(Machine, ABC):
    def __init__(self, code: Code, follower: Follower, flow: Flow) -> None:
        super().__init__(code, follower, flow)
        self._quiet: dict[tuple[Value, ...], Value] = {}
        self._running: list[Node] = []
        self._calls: Counter[Node] = Counter()
        self._results: dict[Node, Value] = {}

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
            is_spent = self.follower.steps_left < 0
            reason = "there is too much code to follow" if is_spent else "it nests too deeply to follow"
            self.gap(reason, At(Source(self.code.snippet), 0, 0))
        except (AttributeError, LookupError, TypeError, ValueError):  # a tree that no valid program has
            self.gap("it could not be read to the end", At(Source(self.code.snippet), 0, 0))

    def read_module(self, snippet: Snippet, path: str, is_main: bool = False) -> Value:
        source = Source(snippet)
        if len(source.data) > limits.SCRIPT_BYTES:
            self.gap("the file is too large to follow", At(source, 0, 0))
            return UNKNOWN
        root = self.parse(source, path)
        if root.has_error:
            self.gap("this syntax was not understood", source.at(first_error(root)))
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

    def invoke(self, function: Function, call: Call) -> Value:
        """In a long script, a call that printed nothing and did not exit is not walked again with equal arguments."""
        self.volatile = True
        if self.steps < _SHORT_SCRIPT or call.keywords or any(type(a) not in _PLAIN for a in call.arguments):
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
        allowance = 24_000 if self.steps < 4 * _SHORT_SCRIPT else 3_000  # bytes of one function, over all its calls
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
