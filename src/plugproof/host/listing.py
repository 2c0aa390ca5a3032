"""The list of skills that the model chooses from, and its budget in characters."""

from collections.abc import Iterable
from typing import NamedTuple

ENTRY_CHARACTERS = 1_536
BUNDLED_CHARACTERS = 6_400  # Claude Code's own skills, which are never cut
LARGE_BUDGET = 30_000  # with a context of 1M tokens
SMALL_BUDGET = 6_000  # with 200k tokens; 8,000 on some models


class Entry(NamedTuple):
    name: str
    description: str
    when_to_use: str = ""

    @property
    def text(self) -> str:
        """Before it is cut to ENTRY_CHARACTERS."""
        return " - ".join(part for part in (self.description, self.when_to_use) if part)

    @property
    def bare_size(self) -> int:
        return len(f"- {self.name}\n")

    @property
    def size(self) -> int:
        return self.bare_size + len(": ") + min(len(self.text), ENTRY_CHARACTERS)


def total_size(entries: Iterable[Entry]) -> int:
    return sum(entry.size for entry in entries)


def listed_by_name_only(entries: list[Entry], budget: int) -> list[Entry]:
    """The entries that lose their text. Give them in the host's order: recently used first, then as listed."""
    room = budget - BUNDLED_CHARACTERS - sum(entry.bare_size for entry in entries)
    losers = []
    for entry in entries:
        if (extra := entry.size - entry.bare_size) <= room:
            room -= extra
        else:
            losers.append(entry)
    return losers
