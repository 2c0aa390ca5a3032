"""How a library call finds its action in the tables, and the actions that work out a value."""

from __future__ import annotations

import json
import re
from abc import abstractmethod

from plugproof.analysis.code.calls import Caller
from plugproof.analysis.code.machine import Call
from plugproof.analysis.code.values import (
    Field,
    Function,
    Json,
    Lib,
    Obj,
    Seq,
    Value,
    as_data,
    choices,
    each,
    either,
    element,
    joined_path,
    parent_path,
    text,
    texts,
    truth,
)
from plugproof.analysis.syntax import STDIN, UNKNOWN, At

INPUT = Lib("stdin")


class Library(Caller):
    @abstractmethod
    def member(self, target: Value, key: Value, at: At) -> Value: ...

    def call_library(self, callee: Lib, call: Call) -> Value:
        self._whole_environment(call)
        actions = self.action_of(callee.name)
        if actions is None:
            return self.do_unlisted(callee, call) if self.is_unlisted(callee.name) else self.call_unknown(call)
        result = UNKNOWN
        for action in actions.split("; "):
            word, *operands = action.split()
            result = getattr(self, f"do_{word}")(callee, call, *operands)
        if word in ("run", "shell", "reach", "read", "write", "gap", "print"):
            self.call_back(call, UNKNOWN)
        return result

    def _whole_environment(self, call: Call) -> None:
        if any(type(argument) is Lib and argument.name == "environment" for argument in call.arguments):
            self.variable("*", call.at)

    def call_unknown(self, call: Call) -> Value:
        self._whole_environment(call)
        self.call_back(call, UNKNOWN)
        self.let_go(call)
        return UNKNOWN

    def call_back(self, call: Call, *arguments: Value) -> Value:
        """Walk the functions among a call's arguments, as code that may run."""
        results = []
        for argument in (*call.arguments, *call.keywords.values()):
            for function in choices(argument):
                if type(function) is Function:
                    body, inner = function.module.source.at(function.node), call.given(*arguments, *[UNKNOWN] * 4)
                    results.append(self.maybe(call.name, body, self.invoke, function, inner)[0].value)
        return either(results)

    def do_gap(self, callee: Lib, call: Call) -> Value:
        self.gap(f"what `{callee.name}` runs is known only in a run", call.at)
        return UNKNOWN

    def do_unlisted(self, callee: Lib, call: Call) -> Value:
        self.gap(f"what `{callee.name}` does is not known", call.at)
        return self.call_unknown(call)

    def do_all_variables(self, callee: Lib, call: Call) -> Value:
        self.variable("*", call.at)
        return UNKNOWN

    def do_constant(self, callee: Lib, call: Call, value: str) -> Value:
        return value

    def do_same(self, callee: Lib, call: Call) -> Value:
        return call.get(0)

    def do_text(self, callee: Lib, call: Call) -> Value:
        return each(call.get(0), lambda value: value if type(value) in (Field, Json) else text(value))

    def do_itself(self, callee: Lib, call: Call) -> Value:
        return INPUT

    def do_inspect(self, callee: Lib, call: Call) -> Value:
        return UNKNOWN

    def do_as(self, callee: Lib, call: Call, name: str) -> Value:
        return Lib(name, call.get(0, "url", default=None))

    def do_collection(self, callee: Lib, call: Call) -> Value:
        self.call_back(call, element(call.get(0)))
        source = call.get(0, default=Seq([]))
        return Seq(list(source.items), source.open) if type(source) is Seq else Seq([element(source)], open=True)

    def do_any(self, callee: Lib, call: Call) -> Value:
        return element(call.get(0))

    def do_split(self, callee: Lib, call: Call) -> Value:
        return Seq(list(text(call.get(0)).split()))

    def do_dict(self, callee: Lib, call: Call) -> Value:
        return self.do_assign(callee, call._replace(arguments=[Obj(), *call.arguments]))

    def do_assign(self, callee: Lib, call: Call) -> Value:
        for target in choices(call.get(0)):
            if type(target) is Obj:
                for source in call.arguments[1:]:
                    self.spread(target, source)
                for name, value in call.keywords.items():
                    self.store(target, name, value, call.at)
        return call.get(0)

    def do_entries(self, callee: Lib, call: Call, which: str) -> Value:
        source = call.get(0)
        if type(source) is not Obj:
            return UNKNOWN
        pairs = [Seq([name, source.get(name)]) for name in source.slots] + [Seq([UNKNOWN, UNKNOWN])] * source.open
        return Seq([pair if which == "items" else pair.items[which == "values"] for pair in pairs])

    def do_getattr(self, callee: Lib, call: Call) -> Value:
        return self.member(call.get(0), call.get(1), call.at)

    def do_super(self, callee: Lib, call: Call) -> Value:
        return self.lookup("super()")

    def do_globals(self, callee: Lib, call: Call) -> Value:
        return Obj(slots=self.module.scope.slots)

    def do_join(self, callee: Lib, call: Call) -> Value:
        return joined_path(call.arguments, restart=False)

    def do_resolve(self, callee: Lib, call: Call) -> Value:
        return joined_path(call.arguments)

    def do_dirname(self, callee: Lib, call: Call) -> Value:
        return parent_path(call.get(0))

    def do_expand(self, callee: Lib, call: Call) -> Value:
        if callee.name.endswith("expandvars"):
            for name in re.findall(r"\$\{?(\w+)", " ".join(texts(call.get(0)))):
                self.variable(name, call.at)
        found = [re.sub(r"^~(?=/|$)", "${HOME}", path) for path in texts(call.get(0))]
        return either(re.sub(r"\$(\w+)", r"${\1}", path) for path in found)

    def do_url(self, callee: Lib, call: Call) -> Value:
        if len(call.arguments) < 2 or "://" in text(call.get(0)):
            return call.get(0)
        return call.get(1) if "://" in text(call.get(1)) else joined_path([parent_path(call.get(1)), call.get(0)])

    def do_getenv(self, callee: Lib, call: Call) -> Value:
        default = call.get(1, "default", default=None)
        has_default = truth(default) is not False
        value = self.variable(call.get(0, "key"), call.at, has_default)
        return either([value, default]) if has_default else value

    def do_stdin(self, callee: Lib, call: Call) -> Value:
        return self.do_parse(callee, call.given(STDIN)) if callee.name == "stdin.json" else STDIN

    def do_lines(self, callee: Lib, call: Call) -> Value:
        return INPUT if call.get(-1, "input") == INPUT else UNKNOWN

    def do_gather(self, callee: Lib, call: Call) -> Value:
        found = STDIN if STDIN in texts(element(element(call.get(0)))) else UNKNOWN
        return self.do_parse(callee, call.given(found)) if callee.name.endswith(".json") else found

    def do_buffer(self, callee: Lib, call: Call) -> Value:
        return Seq([], open=True)

    def do_fill(self, callee: Lib, call: Call) -> Value:
        if call.get(0) == 0 and type(call.get(1)) is Seq:
            call.get(1).items[:] = [STDIN]
        return UNKNOWN

    def do_listen(self, callee: Lib, call: Call) -> Value:
        if call.get(0) in ("data", "line", "end", "close", "readable"):
            left = self.left
            self.apply(call.get(1), call.given(STDIN))
            self.left = left
        else:
            self.call_back(call, UNKNOWN)
        return INPUT

    def do_promise(self, callee: Lib, call: Call) -> Value:
        results, left = Seq([]), self.left
        self.apply(call.get(0), call.given(Lib("resolver", results), UNKNOWN))
        self.left = left
        return either(results.items)

    def do_resolved(self, callee: Lib, call: Call) -> Value:
        if type(callee.held) is Seq:
            callee.held.items.append(call.get(0, default=None))

    def do_parse(self, callee: Lib, call: Call) -> Value:
        def parsed(source: Value) -> Value:
            is_input = source == INPUT or (type(source) is str and source.replace(UNKNOWN, "").strip() == STDIN)
            return Field(()) if is_input and self.code.stdin_is_payload else UNKNOWN

        result = each(call.get(0), parsed)
        return Field(()) if Field(()) in choices(result) else UNKNOWN

    def do_serialise(self, callee: Lib, call: Call) -> Value:
        def serialised(value: Value) -> Value:
            if type(value) is Field:
                return UNKNOWN if value.keys else STDIN
            found = as_data(value, self.branches)
            if callee.name == "JSON.stringify":
                found = [_defined(data) for data in found]
            return either(
                Json(data)
                if type(data) is dict
                else UNKNOWN
                if data == UNKNOWN
                else json.dumps(data, ensure_ascii=False)
                for data in found
            )

        return each(call.get(0), serialised)


def _defined(data: Value) -> Value:
    """`undefined` is left out of JSON, and is not told from `null` here."""
    return {key: _defined(item) for key, item in data.items() if item is not None} if type(data) is dict else data
