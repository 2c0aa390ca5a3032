"""Programs that hooks and servers need and the machine lacks. Nothing is started to find out."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from plugproof.analysis.hooks import behaviour_of, command_line, started_files
from plugproof.analysis.knowledge.launchers import SHELLS, language_of_program, program_name
from plugproof.analysis.values import texts, values_in
from plugproof.doctor.finding import Finding
from plugproof.doctor.inventory import Inventory
from plugproof.doctor.switches import runs
from plugproof.model.hook import Hook
from plugproof.policy.explain import plugin_servers

_RUNNERS = ("npx", "bunx", "uv", "uvx", "poetry", "jq")
_LOOKUPS = ("command", "which", "type", "hash", "[", "[[", "test")
_IN_ROOT = {
    "linux": ("bin", "usr/bin", "usr/local/bin", "snap/bin", "home/linuxbrew/.linuxbrew/bin"),
    "macos": ("bin", "usr/bin", "usr/local/bin", "opt/homebrew/bin"),
    "windows": ("Windows", "Windows/System32", "Windows/System32/WindowsPowerShell/*", "Program Files/*", "Python*"),
}
_IN_HOME = (
    *("bin", ".*/bin", ".*/shims", ".nvm/versions/node/*/bin", ".local/share/mise/shims"),
    *("AppData/Local/Programs/Python/*", "AppData/Roaming/npm", "scoop/shims"),
)


def missing_programs(found: Inventory) -> Iterator[Finding]:
    folders = _search_path(found)
    where = "on PATH" if found.machine.is_running else "in the usual folders"
    for program, user, path, fact in dict.fromkeys(_needs(found)):
        name = re.split(r"[\\/]", program)[-1]
        if re.fullmatch(r"[\w.+-]+", name) and not _has(found, folders, program):
            message = f"{user} needs {name}, which is not {where if name == program else 'at the path given'}"
            yield Finding("program-missing", "warning", message, f"install {name}", path, fact)
    if found.machine.system == "windows" and not _has_git_bash(found, folders):
        for user, path in dict.fromkeys((user, path) for user, path, hook in _hooks(found) if hook.is_posix_shell):
            message = f"Git for Windows was not found, so {user} goes to PowerShell, where Bash syntax fails"
            fix = "install Git for Windows, or set CLAUDE_CODE_GIT_BASH_PATH to its bash.exe"
            yield Finding("git-for-windows-missing", "warning", message, fix, path, "windows-shell-fallback")


def _hooks(found: Inventory) -> Iterator[tuple[str, str, Hook]]:
    for copy in found.active:
        if found.first_named(copy) is copy and runs(found, copy.candidate, "hook").runs is not False:
            for hook in copy.plugin.hooks:
                yield f"a hook of {copy.id}", copy.plugin.tree.show(hook.handler.file.path), hook
    for source, candidate, hooks in found.settings_hooks():
        if runs(found, candidate, "hook").runs is not False:
            yield from ((f"a hook in {source.scope} settings", source.path, hook) for hook in hooks)


def _needs(found: Inventory) -> Iterator[tuple[str, str, str, str]]:
    for user, path, hook in _hooks(found):
        from_git = found.machine.system == "windows" and hook.is_posix_shell
        for program in _interpreters(hook):
            if not (from_git and (program_name(program) in (*SHELLS, "perl") or program.startswith("/"))):
                yield program, user, path, "hook-exit-codes"
    for copy in found.active:
        for server in plugin_servers(copy.plugin):
            if server.command and runs(found, copy.candidate._replace(server=server), "mcp").runs is not False:
                yield server.command[0], f"the MCP server {server.name}", copy.path, "mcp-server-start"


def _interpreters(hook: Hook) -> Iterator[str]:
    """Not those that the command line looks for first, or has an alternative to."""
    commands = command_line(hook)
    tested = {word for command in commands if command.program in _LOOKUPS for word in command.arguments}
    certain = {command.at.span for command in commands if not command.has_fallback and not command.when.branches}
    spawns = [spawn for spawn in behaviour_of(hook).spawns if spawn.at.span in certain]
    programs = [text.shown for spawn in spawns for text in texts(values_in(spawn.argv.items[0]))]
    for started in started_files(hook):
        if started.is_direct and started.path and not started.command.has_fallback:
            head = (hook.owner.tree.read_bytes(started.path, 200) or b"").decode(errors="replace")
            if line := re.match(r"#! *(?:\S*/env +(?:-S +)?)?(\S+)", head):
                programs.append(line[1])
    for program in programs:
        if program not in (*tested, ".", "source") and (language_of_program(program) or program in _RUNNERS):
            yield program


def _search_path(found: Inventory) -> list[Path]:
    machine = found.machine
    given = found.variable("PATH")
    if machine.is_running:
        return [Path(folder) for folder in (*given.split(os.pathsep), *os.get_exec_path()) if folder]
    return [
        *(folder for pattern in _IN_ROOT[machine.system] for folder in machine.root.glob(pattern)),
        *(folder for pattern in _IN_HOME for folder in machine.home.glob(pattern)),
    ]


def _has(found: Inventory, folders: list[Path], program: str) -> bool:
    """True also where a variable or the working folder decides."""
    is_absolute = bool(re.match(r"/|[A-Za-z]:[\\/]", program))
    if "$" in program or (not is_absolute and re.search(r"[\\/]", program)):
        return True
    places = [found.machine.locate(program)] if is_absolute else [folder / program for folder in folders]
    endings = ("", ".exe", ".cmd", ".bat") if found.machine.system == "windows" else ("",)
    exists = os.path.isfile if found.machine.is_running else os.path.lexists  # a link there may start from its root
    return any(exists(f"{place}{ending}") for place in places for ending in endings)


def _has_git_bash(found: Inventory, folders: list[Path]) -> bool:
    machine = found.machine
    homes = [machine.root / "Program Files/Git", machine.root / "Program Files (x86)/Git"]
    homes += [machine.home / "AppData/Local/Programs/Git", machine.home / "scoop/apps/git/current"]
    homes += [folder.parent for folder in folders if os.path.isfile(folder / "git.exe")]
    given = machine.locate(found.variable("CLAUDE_CODE_GIT_BASH_PATH"))
    named = [given] if given.stem.lower() in ("bash", "sh") else []
    return any(map(os.path.isfile, [*named, *(home / "bin/bash.exe" for home in homes)]))
