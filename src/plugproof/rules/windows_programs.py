"""Programs that do not start on Windows."""

import re
from collections.abc import Iterator

from plugproof.host.windows import NOT_IN_GIT_BASH, SHIMS
from plugproof.model.subject import Subject
from plugproof.rules._code import Code, code_of, host_code
from plugproof.rules._windows import declarations, is_seen_to, once_each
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
        if not re.search(rf"\b{name}\b", declarations(subject)):
            message = f'Git Bash on Windows has no {name}, so this ends in "command not found"'
            yield (
                name,
                warning(spawn.at.span, message, help=f"{NOT_IN_GIT_BASH[name]}, or name it in the README as a need"),
            )
