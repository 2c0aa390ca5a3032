"""What a hook's code does, and what can be said of the paths through it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from plugproof.analysis.behaviour import Behaviour, Code, Exit, Flow, Gap, Output
from plugproof.analysis.follow import QUICK, Following
from plugproof.analysis.hooks import command_line
from plugproof.analysis.shell import literal_word
from plugproof.analysis.shell.effects import read_shell
from plugproof.analysis.syntax import UNKNOWN, At, Branch
from plugproof.host.events import Event
from plugproof.host.outcomes import json_decision
from plugproof.model.hook import Hook


def skill_folder(hook: Hook) -> str | None:
    in_lone_skill = hook.origin == "frontmatter" and hook.owner.kind != "plugin"
    return hook.handler.file.path.rpartition("/")[0] if in_lone_skill else None


@lru_cache(maxsize=128)
def followed(hook: Hook, steps: int = QUICK) -> Following:
    following = Following(hook.owner, skill_folder(hook), steps)
    if hook.is_posix_shell:
        following.read_by_sh += read_shell(Code(hook.command.snippet), following, Flow()).sources
    elif hook.is_exec_form:
        [command] = command_line(hook).commands
        following.start(command.words, command, Flow(), True)
    elif hook.type == "command":
        following.behaviour.gaps.append(Gap("the command is in PowerShell", literal_word(hook.command.snippet).at))
    return following


def behaviour_of(hook: Hook) -> Behaviour:
    return followed(hook).behaviour


def mentions(hook: Hook, pattern: str) -> bool:
    """Whether the pattern occurs anywhere in the hook's command or the files that it leads to."""
    texts = (hook.label, *(file.text for file in behaviour_of(hook).files.values()))
    return any(re.search(pattern, text) for text in texts)


def events_at(hook: Hook, at: At, branches: tuple[Branch, ...] | None = None) -> list[Event]:
    """The events that this code may be meant for. One script often serves several, and picks a branch for each."""
    path = at.source.snippet.file.path
    if branches == () or path not in behaviour_of(hook).files:
        return [hook.event]
    return [hook.event, *(other.event for other in hook.owner.hooks if path in behaviour_of(other).files)]


def is_inside(inner: tuple[Branch, ...], outer: tuple[Branch, ...]) -> bool:
    return inner[: len(outer)] == outer


def said_with(behaviour: Behaviour, exit: Exit) -> list[Output]:
    """What is printed in the exit's own branch."""
    if not exit.branches:
        return [output for output in behaviour.outputs if not output.branches]
    return [output for output in behaviour.outputs if is_inside(output.branches, exit.branches)]


def exit_codes_after(behaviour: Behaviour, output: Output) -> set[int | None]:
    """The codes of the nearest exits that follow an output."""
    exits = [exit for exit in behaviour.exits if is_inside(output.branches, exit.branches)]
    deepest = max((len(exit.branches) for exit in exits), default=0)
    return {exit.code for exit in exits if len(exit.branches) == deepest}


def handles_error(branches: tuple[Branch, ...]) -> bool:
    return any(branch.condition.text.lstrip(". ").startswith(("except", "catch")) for branch in branches)


def is_plain(output: Output) -> bool:
    """Whether it is certainly text, and no JSON or piece of it."""
    return output.data is None and bool(re.match(rf"\s*[^\s{{}}\[\]\"${UNKNOWN}]", output.text))


def blocks(hook: Hook) -> Iterator[At]:
    """Each place where the code is seen to ask for a block."""
    behaviour = behaviour_of(hook)
    yield from (exit.at for exit in behaviour.exits if exit.code == 2 and _is_for(hook, exit.at, exit.branches))
    for output in behaviour.outputs:
        is_block = output.data and output.stream == "stdout" and json_decision(hook.event, output.data) == "block"
        if is_block and _is_for(hook, output.at, output.branches):
            yield output.at


def _is_for(hook: Hook, at: At, branches: tuple[Branch, ...]) -> bool:
    return all(event is hook.event for event in events_at(hook, at, branches))


def may_block(hook: Hook) -> bool:
    """False only when all of the code was read, and no path through it blocks."""
    behaviour = behaviour_of(hook)
    stdout = [output for output in behaviour.outputs if output.stream == "stdout"]
    return bool(
        behaviour.gaps
        or hook.blocks_on_failure
        or any(exit.code in (2, None) for exit in behaviour.exits)
        or any(not is_plain(output) and output.text.strip() for output in stdout)
        or any(output.data for output in stdout)
    )
