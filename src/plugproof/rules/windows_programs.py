"""Programs that do not start on Windows."""

import re
from collections.abc import Iterator

from plugproof.analysis.knowledge.launchers import SHELLS
from plugproof.host.windows import NOT_IN_GIT_BASH, SHIMS
from plugproof.model.server import McpServer
from plugproof.model.subject import Subject
from plugproof.rules._code import Code, code_of, host_code
from plugproof.rules._declared import declares
from plugproof.rules._windows import is_seen_to, mentions, once_each
from plugproof.rules.base import Finding, rule, warning

_QUOTED_SHIM = rf"""[(\[]\s*["'](?:{"|".join(SHIMS)})(?:\.cmd)?["']"""


def _may_spawn_shim(language: str, text: str) -> object:
    return ("subprocess" in text or "child_process" in text) and re.search(_QUOTED_SHIM, text)


@rule(fact="windows-batch-files")
def windows_needs_shell(subject: Subject) -> Iterator[Finding]:
    """Python or JavaScript starts npm, one of its shims or a script without a shell, which Windows cannot do.

    Bad:  spawn("npm", ["install"])
    Good: exec("npm install")
    """
    return once_each(subject, (one for code in code_of(subject, _may_spawn_shim) for one in _without_shell(code)))


def _without_shell(code: Code) -> Iterator[tuple[object, Finding]]:
    for _, program, at, when in code.behaviour.traits("no-shell"):
        name = program.rpartition("/")[2]
        if re.match(r"(?:\w+\.)?spawn\(", at.text):  # its failure is an event, which no catch sees
            when = when._replace(may_fail=mentions(at, r"""\.(?:on|once)\(["']error""") and when.may_fail)
        is_node = not at.path.endswith(".py") and not re.match(r"subprocess|asyncio", at.text)
        help = "start it through a shell there" if is_node else f'start shutil.which("{name}")'
        if is_node and name.removesuffix(".cmd") in SHIMS and name.endswith(".cmd") and not when.may_fail:
            message = f"on Windows Node.js refuses {name} without a shell, so the call fails with EINVAL"
        elif is_seen_to(when):
            continue
        elif program in SHIMS or (name in SHIMS and "/node_modules/.bin/" in f"/{program}"):
            message = f"on Windows {name} is a .cmd file, which only a shell finds, so it does not start"
        elif name.endswith((".sh", ".py", ".js", ".mjs", ".cjs")):
            message, help = f"Windows does not read a #! line, so {name} does not start", "name its interpreter"
        elif program in ("/bin/sh", "/bin/bash", "/usr/bin/env"):
            message, help = f"Windows has no {program}, so it does not start", "name the program without a folder"
        else:
            continue
        yield at.path, warning(at.span, message, help=help)


@rule(fact="windows-batch-files", also=["windows-git-bash-programs", "windows-python3"])
def windows_cannot_start_server(server: McpServer) -> Iterator[Finding]:
    """A server's command is a POSIX shell, a shell script or python3. A stock Windows machine starts none of them.

    Bad:  "command": "sh", "args": ["-c", "node server.js"]
    Good: "command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/server.js"]
    """
    command = server.config["command"]
    name, help = command.string.rpartition("/")[2], "start it with node or uv"
    if name in SHELLS:
        message, fact = f"on Windows {name} is not on the PATH, or leads into WSL", "windows-git-bash-programs"
    elif name.endswith(".sh"):
        message, fact = "Windows does not read a #! line", "windows-batch-files"
    elif command.string == "python3":
        message, fact = "on Windows python3 is usually the Microsoft Store's stub", "windows-python3"
    else:
        return
    finding = warning(command.span, f"{message}, so the server does not start", help=help, fact=fact)
    yield from once_each(server.owner, [(name, finding)])


@rule(fact="windows-git-bash-programs")
def windows_lacks_program(subject: Subject) -> Iterator[Finding]:
    """A hook, server or monitor starts a program that Git Bash lacks, and neither looks for it nor declares it.

    To declare it, name it in the README or the manifest.

    Bad:  total=$(echo "$a + $b" | bc)
    Good: total=$((a + b))
    """
    return once_each(subject, (one for code in host_code(subject) for one in _absent(subject, code)))


def _absent(subject: Subject, code: Code) -> Iterator[tuple[object, Finding]]:
    for spawn in code.behaviour.spawns:
        name = spawn.program
        if name not in NOT_IN_GIT_BASH or is_seen_to(spawn.when) or spawn.when.has_looked_for(name):
            continue
        if "2>/dev/null" not in spawn.at.text and not declares(subject, name, spawn.at.path):
            message = f'Git Bash on Windows has no {name}, so this ends in "command not found"'
            yield (
                name,
                warning(spawn.at.span, message, help=f"{NOT_IN_GIT_BASH[name]}, or name it in the README as a need"),
            )
