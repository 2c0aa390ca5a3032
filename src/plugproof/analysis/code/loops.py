"""Doing something for each item of a list, whether a statement or a method such as `map` asks for it."""

from collections.abc import Callable

from plugproof.analysis.behaviour import Branch
from plugproof.analysis.code.machine import Machine
from plugproof.analysis.values import Many, Sequence, Values, elements, origins_of, values_in

_MOST_UNROLLED = 64
UNROLLED_STEPS = 3_000  # after these, the remaining items are taken together


def over(m: Machine, sequences: list[Sequence], turn: Callable[[Values], object], branch: Branch) -> bool:
    """Gives whether it went item by item."""
    state, steps = m.state, m.world.steps
    items = list(sequences[0].items) if len(sequences) == 1 else [Many(elements(tuple(sequences)))]
    is_short = len(items) <= _MOST_UNROLLED
    while items and is_short and state.alive and type(items[0]) is not Many and steps - m.world.steps < UNROLLED_STEPS:
        turn(values_in(items.pop(0)))
    every = elements((Sequence(tuple(items)),))
    if every and state.alive:
        m.process.repeat(lambda: turn(every), branch._replace(tests=origins_of(every, 0)), branch.condition)
    return not items
