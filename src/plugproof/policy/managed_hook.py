"""A hook for managed settings: started without a shell, from a place that users cannot write to."""

import os
import re
import shlex
from pathlib import Path

from plugproof.errors import PlugproofError
from plugproof.host.events import EVENTS, Event
from plugproof.host.launchers import excuses_missing_script
from plugproof.host.matchers import BadMatcher, exact_names, search, selected, selects_all
from plugproof.host.tool_names import BUILT_IN, SHELL_TOOLS
from plugproof.policy.deploy import deployed, is_absolute
from plugproof.policy.settings import Table

_NODE = dict.fromkeys((".js", ".mjs", ".cjs"), ("node",))
_LAUNCHERS = {**_NODE, ".py": ("python3",), ".sh": ("bash",), ".ps1": ("pwsh", "-NoProfile", "-File")}
_WINDOWS_LAUNCHERS = {
    **_NODE,
    ".py": ("python",),
    ".ps1": ("powershell.exe", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File"),
}
_SCRIPTS = (*_LAUNCHERS, ".bash", ".ts", ".rb", ".pl", ".cmd", ".bat")
_INTERPRETER = r"(?i)(?:.*[\\/])?(?:(?:ba|da|z)?sh|python[\d.]*|py|node|ruby|perl|pwsh|powershell)(?:\.exe)?"
_USERS_PLACE = r"(?i)/(?:home|Users|tmp|var/tmp|private/tmp|var/folders)/|[a-z]:[\\/](?:Users|Temp)[\\/]"


def managed_hook(command: str, event_name: str, matcher: str, system: str) -> tuple[Table, dict[str, bytes]]:
    """The group to put under the event, and the scripts to deploy with it."""
    if event_name not in EVENTS:
        raise PlugproofError(f"{event_name} is not a hook event. The events are {', '.join(EVENTS)}")
    event = EVENTS[event_name]
    words, scripts = _place_scripts(_words(command, system), system)
    if system == "windows" and words[0] == "python3":  # a name that Python's own installer does not provide there
        words[0] = "python"
    handler: Table = {"type": "command", "command": words[0], "args": words[1:]}
    is_stop = excuses_missing_script(event, in_plugin=False)
    if (event.exit_2 == "blocks" and not is_stop) or event.name == "PermissionRequest":
        handler["onFailure"] = "block"
    group = {} if selects_all(matcher) else {"matcher": _widened(matcher, event)}
    return {**group, "hooks": [handler]}, scripts


def _words(command: str, system: str) -> list[str]:
    bare = re.sub(r"""'[^']*'|"[^"$`]*\"""", "''", command)
    if re.search(r"[|&;<>()$`*\n]|(?:^|\s)~|^\s*\w+=|%\w+%", bare):
        raise PlugproofError(
            "--hook takes a program and its arguments, since shell syntax and variables differ from one user to the "
            "next. Put the command in a script, and name the script"
        )
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = "" if system == "windows" else lexer.escape
    try:
        words = list(lexer)
    except ValueError as error:
        raise PlugproofError(f"--hook cannot be read: {error}") from error
    if not words or not words[0]:
        raise PlugproofError("--hook names no program")
    return words


def _names_a_script(words: list[str], index: int) -> bool:
    word = words[index]
    if word.startswith("-") or "://" in word:
        return False
    if index and re.fullmatch(_INTERPRETER, words[0]) and os.path.isfile(word):
        return True
    if index and not re.fullmatch(_INTERPRETER, words[index - 1]):
        return word.lower().endswith(_SCRIPTS) or word.startswith(("./", "../", ".\\", "..\\"))
    return bool(index) or word.lower().endswith(_SCRIPTS) or bool(re.search(r"[\\/]", word))


def _place_scripts(words: list[str], system: str) -> tuple[list[str], dict[str, bytes]]:
    placed, scripts = list(words), dict[str, bytes]()
    for index, word in enumerate(words):
        if not _names_a_script(words, index) or (is_absolute(system, word) and not re.match(_USERS_PLACE, word)):
            continue
        if not os.path.isfile(word):
            raise PlugproofError(
                f"{word} is no file here to deploy, and no path on {system} that is safe from users. "
                "Name a local script, or an absolute path that only an administrator can write to"
            )
        name, content = f"hooks/{Path(word).name}", Path(word).read_bytes()
        if scripts.setdefault(name, content) != content:
            raise PlugproofError(f"--hook names two different files called {Path(word).name}")
        placed[index] = deployed(system, name)
    own = scripts.get(f"hooks/{Path(words[0]).name}") if placed[0] != words[0] else None
    return [*_launcher(words[0], own, system), *placed], scripts


def _launcher(program: str, content: bytes | None, system: str) -> tuple[str, ...]:
    """What starts the program. `content` is None for one that is not deployed with the policy."""
    suffix = Path(program).suffix.lower()
    if system != "windows":
        if content is None or content.startswith(b"#!"):
            return ()
        launcher = _LAUNCHERS.get(suffix)
    elif suffix == ".exe" or (content is None and suffix not in _SCRIPTS and program not in ("bash", "sh", "npx")):
        return ()
    else:
        launcher = _WINDOWS_LAUNCHERS.get(suffix)
    if launcher is None:
        fix = "Use a .ps1, .py or .js script, or an .exe" if system == "windows" else "Give it a #! line"
        raise PlugproofError(f"{program} cannot be started on every {system} machine. {fix}")
    return launcher


def _widened(matcher: str, event: Event) -> str:
    """A matcher for one of the shell's names gets the others."""
    if not event.matches:
        raise PlugproofError(f"{event.name} ignores matchers, so leave --matcher out")
    try:
        hits = selected(matcher, event.values.split() or SHELL_TOOLS)
    except BadMatcher as error:
        raise PlugproofError(f"--matcher is not a regular expression: {error}") from error
    if event.values and not hits:
        raise PlugproofError(f"--matcher selects nothing. {event.name} has {', '.join(event.values.split())}")
    if not event.is_tool_event:
        return matcher
    names = exact_names(matcher)
    for name in names or ():
        if meant := next((tool for tool in BUILT_IN if tool != name and tool.lower() == name.lower()), None):
            raise PlugproofError(f"--matcher is case-sensitive: write {meant}, not {name}")
    named = search(matcher, SHELL_TOOLS) if names is None else names
    missing = [tool for tool in SHELL_TOOLS if hits and tool not in named]
    if names is not None:
        return "|".join([*names, *missing])
    return f"{matcher}|^({'|'.join(missing)})$" if missing else matcher
