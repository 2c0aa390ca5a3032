"""A builtin's words, and its status."""

import re
from typing import NamedTuple

from plugproof.analysis.process import FAILURE, SUCCESS
from plugproof.analysis.shell.machine import EITHER, Shell
from plugproof.analysis.syntax import At
from plugproof.analysis.values import (
    FALSE,
    TRUE,
    Sequence,
    Values,
    item_at,
    only,
    origins_of,
    string,
    values_in,
)


class Call(NamedTuple):
    name: str
    arguments: Sequence
    at: At

    def word(self, index: int) -> Values:
        return item_at(self.arguments, index, ())

    def without_options(self, valued: str = "") -> tuple[dict[str, Values], Sequence]:
        """Each leading option by its letter, and the rest."""
        options: dict[str, Values] = {}
        items = list(self.arguments.items)
        while items and isinstance(word := only(values_in(items[0])), str) and re.fullmatch(r"-[a-zA-Z].*|--", word):
            del items[0]
            if word == "--":
                break
            for index, letter in enumerate(word[1:], 2):
                options[letter] = ()
                if letter in valued:
                    options[letter] = string(word[index:]) if word[index:] or not items else values_in(items.pop(0))
                    break
        return options, Sequence(tuple(items))


def status_of(shell: Shell, answer: Values) -> Values:
    shell.tests = origins_of(answer)
    return SUCCESS if answer == (TRUE,) else FAILURE if answer == (FALSE,) else EITHER
