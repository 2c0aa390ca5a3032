"""What a hook's command line runs."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from plugproof.analysis.launch import Launch, launch, own_path
from plugproof.analysis.shell import Command, Script, Word, literal_word, parse_shell
from plugproof.model.hook import Hook
from plugproof.source.tree import DEPENDENCY_FOLDERS

SCRIPT_SUFFIXES = (".sh", ".bash", ".py", ".js", ".cjs", ".mjs", ".ts", ".mts", ".rb", ".pl", ".ps1")
_TESTS = ("[", "[[", "test")


class Started(NamedTuple):
    """A file that a hook's command line starts. `path` is in the tree, or None when it is not the subject's own."""

    word: Word
    value: str
    path: str | None
    command: Command
    launch: Launch
    tested: bool  # the command line looks for it first

    @property
    def is_direct(self) -> bool:
        return self.word is self.launch.script and not self.launch.launcher


@lru_cache(maxsize=256)
def command_line(hook: Hook) -> Script:
    """Empty for PowerShell, and for handlers that are no command."""
    if hook.is_posix_shell:
        return parse_shell(hook.command.snippet)
    script = Script([], [], [], [], [], [])
    if hook.is_exec_form:
        words = tuple(literal_word(value.snippet) for value in (hook.command, *hook.handler["args"].elements()))
        script.commands.append(Command(words, words[0].at))
    return script


@lru_cache(maxsize=256)
def started_files(hook: Hook) -> list[Started]:
    """Scripts that are run, and scripts of the subject's own that are handed to another program."""
    commands = list(_with_inner(command_line(hook).commands))
    tested = {value for command in commands if command.program in _TESTS for value in command.arguments}
    found = []
    for command in commands:
        started = launch(command.words)
        for word in started.words if command.program not in (*_TESTS, "echo", "printf") else ():
            value = word.value
            if command.directory and not value.startswith(("/", "$")):
                value = f"{command.directory}/{value}"
            path = hook_path(hook, value)
            handed = path is not None and (value.endswith(SCRIPT_SUFFIXES) or command.program == "cat")
            if word is started.script or handed:
                found.append(Started(word, value, path, command, started, word.value in tested))
    return found


def _with_inner(commands: list[Command], depth: int = 0) -> Iterator[Command]:
    for command in commands:
        yield command
        started = launch(command.words)
        if started.adapter:
            yield command._replace(words=tuple(started.adapter))
        if started.code and started.language == "shell" and depth < 3:
            yield from _with_inner(parse_shell(started.code.snippet).commands, depth + 1)


def hook_path(hook: Hook, value: str) -> str | None:
    """Outside a plugin, the root token in a skill's own hooks is that skill's folder."""
    if hook.origin == "frontmatter" and hook.owner.kind != "plugin" and "${CLAUDE_PLUGIN_ROOT}" in value:
        folder = hook.handler.file.path.rpartition("/")[0]
        return own_path(hook.owner, value.replace("PLUGIN_ROOT", "SKILL_DIR"), folder)
    return own_path(hook.owner, value)


def is_installed_later(path: str) -> bool:
    return not DEPENDENCY_FOLDERS.isdisjoint(path.split("/"))
