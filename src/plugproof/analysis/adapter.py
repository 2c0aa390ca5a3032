"""The adapter that `migrate` writes for scripts of the lookalike format, and what it makes of their behaviour."""

import os
from functools import cache

from plugproof.analysis.process import Outcome, Process, Start, exits_in
from plugproof.analysis.values import PAYLOAD, Constant, Sequence, derived, only, values_in

NAME = "lookalike-adapter.py"
INTERPRETER = "python3"
VARIABLES = ("TOOL_NAME", "TOOL_ARGS", "TOOL_RESULT", "USER_PROMPT", "FILE_PATH")
EXIT_1_BLOCKS, LOWERCASE = "--exit-1-blocks", "--lowercase"


@cache
def source() -> str:
    with open(os.path.join(os.path.dirname(__file__), "lookalike_adapter.py"), encoding="utf-8") as stream:
        return stream.read()


def adapted(process: Process, start: Start) -> Outcome:
    """Start the command that follows the adapter's options, and give what the host sees of it."""
    items = start.argv.items
    options: list[object] = []
    while items and str(option := only(values_in(items[0]))).startswith("--"):
        items, options = items[1:], [*options, option]
    environment = {**dict(start.environment), **dict.fromkeys(VARIABLES, derived((PAYLOAD,)))}
    inner = start._replace(argv=Sequence(items), environment=tuple(sorted(environment.items())))
    outputs, status = process.world.start(process, inner)
    if EXIT_1_BLOCKS in options:
        status = tuple(
            Constant(2, one.place._replace(code=2)) if isinstance(one, Constant) and one.value and one.place else one
            for one in status
        )
    blocking = [exit.when for exit in exits_in(status) if exit.code == 2]
    return Outcome(
        tuple(one._replace(stream="stderr") if any(map(one.when.is_within, blocking)) else one for one in outputs),
        status,
    )
