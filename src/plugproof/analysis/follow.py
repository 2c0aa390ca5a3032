"""Follow a command into the subject's own scripts, whatever their language, and collect what they do."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from plugproof.analysis import adapter
from plugproof.analysis.behaviour import Behaviour, Code, Effect, Exit, Flow, Gap, Output
from plugproof.analysis.launch import (
    SHELLS,
    WRAPPERS_WITH_EFFECTS,
    Launch,
    language_of_program,
    launch,
    own_path,
    program_name,
)
from plugproof.analysis.programs import effects_of, host_of, runs_hidden_commands
from plugproof.analysis.shell import Command, Word
from plugproof.analysis.shell.effects import in_directory, read_shell
from plugproof.analysis.syntax import UNKNOWN, At, Source, is_known
from plugproof.host.settings import POLICY_FOLDERS
from plugproof.model.subject import Subject
from plugproof.source import limits
from plugproof.source.text import File, Snippet
from plugproof.source.tree import is_under, join

if TYPE_CHECKING:
    from tree_sitter import Node

LANGUAGES = {
    **dict.fromkeys((".sh", ".bash", ".zsh"), "shell"),
    ".py": "python",
    **dict.fromkeys((".js", ".cjs", ".mjs", ".ts", ".mts", ".cts", ".tsx", ".jsx"), "javascript"),
    ".rb": "Ruby",
    ".pl": "Perl",
    ".ps1": "PowerShell",
    ".php": "PHP",
    ".bat": "batch",
    ".exe": "a binary",
}
_TOO_MUCH = "there is too much code to follow"
THOROUGH, QUICK = 250_000, 25_000  # steps, for a footprint and for a check; about a second and a tenth of one


class Following:
    """A `behaviour.Follower`. Relative paths, and the skill token, start from `skill_folder` when there is one."""

    def __init__(self, owner: Subject, skill_folder: str | None = None, steps: int = THOROUGH) -> None:
        self.steps_left = steps
        self.owner = owner
        self.skill_folder = skill_folder
        self.behaviour = Behaviour()
        self.reads_files = True  # off to learn what a command line does by itself
        self.read_by_sh: list[tuple[Source, Node]] = []
        self.read_by_bash: list[tuple[Source, Node]] = []
        self._started: set[tuple[object, ...]] = set()

    def tree_path(self, value: str) -> str | None:
        owner, folder = self.owner, self.skill_folder
        if owner.kind != "plugin" and folder is not None:
            value = value.replace("${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_SKILL_DIR}")
        if value and is_known(value) and not value.startswith("/") and owner.kind != "policy":
            bases = [base for base in (folder, owner.root if owner.kind == "project" else None) if base is not None]
            return next((join(base, value) for base in bases if owner.tree.is_file(join(base, value))), None)
        return own_path(owner, value, folder)

    def value_of(self, path: str) -> str:
        if self.owner.kind == "policy":
            return f"{POLICY_FOLDERS['linux']}/{self.owner.relative(path)}"
        token = "CLAUDE_PROJECT_DIR" if self.owner.kind == "project" else "CLAUDE_PLUGIN_ROOT"
        if self.owner.kind == "skill":
            token = "CLAUDE_SKILL_DIR"
        return f"${{{token}}}/{self.owner.relative(path)}"

    def is_file(self, path: str) -> bool:
        own = self.tree_path(path)
        return own is not None and is_under(own, self.owner.root) and self.owner.tree.is_file(own)

    def load(self, path: str, at: At) -> Snippet | None:
        own, tree = self.tree_path(path), self.owner.tree
        if not self.reads_files:
            return None
        if self.steps_left < 0:
            self.behaviour.gaps.append(Gap(_TOO_MUCH, at))
            return None
        if own is not None and not is_under(own, self.owner.root):
            self.behaviour.outside.append(Effect("read", path, at))
            reason = f"{path} is outside the {self.owner.kind}"
        elif own is None:
            reason = (
                "a script whose path is computed" if UNKNOWN in path else f"{path} is not the {self.owner.kind}'s own"
            )
        elif not tree.is_file(own):
            reason = f"{self.owner.relative(own)} is not shipped"
        elif tree.size(own) > limits.SCRIPT_BYTES:
            reason = f"{self.owner.relative(own)} is larger than {limits.SCRIPT_BYTES // 1000} KB"
        elif tree.is_binary(own):
            reason = f"{self.owner.relative(own)} is a binary"
        elif file := self.behaviour.files.get(own) or tree.read(own):
            return self.behaviour.files.setdefault(own, file).snippet()
        else:
            reason = f"{self.owner.relative(own)} could not be read"
        self.behaviour.gaps.append(Gap(reason, at))
        return None

    def reach(self, address: str, at: At) -> None:
        self.behaviour.effects.append(Effect("network", host_of(address), at))

    def run(self, argv: list[str], at: At, flow: Flow) -> None:
        words = tuple(Word((value,), at) for value in argv or [UNKNOWN])
        self.start(words, Command(words, at), flow, False)

    def run_shell(self, command: str, at: At, flow: Flow) -> None:
        self.read("shell", Code(Word((command,), at).snippet, stdin_is_payload=False), flow, at)

    def run_file(self, path: str) -> None:
        """Follow one of the subject's scripts that nothing is known to start."""
        self.run([self.value_of(path)], At(Source(File(path).snippet()), 0, 0), Flow())

    def start(self, words: Sequence[Word], command: Command, flow: Flow, has_payload: bool) -> None:
        programs = [value for value in words[0].values if value]
        if len(programs) > 1:  # such as ${PYTHON:-python3}; the first own script settles it
            own = [value for value in programs if self.is_file(value)]
            for value in (
                own[:1] or [value for value in programs if not re.fullmatch(r"\$\{\w+\}", value)] or programs[:1]
            ):
                parts = [value] if "/" in value else value.split()
                self.start([*(words[0]._replace(values=(p,)) for p in parts), *words[1:]], command, flow, has_payload)
            return
        started = launch(words)
        if started.adapter:
            self._adapted(words, started.adapter, command, flow)
            return
        if len(started.words[0].values) > 1 and started.words[0] is not words[0]:
            self.start(started.words, command, flow, has_payload)
            return
        if started.words is not words and program_name(words[0].value) in WRAPPERS_WITH_EFFECTS:
            self._grade(words, command, flow)
            if not (started.script or started.code):
                return
        if started.code:
            code = Code(started.code.snippet, stdin_is_payload=has_payload)
            self.read(started.language, code, flow, command.at, started.launcher)
        elif started.script and (started.launcher or not re.match(r"/(?:usr|s?bin|opt)/", started.script.value)):
            self._script(started, started.script, command, flow, has_payload)
        elif started.launcher and command.stdin and not {"-m", "-c"} & set(command.arguments):
            self.read(started.language, Code(command.stdin.snippet, stdin_is_payload=False), flow, command.at)
        else:
            self._grade(started.words, command, flow)
            if started.launcher and (command.piped_from or "-m" in command.arguments) and not _is_tool_module(command):
                self.behaviour.gaps.append(Gap(f"{started.launcher} runs code from elsewhere", command.at))

    def _adapted(self, words: Sequence[Word], prefix: Sequence[Word], command: Command, flow: Flow) -> None:
        """Only the adapter as it was written is taken on trust. Another file of that name is read as any script."""
        path = self.tree_path(prefix[2].value)
        file = self.owner.tree.read(path) if path and self.is_file(prefix[2].value) else None
        if file is None or file.text != adapter.source():
            self.start(prefix, command, flow, True)
        with adapter.adapting(self.behaviour, [word.value for word in prefix[3:]]):
            self.start(words[len(prefix) :], command, flow._replace(ends_hook=True), True)

    def _script(self, started: Launch, script: Word, command: Command, flow: Flow, has_payload: bool) -> None:
        values = [in_directory(command, value) for value in script.values]
        value = next(filter(self.is_file, [*values, *(value + ".js" for value in values)]), values[0])
        if (snippet := self.load(value, command.at)) is None:
            self._grade(started.words, command, flow, followed_before=True)
            return
        launcher, language = started.launcher, started.language
        if not launcher:
            shebang = re.match(r"#! *(\S+)((?: +\S+)*)", snippet.text)
            names = [shebang[1], *shebang[2].split()] if shebang else []
            launcher = next(filter(language_of_program, names), "")
            suffix = posixpath.splitext(snippet.file.path)[1]
            language = language_of_program(launcher) or LANGUAGES.get(suffix, names[-1] if names else "shell")
            launcher = program_name(launcher) or ("sh" if not shebang and suffix in ("", ".sh") else "")
        position = next(index for index, word in enumerate(started.words) if word is script)
        arguments = tuple(word.value for word in started.words[position + 1 :])
        self.read(
            language,
            Code(snippet, self.value_of(snippet.file.path), arguments, has_payload),
            flow,
            command.at,
            launcher,
        )

    def read(self, language: str, code: Code, flow: Flow, at: At, launcher: str = "") -> None:
        key = (code.path or code.snippet.text, code.arguments, flow.stdout, flow.ends_hook)
        if key in self._started:
            return
        self._started.add(key)
        self.steps_left -= 100
        if self.steps_left < 0:
            self.behaviour.gaps.append(Gap(_TOO_MUCH, at))
            return
        try:
            self._read(language, code, flow, at, launcher)
        except RecursionError:
            self.behaviour.gaps.append(Gap("scripts start each other too deeply", at))

    def _read(self, language: str, code: Code, flow: Flow, at: At, launcher: str) -> None:
        if language == "shell":
            script = read_shell(code, self, flow)
            self.read_by_sh += script.sources if launcher in ("sh", "dash") else []
            self.read_by_bash += script.sources if launcher == "bash" else []
        elif language in ("python", "javascript"):
            from plugproof.analysis.code import read_javascript, read_python

            (read_python if language == "python" else read_javascript)(code, self, flow)
        else:
            self.behaviour.effects.append(Effect("run", code.path or launcher, at))
            self.behaviour.gaps.append(Gap(f"{posixpath.basename(code.path) or 'inline code'} is in {language}", at))

    def _grade(self, words: Sequence[Word], command: Command, flow: Flow, followed_before: bool = False) -> None:
        """Record a program that is not followed."""
        behaviour, at, argv = self.behaviour, command.at, [word.value for word in words]
        if not followed_before and not is_known(posixpath.basename(argv[0])):
            behaviour.gaps.append(Gap("a command that is computed at run time", at))
        elif not followed_before and runs_hidden_commands(argv):
            behaviour.gaps.append(Gap(f"what {program_name(argv[0])} does with these arguments", at))
        effects = dict.fromkeys(effects_of(argv))
        for index, word in enumerate(words[1:], 1):  # other hosts that a variable may hold
            for value in word.values[1:]:
                effects |= dict.fromkeys(
                    e for e in effects_of([*argv[:index], value, *argv[index + 1 :]]) if e[0] != "run"
                )
        if command.piped_from or command.stdin:  # then that name is the pipe, and not the script's own input
            effects.pop(("read", "/dev/stdin"), None)
        for kind, detail in effects:
            behaviour.effects.append(
                Effect(kind, in_directory(command, detail) if kind in ("read", "write") else detail, at)
            )
        if not any(kind == "run" for kind, _ in effects):
            behaviour.filters.add(program_name(argv[0]))
        is_quiet = (effects and all(kind == "write" for kind, _ in effects)) or "-q" in argv
        if not is_quiet and (flow.stdout == "stdout" or flow.stdout == "stderr"):
            behaviour.outputs.append(Output(flow.stdout, UNKNOWN, None, at, flow.branches))
        if flow.ends_hook and any(kind == "run" for kind, _ in effects):
            behaviour.exits.append(Exit(None, at, flow.branches))


def _is_tool_module(command: Command) -> bool:
    """`python -m` with a module that is as well known as a program."""
    return command.program not in SHELLS and bool({"pip", "json.tool", "venv", "py_compile"} & set(command.arguments))
