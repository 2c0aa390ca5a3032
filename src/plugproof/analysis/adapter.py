"""The adapter that `migrate` writes for scripts of the lookalike format, and what it makes of their behaviour."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from plugproof.analysis.behaviour import Behaviour
from plugproof.analysis.shell import Word

NAME = "lookalike-adapter.py"
INTERPRETER = "python3"
VARIABLES = ("TOOL_NAME", "TOOL_ARGS", "TOOL_RESULT", "USER_PROMPT", "FILE_PATH")
EXIT_1_BLOCKS, LOWERCASE = "--exit-1-blocks", "--lowercase"


def source() -> str:
    with open(os.path.join(os.path.dirname(__file__), "lookalike_adapter.py"), encoding="utf-8") as stream:
        return stream.read()


def prefix(words: Sequence[Word]) -> Sequence[Word]:
    """The words that start the adapter, when a command follows them. The third is its path."""
    if len(words) < 4 or not words[2].value.endswith("/" + NAME):
        return ()
    if (words[0].values, words[1].values, len(words[2].values)) != ((INTERPRETER,), ("-I",), 1):
        return ()
    return words[: next((i for i in range(3, len(words)) if not words[i].value.startswith("--")), 0)]


@contextmanager
def adapting(behaviour: Behaviour, options: Sequence[str]) -> Iterator[None]:
    """What is recorded meanwhile is turned into what the host sees of it."""
    variables, exits, outputs = len(behaviour.variables), len(behaviour.exits), len(behaviour.outputs)
    yield
    behaviour.variables[variables:] = [one for one in behaviour.variables[variables:] if one.name not in VARIABLES]
    if EXIT_1_BLOCKS in options:
        behaviour.exits[exits:] = [exit._replace(code=2) if exit.code else exit for exit in behaviour.exits[exits:]]
    blocking = [exit.branches for exit in behaviour.exits[exits:] if exit.code == 2]
    for index, output in enumerate(behaviour.outputs[outputs:], outputs):
        if any(output.branches[: len(branches)] == branches for branches in blocking):
            behaviour.outputs[index] = output._replace(stream="stderr")
