"""A diagnosis as text and as JSON."""

from typing import Any

from plugproof.doctor.examine import Diagnosis
from plugproof.doctor.finding import Finding
from plugproof.host.fact import fact
from plugproof.report.check_json import fact_document
from plugproof.report.safe import safe
from plugproof.report.terminal import COLOURS, count, paint, table
from plugproof.source.local import shown


def doctor_document(diagnosis: Diagnosis) -> dict[str, Any]:
    return {
        "system": diagnosis.system,
        "config_dir": shown(diagnosis.config_dir),
        "settings": diagnosis.settings,
        "plugins": [{"id": key, "path": shown(path), "loads": loads} for key, path, loads in diagnosis.plugins],
        "listing": [budget._asdict() for budget in diagnosis.budgets],
        "findings": list(map(_finding_document, diagnosis.findings)),
        "unread": [unread._asdict() for unread in diagnosis.unread],
    }


def _finding_document(finding: Finding) -> dict[str, Any]:
    return {**finding._asdict(), "path": shown(finding.path), "fact": fact_document(fact(finding.fact))}


def doctor_text(diagnosis: Diagnosis) -> str:
    blocks = list(map(_finding_text, diagnosis.findings))
    if diagnosis.unread:
        blocks.append("\n".join(f"{paint('unread', 'yellow')}: {safe(p)}: {safe(why)}" for p, why in diagnosis.unread))
    rows = [
        (b.context, f"{b.budget:,}", f"{b.needed:,}", f"{len(b.name_only)} of {len(b.skills)}")
        for b in diagnosis.budgets
    ]
    blocks.append("\n".join(table(("skill list", "budget", "needed", "by name only"), rows)))
    notes = sum(finding.severity == "note" for finding in diagnosis.findings)
    read = f"{count(len(diagnosis.plugins), 'plugin')} and {count(len(diagnosis.settings), 'settings file')}"
    totals = f"{count(len(diagnosis.findings) - notes, 'problem')}, {count(notes, 'note')}"
    unread = f"; {len(diagnosis.unread)} unread, so this is no pass" if diagnosis.unread else ""
    return "\n\n".join([*blocks, f"{safe(shown(diagnosis.config_dir))}, {read}: {totals}{unread}"])


def _finding_text(finding: Finding) -> str:
    lines = (
        f"{paint(f'{finding.severity}[{finding.name}]', COLOURS[finding.severity])}: {safe(finding.message)}",
        f"  --> {safe(shown(finding.path))}",
        f"  help: {safe(finding.help)}",
        paint(f"  {finding.fact}: {fact(finding.fact).provenance}", "dim"),
    )
    return "\n".join(lines)
