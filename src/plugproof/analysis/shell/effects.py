"""Turn the commands of a shell script into behaviour."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import Protocol

from plugproof.analysis.behaviour import (
    Code,
    Comparison,
    Effect,
    Exit,
    FieldRead,
    Flow,
    Follower,
    Gap,
    Output,
    Variable,
    Written,
)
from plugproof.analysis.filters import FILTERS, reads_folder_by_default
from plugproof.analysis.shell.reader import parse_shell
from plugproof.analysis.shell.script import Command, Script, Word
from plugproof.analysis.shell.streams import as_object, input_of, payload_paths, printed_by
from plugproof.analysis.syntax import STDIN, UNKNOWN, is_known
from plugproof.source.text import Snippet

TESTS = ("[", "[[", "test", "((")
_QUIET_BUILTINS = frozenset(
    """: true false set unset shift export local read cd pushd popd return break continue trap wait sleep shopt umask
    getopts mapfile readarray disown let hash alias ulimit . source""".split()  # noqa: SIM905
)


class ShellFollower(Follower, Protocol):
    def start(self, words: Sequence[Word], command: Command, flow: Flow, has_payload: bool) -> None:
        """Like `run`, with all that the shell knows about the command."""


def read_shell(code: Code, follower: ShellFollower, flow: Flow) -> Script:
    def include(command: Command) -> Snippet | None:
        values = [in_directory(command, value) for value in command.words[-1 if len(command.words) < 2 else 1].values]
        return follower.load(next(filter(follower.is_file, values), values[0]), command.at)

    variables = {"0": code.path, "BASH_SOURCE": code.path} if code.path else {}
    script = parse_shell(code.snippet, variables, include, code.arguments or None)
    follower.steps_left -= 20 * len(script.commands)
    record(script, follower, flow, code.stdin_is_payload)
    return script


def in_directory(command: Command, path: str) -> str:
    is_relative = not path.startswith(("/", "$", UNKNOWN))
    return f"{command.directory}/{path}" if command.directory and is_relative else path


def record(script: Script, follower: ShellFollower, flow: Flow, has_payload: bool) -> None:
    behaviour = follower.behaviour
    behaviour.gaps += [Gap(reason, at) for at, reason in script.gaps]
    assigned = {assignment.name for assignment in script.assignments if not assignment.word.uses}
    for use in script.uses:
        if not use.assigned and use.name not in assigned and use.name.isupper():
            behaviour.variables.append(Variable(use.name, use.at, bool(re.search(r"[-=](?!\"*\})", use.at.text))))
    for subject, patterns in script.cases if has_payload else ():
        _compare(follower, subject, [pattern.value for pattern in patterns])
    for command in script.commands:
        is_last = command is script.commands[-1] or command.program == "exec"
        stdout = flow.stdout if command.stdout == "stdout" else command.stdout
        here = Flow(flow.branches + command.branches, stdout, flow.ends_hook and not command.in_subshell)
        _redirections(command, follower)
        if _runs_on(command):
            behaviour.gaps.append(Gap("the lines after this pipeline were not understood", command.at))
        if command.words:
            _command(command, follower, here, is_last, has_payload)


def _runs_on(command: Command) -> bool:
    """After some pipelines, the grammar takes the following lines for more arguments, and reports no error."""
    at = command.at
    own = [word.at for word in command.words if word.at.source is at.source and at.start <= word.at.start < at.end]
    between = (at.source.data[one.end : other.start] for one, other in pairwise(own))
    return any(re.match(rb"[ \t]*(?:#.*|\r)?\n", text) for text in between)


def _redirections(command: Command, follower: Follower) -> None:
    for redirect in command.redirects:
        at = redirect.target.at
        for value in redirect.target.values:
            path = in_directory(command, value)
            if socket := re.match(r"/dev/(?:tcp|udp)/([^/]+)", path):
                follower.reach(socket[1], at)
            elif path.startswith("/dev/"):
                is_own = {"/dev/stdin": not command.piped_from, "/dev/stdout": command.stdout == "stdout"}.get(
                    path, True
                )
                follower.behaviour.effects += [
                    Effect("read" if redirect.operator == "<" else "write", path, at)
                ] * is_own
            elif redirect.writes_file:
                follower.behaviour.effects.append(Effect("write", path, at))
            elif redirect.operator == "<":
                follower.behaviour.effects.append(Effect("read", path, at))
    if command.stdout == "file" and command.output_file:
        follower.behaviour.written.append(Written(command.output_file, printed_by(command), command.at))


def _command(command: Command, follower: ShellFollower, flow: Flow, is_last: bool, has_payload: bool) -> None:
    behaviour, program, at = follower.behaviour, command.program, command.at
    if program == "exit":
        codes = command.words[1].values if command.arguments else (UNKNOWN,)
        for code in codes if flow.ends_hook else ():
            behaviour.exits.append(Exit(int(code) if re.fullmatch("[0-9]{1,3}", code) else None, at, flow.branches))
    elif program in TESTS:
        _test(command, follower, has_payload)
    elif program == "eval":
        behaviour.gaps.append(Gap("eval runs code that is put together at run time", at))
    elif program == "trap" and len(command.words) > 2 and " " in command.arguments[0]:
        follower.run_shell(command.arguments[0], at, Flow(flow.branches, "captured", False))
    elif program in ("echo", "printf", "cat", "jq"):
        if flow.stdout == "stdout" or flow.stdout == "stderr":
            text = printed_by(command)
            behaviour.outputs.append(Output(flow.stdout, text, as_object(text), at, flow.branches))
        if program == "jq" and has_payload:
            behaviour.fields += [FieldRead(keys, at) for keys in payload_paths(command)]
        follower.start(command.words, command, Flow(flow.branches, "captured", False), False)
    elif program == "set" and not command.arguments:
        behaviour.variables.append(Variable("*", at, False))
    elif program not in _QUIET_BUILTINS:
        _wrapper_files(command, follower)
        ends_hook = flow.ends_hook and is_last and not command.has_fallback
        payload = has_payload and input_of(command).strip() == STDIN
        follower.start(_with_input(command), command, flow._replace(ends_hook=ends_hook), payload)


def _wrapper_files(command: Command, follower: Follower) -> None:
    """The files that `time` and `xargs` open themselves."""
    if command.program not in ("time", "xargs"):
        return
    own = [*takewhile(lambda word: word.startswith("-"), command.arguments)]
    words = [part for word in command.arguments[: len(own) + 1] for part in word.split("=", 1)]
    for option, path in pairwise(words):
        if command.program == "time" and option in ("-o", "--output"):
            follower.behaviour.effects.append(Effect("write", in_directory(command, path), command.at))
        elif command.program == "xargs" and option in ("-a", "--arg-file"):
            follower.behaviour.effects.append(Effect("read", in_directory(command, path), command.at))


def _with_input(command: Command) -> Sequence[Word]:
    """Its words, and the operand that its input stands for."""
    arguments = command.arguments
    if command.program == "xargs" and not any(word.startswith(("-I", "-i")) for word in arguments[:2]):
        wrapped = next((word for word in arguments if not word.startswith("-") and not word.isdecimal()), "")
        return (*command.words, Word((UNKNOWN,), command.at)) if wrapped in FILTERS else command.words
    is_fed = command.piped_from or any(redirect.operator in ("<", "<<") for redirect in command.redirects)
    if is_fed and "." not in arguments and reads_folder_by_default(command.program, arguments):
        return (*command.words, Word(("-",), command.at))
    return command.words


def _test(command: Command, follower: Follower, has_payload: bool) -> None:
    words = command.words
    for index, word in enumerate(words[1:-1], 1):
        if word.value in ("-f", "-d", "-e", "-s", "-r", "-x", "-w", "-L"):
            follower.behaviour.effects.append(Effect("read", in_directory(command, words[index + 1].value), command.at))
        elif word.value in ("=", "==", "!=", "=~") and has_payload:
            left, right = words[index - 1], words[index + 1]
            _compare(follower, left, re.findall(r"[\w*]+", right.text) if word.value == "=~" else [right.value])
            _compare(follower, right, [left.value])


def _compare(follower: Follower, subject: Word, literals: list[str]) -> None:
    if field := re.fullmatch(r"\$\{<stdin>\.([\w.]+)\}", subject.value):
        known = tuple(filter(is_known, literals))
        follower.behaviour.comparisons.append(Comparison(tuple(field[1].split(".")), known, subject.at))
