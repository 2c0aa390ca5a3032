"""What `verify` prints."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from plugproof.live.verify import Verdict
from plugproof.report.safe import safe
from plugproof.report.terminal import count, paint

# What needs attention comes last, next to the summary.
_LOOKS = {
    "holds": ("holds", "green"),
    "out-of-range": ("outside its version range", "dim"),
    "not-run": ("could not run", "yellow"),
    "contradicted": ("contradicted", "red"),
}


def verify_text(verdicts: Sequence[Verdict], version: str) -> str:
    width = max((len(verdict.fact.id) for verdict in verdicts), default=0)
    lines = []
    for fact, status, detail in sorted(verdicts, key=lambda verdict: list(_LOOKS).index(verdict.status)):
        bounds = f" ({fact.versions})" if status == "out-of-range" else ""
        lines.append(f"{fact.id:<{width}}  {paint(*_LOOKS[status])}{bounds}")
        lines += [f"    {safe(detail)}"] if detail else []
    totals = Counter[str](verdict.status for verdict in verdicts)
    summary = ", ".join(f"{words}: {totals[status]}" for status, (words, _) in _LOOKS.items() if totals[status])
    return "\n".join([*lines, "", f"{count(len(verdicts), 'fact')} on Claude Code {version}; {summary}"])


def verify_document(verdicts: Sequence[Verdict], version: str) -> dict[str, Any]:
    facts = [
        {"id": fact.id, "status": status, "detail": detail, "statement": fact.statement, "versions": fact.versions}
        for fact, status, detail in verdicts
    ]
    return {"claude_code": version, "facts": facts}
