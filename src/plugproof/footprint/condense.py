"""One place in the code may touch many things that differ only at their end. A reader gets what those share."""

import re

from plugproof.analysis.values import Text, shared_start

_MOST_ALIKE = 3
_STEMS = {"run": r"\S+(?: \S+)?", "read": r"/?[^/]*(?:/[^/]*){0,2}(?=/)|", "write": r"/?[^/]*(?:/[^/]*){0,2}(?=/)|"}


def condensed(kind: str, targets: list[Text]) -> list[Text]:
    """Alike are commands with the same program and subcommand, and paths under the same first folders."""
    if kind not in _STEMS or len(targets) <= _MOST_ALIKE:
        return targets
    groups: dict[str, list[Text]] = {}
    for target in targets:
        shown = target.shown
        stem = re.match(_STEMS[kind], shown)
        is_telling = kind != "run" and (".." in shown or not target.is_computed)
        groups.setdefault(stem[0] if stem and stem[0] and not is_telling else shown, []).append(target)
    return [one for group in groups.values() for one in ([shared_start(group)] if len(group) > _MOST_ALIKE else group)]
