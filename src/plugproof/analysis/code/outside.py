"""The library actions that reach outside the script: output, files, imports, hosts and programs."""

from __future__ import annotations

import re
from abc import abstractmethod

from plugproof.analysis.code.library import INPUT, Library
from plugproof.analysis.code.machine import Call
from plugproof.analysis.code.values import (
    Function,
    Lib,
    Obj,
    Seq,
    Value,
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


class Outside(Library):
    @abstractmethod
    def imported(self, name: str, at: At) -> Value: ...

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
            return INPUT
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


def _inherits(call: Call) -> bool:
    stdio = call.get(-1, "stdio")
    return bool((stdio.items[1:2] if type(stdio) is Seq else [stdio]) == ["inherit"])


def _path(value: Value) -> Value:
    """The path of an open file, any path of a list, or the value itself."""
    return each(value, lambda one: one.held if type(one) is Lib else element(one) if type(one) is Seq else one)
