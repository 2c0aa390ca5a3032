"""The actions that the tables give to library functions."""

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
    combinations,
    concatenated,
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

_INPUT = Lib("stdin")


class Library(Caller):
    @abstractmethod
    def imported(self, name: str, at: At) -> Value: ...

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

    def do_parser(self, callee: Lib, call: Call) -> Value:
        if "fromfile_prefix_chars" in call.keywords:
            self.touch("read", UNKNOWN, call.at)
        return self.call_unknown(call)

    def do_lines_of(self, callee: Lib, call: Call) -> Value:
        files = call.get(0, "files", default=None)
        if files is None:
            return STDIN
        in_place = truth(call.get(1, "inplace", default=False)) is not False
        self.touch("write" if in_place else "read", _path(files), call.at)
        return UNKNOWN

    def do_syslog(self, callee: Lib, call: Call) -> Value:
        address = call.get(0, "address", default="localhost")
        if type(address) is str and address.startswith("/"):
            return self.do_unlisted(callee, call)
        return self.do_reach(callee, call.given(address), "0")

    def do_constant(self, callee: Lib, call: Call, value: str) -> Value:
        return value

    def do_same(self, callee: Lib, call: Call) -> Value:
        return call.get(0)

    def do_text(self, callee: Lib, call: Call) -> Value:
        return each(call.get(0), lambda value: value if type(value) in (Field, Json) else text(value))

    def do_itself(self, callee: Lib, call: Call) -> Value:
        return _INPUT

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
        return _INPUT if call.get(-1, "input") == _INPUT else UNKNOWN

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
        return _INPUT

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
            is_input = source == _INPUT or (type(source) is str and source.replace(UNKNOWN, "").strip() == STDIN)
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

    def do_dump(self, callee: Lib, call: Call) -> Value:
        self.send(call.get(1, "fp"), self.do_serialise(callee, call), call.at)

    def do_print(self, callee: Lib, call: Call, stream: str = "stdout") -> Value:
        shown = [argument for argument in call.arguments if type(argument) is not Function]
        spaced = [part for argument in shown for part in (" ", argument)][1:]
        target = call.keywords.get("file") or Lib("stderr" if call.keywords.get("err") is True else stream)
        self.send(target, shown[0] if len(shown) == 1 else concatenated(spaced), call.at)

    def do_unknown(self, callee: Lib, call: Call, stream: str) -> Value:
        self.output(stream, UNKNOWN, call.at)

    def do_log(self, callee: Lib, call: Call) -> Value:
        if self.log_stream:
            self.output(self.log_stream, re.sub("%[sdr]", UNKNOWN, text(call.get(0))), call.at)

    def do_log_to_file(self, callee: Lib, call: Call) -> Value:
        self.log_stream = ""
        return UNKNOWN

    def do_configure_log(self, callee: Lib, call: Call) -> Value:
        if "filename" in call.keywords:
            self.touch("write", call.keywords["filename"], call.at)
            self.log_stream = ""
        elif call.keywords.get("stream") == Lib("stdout"):
            self.log_stream = "stdout"

    def send(self, target: Value, content: Value, at: At) -> None:
        for stream in choices(target):
            if type(stream) is Lib and stream.name in ("stdout", "stderr"):
                self.output(stream.name, content, at)
            elif type(stream) is Lib and stream.name == "handle":
                self.write(stream.held, content, at, is_open=True)

    def do_put(self, callee: Lib, call: Call) -> Value:
        self.write(callee.held, call.get(0), call.at, is_open=True)
        return UNKNOWN

    def do_exit(self, callee: Lib, call: Call, text_is_message: str = "") -> Value:
        if call.arguments or not self.has_exit_code:
            self.exit(call.get(0, default=None), call.at, bool(text_is_message))
        self.left = "exit"

    def do_open(self, callee: Lib, call: Call, mode: str = "") -> Value:
        path = _path(call.get(0, "file", "path", "filename", "name"))
        if text(path) in ("0", "/dev/stdin"):
            self.touch("read", path, call.at)
            return _INPUT
        if mode == "flags":
            mode = "r" if "O_RDONLY" in call.at.text else "w"
        modes = "".join(texts(mode or call.get(1, "mode", default="r")))
        self.touch("write" if set(modes) & {*"wax+", UNKNOWN} else "read", path, call.at)
        return Lib("handle", path)

    def do_contents(self, callee: Lib, call: Call) -> Value:
        path = _path(call.get(0))
        self.touch("read", path, call.at)
        content = STDIN if {"0", "/dev/stdin"} & {*texts(path)} else UNKNOWN
        self.call_back(call, UNKNOWN, content)
        return content

    def do_read(self, callee: Lib, call: Call, position: str) -> Value:
        self.touch(
            "read",
            _path(
                call.get(int(position), "path", "src", "filenames", "filename", "source", "dotenv_path", default=".")
            ),
            call.at,
        )
        return UNKNOWN

    def do_write(self, callee: Lib, call: Call, position: str, content: str = "-1") -> Value:
        path = _path(call.get(int(position), "path", "dst", "filename", "name"))
        if path != ":memory:":
            self.write(path, call.get(int(content)), call.at)
        return UNKNOWN

    def do_extract(self, callee: Lib, call: Call, position: str) -> Value:
        self.touch("write", call.get(int(position), "path", default="."), call.at)
        return UNKNOWN

    def do_temporary(self, callee: Lib, call: Call) -> Value:
        path = joined_path([call.keywords.get("dir") or "${TMPDIR}", UNKNOWN])
        self.touch("write", path, call.at)
        if callee.name.endswith("File"):
            return Lib("handle", path)
        return Seq([Lib("handle", path), path]) if callee.name.endswith("mkstemp") else path

    def do_search(self, callee: Lib, call: Call) -> Value:
        folder = call.get(len(call.arguments) - 1)
        self.search_path[:0] = texts(element(folder) if type(folder) is Seq else folder)

    def do_import(self, callee: Lib, call: Call) -> Value:
        return either([self.imported(name, call.at) for name in texts(call.get(0))])

    def do_locate(self, callee: Lib, call: Call) -> Value:
        name = text(call.get(0))
        return joined_path([parent_path(self.module.path), name]) if name.startswith(".") else name

    def do_import_file(self, callee: Lib, call: Call) -> Value:
        paths = texts(call.get(0 if callee.name.startswith("runpy") else 1, "location"))
        return either([self.load(path, call.at) for path in self.own(paths) or paths])

    def own(self, paths: list[str]) -> list[str]:
        return [path for path in paths if self.follower.is_file(path)]

    def do_reach(self, callee: Lib, call: Call, position: str) -> Value:
        for target in choices(call.get(int(position), "url", "host", "mailhost")):
            if type(target) is Obj or type(target) is int:
                target = call.get(-1, "hostname", "host", "url", default=call.get(1))
            elif type(target) is Seq:
                target = target.items[0] if target.items else UNKNOWN
            for address in texts(target.held if type(target) is Lib else target):
                is_relative = address.startswith("/") and callee.held != UNKNOWN  # to a client's base address
                self.follower.reach(UNKNOWN if is_relative else address, call.at)
        return UNKNOWN

    def do_shell(self, callee: Lib, call: Call, output: str = "") -> Value:
        for command in texts(call.get(0, "cmd", "command")):
            self.follower.run_shell(command, call.at, self.child_flow(output == "inherit" or _inherits(call)))
        return UNKNOWN

    def do_run(self, callee: Lib, call: Call, style: str = "") -> Value:
        captures = "stdout" in call.keywords or call.keywords.get("capture_output", False) is not False
        flow = self.child_flow(not captures if style == "python" else style in ("fork", "replace") or _inherits(call))
        uses_shell = truth(call.get(-1, "shell", default=False)) is not False
        for program in choices(call.get(0, "args")):
            for rest in choices(call.get(1, default=None)):
                for argv in combinations(_words(program, rest, call, style)):
                    if uses_shell:
                        self.follower.run_shell(" ".join(argv), call.at, flow)
                    else:
                        self.follower.run(list(argv), call.at, flow)
        return UNKNOWN


def _words(program: Value, rest: Value, call: Call, style: str) -> list[Value]:
    if style == "spread":
        return list(call.arguments) or [UNKNOWN]
    first = [*program.items, *[UNKNOWN] * program.open] if type(program) is Seq else [program]
    if type(rest) is Seq:
        first += [*rest.items[style == "replace" :], *[UNKNOWN] * rest.open]
    elif rest is not None and type(rest) not in (Obj, Function):
        first.append(UNKNOWN)
    return ["node"] * (style == "fork") + (first or [UNKNOWN])


def _defined(data: Value) -> Value:
    """`undefined` is left out of JSON, and is not told from `null` here."""
    return {key: _defined(item) for key, item in data.items() if item is not None} if type(data) is dict else data


def _inherits(call: Call) -> bool:
    stdio = call.get(-1, "stdio")
    return bool((stdio.items[1:2] if type(stdio) is Seq else [stdio]) == ["inherit"])


def _path(value: Value) -> Value:
    """The path of an open file, any path of a list, or the value itself."""
    return each(value, lambda one: one.held if type(one) is Lib else element(one) if type(one) is Seq else one)
