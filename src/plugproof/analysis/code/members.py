"""Members of values, and calls of anything."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import ClassVar

from plugproof.analysis.code.machine import Call
from plugproof.analysis.code.outside import Outside
from plugproof.analysis.code.tables import words
from plugproof.analysis.code.values import (
    MISSING,
    Either,
    Field,
    Function,
    Json,
    Lib,
    Obj,
    Seq,
    Value,
    choices,
    concatenated,
    each,
    either,
    element,
    joined_path,
    parent_path,
    text,
    texts,
)
from plugproof.analysis.syntax import STDIN, UNKNOWN, At, is_known

_UNCHANGED = words(
    "strip rstrip lstrip trim trimEnd trimStart toString decode encode resolve absolute as_posix copy valueOf"
)
_GLOBALS = words("globalThis global builtins __builtins__")
_CUT = words("slice substring subarray substr replace")
_ITERATING = words("forEach map flatMap filter find findLast findIndex some every sort")
_PATH_READS = words("read_text read_bytes iterdir glob rglob readlink")
_PATH_WRITES = words("write_text write_bytes mkdir touch unlink rmdir chmod symlink_to hardlink_to lchmod rename")
_CONSTANTS = {
    "sys.executable": "python3", "process.execPath": "node", "os.sep": "/", "os.path.sep": "/", "path.sep": "/",
    "os.EOL": "\n", "os.linesep": "\n", "os.devnull": "/dev/null", "os.pardir": "..", "stdin.fd": 0, "stdout.fd": 1,
    "stderr.fd": 2,
}  # fmt: skip


class Interpreter(Outside):
    aliases: ClassVar[Mapping[str, str]]
    constructor: ClassVar[str]

    def member(self, target: Value, key: Value, at: At) -> Value:
        if type(target) is Either:
            return each(target, lambda one: self.member(one, key, at))
        if type(key) is Either:
            return each(key, lambda one: self.member(target, one, at))
        is_named = type(key) is str and is_known(key)
        if type(target) is Field:
            return UNKNOWN if key == "length" else self.field(target, key, at)
        if type(target) is Lib:
            return self._library_member(target, key if is_named else UNKNOWN, at)
        if type(target) is Seq:
            if type(key) is int and key >= 0:
                known = target.items[: key + 1]
                return known[key] if len(known) > key and not target.open else UNKNOWN
            return UNKNOWN if is_named else element(target)
        if type(target) is Obj:
            self.volatile = True
            if is_named:
                return self._own_member(target, key, at)
            self.compare(key, list(target.slots), at)
            inherited = [value for parent in target.parents if parent.kind == "class" for value in parent.values()]
            return either([*target.values(), *inherited, UNKNOWN])
        if type(target) is str and key in ("parent", "parents"):
            return parent_path(target) if key == "parent" else Seq([parent_path(target, n) for n in range(1, 7)])
        return target if type(target) is str and key in ("href", "pathname") else UNKNOWN

    def _own_member(self, target: Obj, name: str, at: At) -> Value:
        def bound(value: Value) -> Value:
            if type(value) is not Function or value.receiver is not MISSING or target.kind == "module":
                return value
            if self.constructor == "__init__" and (target.owner(name) or target).kind != "class":
                return value
            method = value._replace(receiver=target.get("super()") if target.kind == "super" else target)
            return self.invoke(method, Call((), {}, at, at)) if value.decorator == "property" else method

        value = target.get(name, self.branches)
        return UNKNOWN if value is MISSING else each(value, bound)

    def _library_member(self, target: Lib, key: str, at: At) -> Value:
        if target.name == "environment":
            return self.variable(key, at)
        if key == UNKNOWN:
            if target.name in _GLOBALS or self.is_powerful(target.name):
                self.gap(f"a member of `{target.name}` is chosen in a run", at)
            return UNKNOWN
        if key == "default":
            return target
        name = key if target.name in _GLOBALS else f"{target.name}.{key}"
        if name in ("sys.argv", "process.argv"):
            return Seq(["node"] * (name == "process.argv") + [self.code.path or UNKNOWN, *self.code.arguments, UNKNOWN])
        if name == "handle.name":
            return target.held
        return _CONSTANTS[name] if name in _CONSTANTS else Lib(self.aliases.get(name, name), target.held)

    def apply(self, callee: Value, call: Call) -> Value:
        if type(callee) is Function:
            return self.invoke(callee, call)
        if type(callee) is Lib:
            return self.call_library(callee, call)
        if type(callee) is Either:
            return self._any_of(callee, call, None)
        if type(callee) is Obj and callee.kind == "class":
            return self._instance(callee, call)
        return self.call_unknown(call)

    def _any_of(self, targets: Either, call: Call, method: str | None) -> Value:
        """Call each of several values. The block is left only if all of them leave it."""
        before, results, ways = self.left, [], set()
        for target in choices(targets):
            self.left = before
            results.append(self.apply(target, call) if method is None else self.call_method(target, method, call))
            ways.add(self.left)
        self.left = ways.pop() if len(ways) == 1 else before
        return either(results)

    def _instance(self, cls: Obj, call: Call) -> Value:
        instance = Obj("instance", (cls,))
        if cls.owner(self.constructor):
            self.apply(self.member(instance, self.constructor, call.at), call)
        else:
            self.let_go(call)
            for name, value in (*zip(cls.slots, call.arguments, strict=False), *call.keywords.items()):
                if type(cls.get(name)) is not Function:
                    instance.put(name, value)
        return instance

    def call_method(self, target: Value, name: str, call: Call) -> Value:
        kind = type(target)
        if kind is Obj and target.owner(name):
            return self.apply(self.member(target, name, call.at), call)
        if name in ("then", "catch", "finally"):
            return self._promised(target, name, call)
        if kind is Either:
            return self._any_of(target, call, name)
        if kind in (Function, Lib) and name in ("call", "apply", "bind") and self.constructor != "__init__":
            if name == "bind":
                return target if len(call.arguments) < 2 else self.call_unknown(call.given(target))
            return self.apply(target, call.given(*(call.arguments[1:] if name == "call" else [UNKNOWN] * 8)))
        if kind is Lib:
            is_environment = target.name == "environment"
            return self.apply(
                Lib(f"environment.{name}") if is_environment else self.member(target, name, call.at), call
            )
        if name in ("includes", "has", "indexOf", "hasOwnProperty") and kind in (Seq, Obj):
            return self.contains(target, call.get(0), call.at)
        if kind is Seq:
            return self._list_method(target, name, call)
        if kind is Obj and target.kind == "data":
            return self._dictionary_method(target, name, call)
        if kind is Field and name in ("get", "pop"):
            return self.member(target, call.get(0), call.at)
        if name in _UNCHANGED and kind in (str, Field, Json):
            return target
        return self._text_method(target, name, call) if kind in (str, Field) else self.call_unknown(call)

    def _promised(self, value: Value, name: str, call: Call) -> Value:
        """A promise is the same as its value."""
        before, self.left = self.left, ""
        if name == "catch":
            self.call_back(call, UNKNOWN)
        else:
            result = self.apply(call.get(0), call.given(value))
            self.call_back(call.given(*call.arguments[1:]), UNKNOWN)
            value = result if name == "then" else value
        self.left = "" if before == "exit" else before
        return value

    def _list_method(self, target: Seq, name: str, call: Call) -> Value:
        if name in ("append", "push", "add", "extend"):
            added = call.arguments
            if name == "extend":
                added = call.get(0).items if type(call.get(0)) is Seq else [UNKNOWN]
            target.items += list(added) if len(target.items) < 200 else []
            target.open |= len(target.items) >= 200
            return UNKNOWN
        if name in _ITERATING:
            results = self.call_back(call, element(target))
            self.let_go(call)
            if name in ("filter", "sort", "map"):
                return Seq([results] if name == "map" else list(target.items), open=True)
            return element(target) if name in ("find", "findLast") else UNKNOWN
        if name in ("join", "toString"):
            return self._joined(target, call.get(0, default=",") if name == "join" else UNKNOWN)
        if name == "slice" and len(call.arguments) == 1 and type(call.get(0)) is int:
            return Seq(target.items[call.get(0) :], target.open)
        if name == "concat":
            return Seq([*target.items, *(element(a) if type(a) is Seq else a for a in call.arguments)], open=True)
        if name in ("pop", "shift", "insert", "unshift", "splice", "remove", "reverse"):
            target.open = True
        self.call_unknown(call)
        return target if name in ("copy", "subarray", "slice") else UNKNOWN

    def _joined(self, items: Value, separator: Value) -> Value:
        if STDIN in texts(element(element(items))):
            return STDIN
        if type(items) is not Seq or items.open or not items.items:
            return UNKNOWN
        return concatenated([part for item in items.items for part in (separator, item)][1:])

    def _dictionary_method(self, target: Obj, name: str, call: Call) -> Value:
        key = call.get(0)
        if name == "update":
            return self.do_assign(Lib(name), call._replace(arguments=[target, *call.arguments]))
        if name in ("keys", "values", "items"):
            return self.do_entries(Lib(name), call.given(target), name)
        if name == "copy":
            return self.do_dict(Lib(name), call.given(target))
        if name == "setdefault" and text(key) not in target.slots:
            self.store(target, key, call.get(1), call.at)
        if name in ("get", "pop", "setdefault"):
            value = self.member(target, key, call.at)
            if name == "pop":
                target.slots.pop(text(key), None)
            return value if text(key) in target.slots else either([value, *call.arguments[1:]])
        return self.call_unknown(call)

    def _text_method(self, target: Value, name: str, call: Call) -> Value:
        """Strings, paths, and whatever is unknown."""
        if target == UNKNOWN:
            self.escaped += self.methods.get(name, ())
        if name in _PATH_READS:
            return self.do_contents(Lib(name), call.given(target))
        if name in _PATH_WRITES:
            self.write(target, call.get(0) if name.startswith("write") else UNKNOWN, call.at)
        if name in ("rename", "replace") and len(call.arguments) == 1 and self.constructor == "__init__":
            self.touch("write", call.get(0), call.at)
        elif name == "open" and self.constructor == "__init__":
            return self.do_open(Lib(name), call._replace(arguments=[target, *call.arguments]))
        elif name == "joinpath":
            return joined_path([target, *call.arguments])
        elif name == "expanduser":
            return self.do_expand(Lib(name), call.given(target))
        elif name in ("with_name", "with_suffix"):
            return joined_path([parent_path(target), call.get(0) if name == "with_name" else UNKNOWN])
        elif name == "join":
            return self._joined(call.get(0), target)
        elif name == "format":
            return re.sub(r"(?<!\$)\{[\w:.!]*\}", UNKNOWN, text(target)).replace("{{", "{").replace("}}", "}")
        elif name == "split" and type(target) is str and is_known(target) and call.get(0, default=" ") == " ":
            return Seq(list(target.split()))
        elif name in _CUT and target == STDIN:
            return target
        return self.call_unknown(call)

    def added(self, one: Value, other: Value) -> Value:
        if type(one) is Seq or type(other) is Seq:
            sides = [side if type(side) is Seq else Seq([UNKNOWN]) for side in (one, other)]
            items = sides[0].items + sides[1].items
            return Seq(items[:500], sides[0].open or sides[1].open or len(items) > 500)
        is_numeric = any(type(choice) is int for choice in choices(one))
        if is_numeric or (one == UNKNOWN and type(other) is int):
            return UNKNOWN
        return concatenated([one, other])
