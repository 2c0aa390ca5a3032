"""What a hook's code does, and what can be said of the paths through it."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from plugproof.analysis.behaviour import Behaviour, Code, Exit, Flow, Gap, Output
from plugproof.analysis.follow import QUICK, Following
from plugproof.analysis.hooks import command_line
from plugproof.analysis.shell import literal_word
from plugproof.analysis.shell.effects import read_shell
from plugproof.analysis.syntax import UNKNOWN, At, Branch
from plugproof.host.events import EVENTS, Event
from plugproof.host.outcomes import json_decision
from plugproof.model.hook import Hook

_UNREAD = r"too deeply|is larger than \d+ KB$|syntax was not understood"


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
    for gap in following.behaviour.gaps if steps == QUICK else ():  # a footprint lists its gaps itself
        if re.search(_UNREAD, gap.reason):
            span = gap.at.span
            hook.owner.tree.skip(span.path, f"a hook's code was not followed at line {span.line}: {gap.reason}")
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
        is_block = _blocks_on(hook.event, output) and not is_picked_for_other_event(hook, output, _blocks_on)
        if is_block and _is_for(hook, output.at, output.branches):
            yield output.at


def _blocks_on(event: Event, output: Output) -> bool:
    return bool(output.data and output.stream == "stdout" and json_decision(event, output.data) == "block")


def is_picked_for_other_event(hook: Hook, output: Output, suits: Callable[[Event, Output], bool]) -> bool:
    """Whether this is one of several answers printed at one place, and suits an event that the code singles out."""
    behaviour = behaviour_of(hook)
    tests = [test.literals for test in behaviour.comparisons if test.keys == ("hook_event_name",)]
    others = [EVENTS[name] for names in tests if hook.event.name not in names for name in names if name in EVENTS]
    is_one_of_several = others and sum(other.at == output.at for other in behaviour.outputs) > 1
    return bool(is_one_of_several) and any(suits(event, output) for event in others)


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
