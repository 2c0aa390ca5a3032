"""A footprint describes. It never says that a plugin is safe, or that it is not."""

import re
from typing import Any, NamedTuple

from plugproof.analysis.values import ELLIPSIS

LEVELS = {"draw": 0, "state": 0, "read": 1, "env": 1, "write": 2, "run": 2, "model": 2, "network": 3}
LEVEL_NAMES = ("draws and remembers", "reads", "writes, runs programs or drives Claude", "uses the network")
GAP_NAMES = {
    "program": "outside program",
    "package": "outside package",
    "library": "unknown library call",
    "binary": "compiled code",
    "language": "other language",
    "missing": "file not shipped",
    "computed": "dynamic code",
    "syntax": "unreadable code",
    "limit": "too much code",
}


def is_known(detail: str) -> bool:
    """A detail shows a variable as `${NAME}`, a field of a hook's input as `<name>`, and the rest as `…`."""
    return not re.search(rf"{ELLIPSIS}|\$\{{|<[\w.]+>", detail)


class Touch(NamedTuple):
    """An effect, or with kind `unfollowed` or `sees` another thing that an update can gain."""

    kind: str
    detail: str
    component: str
    path: str
    line: int
    level: int = 0
    gap: str = ""  # its kind, for what is unfollowed

    @property
    def identity(self) -> tuple[str, str]:
        return self.kind, self.detail

    def document(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if key != "gap" or value}


class ModSummary(NamedTuple):
    module: str
    valid: bool
    events: list[str]
    calls: list[str]


class Footprint(NamedTuple):
    """`asked` are commands that a skill asks the model to run. The user approves those, so they raise nothing."""

    name: str
    path: str
    touches: list[Touch]
    asked: list[Touch]
    mods: list[ModSummary]
    filters: frozenset[str] = frozenset()  # programs such as jq and rm, which are no `run` effect themselves

    def of_kind(self, kind: str) -> list[Touch]:
        return [touch for touch in self.touches if touch.kind == kind]

    def details(self, kind: str) -> list[str]:
        return sorted({touch.detail for touch in self.of_kind(kind)})

    @property
    def effects(self) -> list[Touch]:
        return [touch for touch in self.touches if touch.kind in LEVELS]

    @property
    def level(self) -> int:
        return max((touch.level for touch in self.effects), default=0)

    @property
    def complete(self) -> bool:
        return not self.of_kind("unfollowed")

    @property
    def shortfall(self) -> str:
        """Why it is not complete."""
        kinds = {touch.gap for touch in self.of_kind("unfollowed")}
        names = ", ".join(name for kind, name in GAP_NAMES.items() if kind in kinds)
        return f"some of what it runs was not followed ({names})"

    def passes(self, max_level: int) -> bool:
        """What was not followed may do anything, so an incomplete footprint passes no gate."""
        return self.complete and self.level <= max_level


def difference(old: list[Footprint], new: list[Footprint]) -> tuple[list[Touch], list[Touch]]:
    """What was added and what was removed. Plugins are paired by name, unless each side has just one."""
    by_name = len(old) > 1 or len(new) > 1

    def touches(side: list[Footprint]) -> dict[tuple[str, ...], Touch]:
        return {
            (plugin.name if by_name else "", *touch.identity): touch
            for plugin in side
            for touch in reversed(plugin.touches)
        }

    before, after = touches(old), touches(new)
    added = [touch for key, touch in after.items() if key not in before]
    removed = [touch for key, touch in before.items() if key not in after]
    return in_order(added), in_order(removed)


def in_order(touches: list[Touch]) -> list[Touch]:
    return sorted(
        set(touches),
        key=lambda touch: (-touch.level, touch.kind, touch.detail, touch.path, touch.line, touch.component),
    )
