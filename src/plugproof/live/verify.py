"""Run the probes on one program, and say what became of each fact."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple

from plugproof.errors import PlugproofError
from plugproof.host.fact import Fact, fact, fact_ids, version_key
from plugproof.live import probes
from plugproof.live.box import Box, side_by_side
from plugproof.live.probes.lab import PROBES, Contradiction, Lab, Probe

Status = Literal["holds", "contradicted", "out-of-range", "not-run"]


class Verdict(NamedTuple):
    fact: Fact
    status: Status
    detail: str = ""


def all_probes() -> dict[str, Probe]:
    for module in pkgutil.iter_modules(probes.__path__):
        import_module(f"{probes.__name__}.{module.name}")
    return PROBES


def measured_facts() -> list[str]:
    return [fact_id for fact_id in fact_ids() if fact(fact_id).evidence == "measured"]


def choose(names: Sequence[str]) -> list[Fact]:
    """The named facts, or else every measured one."""
    if unknown := sorted(set(names) - set(fact_ids())):
        raise PlugproofError(f"no fact is named {', '.join(unknown)}; without a name, all measured facts are tried")
    return [fact(name) for name in dict.fromkeys(names or measured_facts())]


def verify_fact(subject: Fact, claude: Path, version: str) -> Verdict:
    if (probe := all_probes().get(subject.id)) is None:
        return Verdict(subject, "not-run", f"it is {subject.evidence}, and has no probe")
    try:
        with Box() as box:
            probe(Lab(box, claude))
    except Contradiction as failed:
        applies = subject.host != "claude-code" or subject.holds_for(version)
        return Verdict(subject, "contradicted" if applies else "out-of-range", f"expected: {failed}")
    except Exception as error:  # a program that answers in a new shape must not cost the other facts their verdicts
        return Verdict(subject, "not-run", f"{type(error).__name__}: {error}")
    if subject.host == "claude-code" and subject.until and version_key(version) >= version_key(subject.until):
        return Verdict(subject, "contradicted", f"it was outgrown in {subject.until}, and holds again")
    return Verdict(subject, "holds")


def verify(facts: Sequence[Fact], claude: Path, version: str) -> list[Verdict]:
    all_probes()  # imported before the threads start
    return side_by_side(lambda subject: verify_fact(subject, claude, version), facts)


def exit_code(verdicts: Sequence[Verdict]) -> int:
    statuses = {verdict.status for verdict in verdicts}
    return 1 if "contradicted" in statuses else 2 if "not-run" in statuses else 0
