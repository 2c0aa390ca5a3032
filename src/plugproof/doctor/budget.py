"""The model's list of skills over all that is installed, and which of them lose their descriptions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from plugproof.analysis.instructions import listing_entry
from plugproof.doctor.finding import Finding
from plugproof.doctor.inventory import Inventory, Named
from plugproof.host import listing
from plugproof.policy.settings import table

_USUAL_FRACTION = 0.01
_MOST_NAMED = 40


class Budget(NamedTuple):
    """Sizes are in characters. `needed` counts Claude Code's own skills too."""

    context: str
    budget: int
    needed: int
    skills: list[str]
    name_only: list[str]


def budgets(found: Inventory) -> list[Budget]:
    entries = list(_entries(found))
    spared = listing.BUNDLED_CHARACTERS if found.setting("disableBundledSkills") is True else 0
    needed = listing.total_size(entries) + listing.BUNDLED_CHARACTERS - spared
    results = []
    for context, usual in (("200k", listing.SMALL_BUDGET), ("1M", listing.LARGE_BUDGET)):
        budget = _budget(found, usual)
        losers = [entry.name for entry in listing.listed_by_name_only(entries, budget + spared) if entry.text]
        results.append(Budget(context, budget, needed, [entry.name for entry in entries], losers))
    return results


def over_budget(found: Inventory, results: list[Budget]) -> Iterator[Finding]:
    """With 200k, Claude Code's own skills fill the list on any machine, so that is only a note."""
    for result in results:
        if result.name_only:
            yield Finding(
                "skill-listing-over-budget",
                "warning" if result.context == "1M" else "note",
                f"with a {result.context} context the list of skills needs about {result.needed:,} of "
                f"{result.budget:,} characters, so these lose their descriptions: {_some(result.name_only)}",
                "disable plugins that you do not use, or raise skillListingBudgetFraction; recently used skills "
                "keep their descriptions first, which this count leaves out",
                str(found.machine.config_dir),
                "skill-listing-budget",
            )


def _some(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more (--format json has all)" if rest > 0 else "")


def _budget(found: Inventory, usual: int) -> int:
    if re.fullmatch(r"[1-9][0-9]{0,8}", fixed := found.variable("SLASH_COMMAND_TOOL_CHAR_BUDGET")):
        return int(fixed)
    fraction = found.setting("skillListingBudgetFraction")
    if isinstance(fraction, int | float) and not isinstance(fraction, bool) and 0 < fraction <= 1:
        return round(usual * fraction / _USUAL_FRACTION)
    return usual


def _entries(found: Inventory) -> Iterator[listing.Entry]:
    overrides = {k: v for scope in reversed(found.scopes) for k, v in table(scope.get("skillOverrides")).items()}
    cap = found.setting("skillListingMaxDescChars")
    seen = set()
    for named in found.named:
        override = None if "@" in named.owner else overrides.get(named.name)
        if named.name not in seen and override not in ("off", "user-invocable-only") and (text := _text(named)):
            seen.add(named.name)
            most = 0 if override == "name-only" else cap if isinstance(cap, int) and cap > 0 else None
            yield listing.Entry(named.name, text[:most])


def _text(named: Named) -> str:
    """Outside a plugin, the first line stands in for a missing description."""
    definition = named.definition
    if entry := listing_entry(definition):
        return entry.text
    if "@" in named.owner or definition.flag("disable-model-invocation"):
        return ""
    return definition.body.text.strip().partition("\n")[0].lstrip("# ")[:100]
