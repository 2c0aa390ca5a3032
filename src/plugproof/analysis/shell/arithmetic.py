"""The shell's arithmetic. One operation on known numbers is worked out, and anything else is unknown."""

import operator
import re
from collections.abc import Callable

from plugproof.analysis.behaviour import NANOSECONDS
from plugproof.analysis.shell.machine import Shell, scalar
from plugproof.analysis.syntax import At
from plugproof.analysis.values import Constant, Mask, Values, derived, join, only, origins_of, texts

COMPARISONS: dict[str, Callable[[int, int], int]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_OPERATIONS = {**COMPARISONS, "+": operator.add, "-": operator.sub, "*": operator.mul}
_NAME = r"(?<![\w#])[A-Za-z_][A-Za-z0-9_]*"
_OPERAND = rf"(-?[1-9][0-9]{{0,14}}|0|{_NAME})"  # other numbers that start with 0 are octal
_ASSIGNED = rf"({_NAME})(?:\[[^\]]*\])?\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)|(?:\+\+|--)\s*({_NAME})"


def number(values: Values) -> int | None:
    known = only(values)
    if isinstance(known, str):
        return int(known) if re.fullmatch(r"\s*(?:-?[1-9][0-9]{0,14}|0)\s*", known) else None
    return known if isinstance(known, int) else None


def compute(shell: Shell, expression: Values, at: At, reads: bool = True) -> Values:
    """Without `reads`, a name that is no variable of the script is taken for a key."""
    return join(*[_compute(shell, Mask().hide(text).strip(), (text,), at, reads) for text in texts(expression)])


def _compute(shell: Shell, code: str, source: Values, at: At, reads: bool) -> Values:
    stored = re.fullmatch(rf"{_NAME}\s*=(?!=)(.*)", code)
    formula = stored[1] if stored else code
    names = {
        name for name in re.findall(_NAME, formula) if name in shell.holder(name).slots or (reads and name.isupper())
    }
    variables = {name: scalar(shell.get(name, at)) for name in sorted(names)}

    def operand(text: str) -> int | None:
        return int(text) if text.lstrip("-").isdigit() else number(variables.get(text, ()))

    result: int | None = None
    if simple := re.fullmatch(rf"\s*{_OPERAND}\s*(?:([<>=!]=|[-+*<>])\s*{_OPERAND})?", formula):
        result, right = operand(simple[1]), operand(simple[3] or "0")
        if simple[2]:
            counts = shell.state.loops and simple[2] not in COMPARISONS
            result = None if result is None or right is None or counts else int(_OPERATIONS[simple[2]](result, right))
            result = result if result is not None and abs(result) < 2**62 else None
    values = derived(source, *variables.values()) if result is None else (Constant(result),)
    if NANOSECONDS in origins_of(values):
        shell.process.trait("nanoseconds", at)
    for assigned in re.finditer(_ASSIGNED, code):
        shell.set(assigned[1] or assigned[2], values)
    return values
