"""Which script or inline code a command starts, seen through wrappers such as `env`, `timeout` and `uv run`."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from plugproof.analysis import adapter
from plugproof.analysis.shell import Word
from plugproof.analysis.syntax import UNKNOWN
from plugproof.host.settings import in_policy_folder
from plugproof.model.subject import Subject
from plugproof.source.tree import join

SHELLS = ("sh", "bash", "dash", "zsh", "ksh", ".", "source")

WRAPPERS_WITH_EFFECTS = ("npx", "bunx", "uv", "sudo")
# Each wrapper with those of its options that take a value.
_WRAPPERS = {
    "env": "-u -C", "exec": "-a", "command": "", "builtin": "", "nohup": "", "time": "", "setsid": "", "nice": "-n",
    "timeout": "-k -s", "gtimeout": "-k -s", "sudo": "-u -g", "stdbuf": "", "xargs": "-I -n -P -d -L",
    "npx": "-p --package",
    "bunx": "", "uv": "--with --python -p --project --directory --extra --env-file --with-requirements", "poetry": "",
}  # fmt: skip


class _Interpreter(NamedTuple):
    language: str
    inline: str  # options whose value is code
    valued: str = ""  # other options that take a value


_NODE = _Interpreter("javascript", "-e -p --eval --print", "-r --require --import --loader --env-file --cwd --config")
_INTERPRETERS = {
    **dict.fromkeys(SHELLS, _Interpreter("shell", "-c", "-o -O")),
    **dict.fromkeys(("python", "py", "pypy"), _Interpreter("python", "-c", "-W -X")),
    **dict.fromkeys(("node", "nodejs", "bun", "deno", "tsx", "ts-node"), _NODE),
    **dict.fromkeys(("pwsh", "powershell"), _Interpreter("PowerShell", "-c -Command", "-ExecutionPolicy -WindowStyle")),
    "ruby": _Interpreter("Ruby", "-e", "-r -I"),
    "perl": _Interpreter("Perl", "-e -E", "-I"),
    "php": _Interpreter("PHP", "-r"),
}


class Launch(NamedTuple):
    """`words` is the command without its wrappers. `launcher` is empty when a file is run directly."""

    words: Sequence[Word]
    launcher: str = ""
    language: str = ""
    script: Word | None = None
    code: Word | None = None
    adapter: Sequence[Word] = ()  # the words that start the lookalike adapter in front of it


def program_name(path: str) -> str:
    """`/usr/bin/python3.12` and `python.exe` are both `python`."""
    name = posixpath.basename(path).removesuffix(".exe")
    return name.rstrip("0123456789.") if name.startswith(("python", "pypy")) else name


def is_wrapper(name: str) -> bool:
    """Whether it only passes a command on."""
    return name in _WRAPPERS and name not in WRAPPERS_WITH_EFFECTS


def language_of_program(path: str) -> str:
    interpreter = _INTERPRETERS.get(program_name(path))
    return interpreter.language if interpreter else ""


def launch(words: Sequence[Word]) -> Launch:
    if prefix := adapter.prefix(words):
        return _launch(words[len(prefix) :])._replace(adapter=prefix)
    return _launch(words)


def _launch(words: Sequence[Word]) -> Launch:
    while words and (wrapped := _unwrap(words)):
        if program_name(words[0].value) == "uv" and wrapped[0].value.endswith(".py"):
            return Launch(wrapped, "uv", "python", wrapped[0])
        words = wrapped
    if not words:
        return Launch(words)
    name = program_name(words[0].value)
    if (interpreter := _INTERPRETERS.get(name)) is None or words[0].value.startswith("${CLAUDE_"):
        return Launch(words, script=words[0] if re.search(r"/|^\w:\\", words[0].value) else None)
    found = Launch(words, name, interpreter.language)
    rest = iter(words[1:])
    for word in rest:
        option = word.value
        if option in interpreter.inline.split() or _ends_in_inline_option(name, option):
            return found._replace(code=next(rest, None))
        if option in ("-", "-m", "-s"):
            break
        if option in interpreter.valued.split() or (name in SHELLS and re.fullmatch(r"-[a-z]+o", option)):
            next(rest, None)
        elif not option.startswith("-") and not (name in ("bun", "deno") and option == "run"):
            is_subcommand = name in ("bun", "deno") and re.fullmatch(r"[\w:-]+", option)
            return found if is_subcommand else found._replace(script=word)
    return found


def _ends_in_inline_option(name: str, option: str) -> bool:
    """As in `bash -lc` and `perl -pe`."""
    last = "c" if name in SHELLS else "e" if name in ("perl", "ruby") else None
    return last is not None and bool(re.fullmatch(rf"-[a-z]+{last}", option))


def _unwrap(words: Sequence[Word]) -> Sequence[Word]:
    name = program_name(words[0].value)
    if name not in _WRAPPERS:
        return ()
    index = 1
    if name in ("uv", "poetry"):
        index = next((i + 1 for i, word in enumerate(words[:4]) if word.value == "run"), len(words))
    while index < len(words):
        value = words[index].value
        if name == "command" and value in ("-v", "-V"):
            return ()
        if not (value.startswith("-") or re.match(r"\w+=", value)):
            break
        index += 2 if value in _WRAPPERS[name].split() else 1
    return words[index + name.endswith("timeout") :]


def own_path(owner: Subject, value: str, skill_folder: str | None = None) -> str | None:
    """The tree path that a value names, when it starts from the subject's own root or skill folder and is known."""
    if owner.kind == "policy":  # its folder stands for the one that it is deployed to
        inside = in_policy_folder(value)
        return None if inside is None or re.search(rf"[$*?{UNKNOWN}]", inside) else join(owner.root, inside)
    token = "${CLAUDE_PROJECT_DIR}" if owner.kind == "project" else "${CLAUDE_PLUGIN_ROOT}"
    for prefix, folder in ((token, owner.root), ("${CLAUDE_SKILL_DIR}", skill_folder)):
        if folder is not None and value.startswith(prefix):
            rest = value[len(prefix) :]
            if rest[:1] in ("", "/") and not re.search(rf"[$*?{UNKNOWN}]", rest):
                return join(folder, rest.lstrip("/"))
    return None
