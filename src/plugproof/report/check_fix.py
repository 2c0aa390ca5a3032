"""What `check --fix` did, or what `--diff` would do."""

from typing import Any

from plugproof.checker.fix import Repair
from plugproof.report.check_json import finding_document
from plugproof.report.safe import safe
from plugproof.report.terminal import count, paint
from plugproof.source.secrets import mask


def repair_document(repair: Repair, written: bool) -> dict[str, Any]:
    fixed = [finding_document(finding) for finding in repair.fixed]
    return {"fixed": fixed, "changed": repair.files, "written": written, "diff": repair.diff}


def fixed_lines(repair: Repair) -> list[str]:
    return [
        f"{paint(f'fixed[{finding.rule}]', 'green')}: {safe(finding.path)}:{finding.line}: {safe(finding.fix.title)}"
        + (f" (unsafe: {safe(finding.fix.risk)})" if finding.fix.risk else "")
        for finding in repair.fixed
        if finding.fix
    ]


def repair_summary(repair: Repair, written: bool) -> str:
    done = f"{count(len(repair.fixed), 'finding')} in {count(len(repair.files), 'file')}"
    summary = f"{'Fixed' if written else 'Would fix'} {done}." if repair.fixed else "Nothing to fix."
    return summary + (f" {repair.held_back:,} can be fixed only with --unsafe-fixes." if repair.held_back else "")


def safe_diff(diff: str) -> str:
    """Tabs and CRLF stay, so that it still applies as a patch unless something had to be masked."""
    lines = []
    for line in diff.removesuffix("\n").split("\n"):
        text = line.removesuffix("\r")
        lines.append("\t".join(map(safe, mask(text).split("\t"))) + line[len(text) :])
    return "\n".join(lines)
