"""What a check's SARIF, annotations and page share."""

import os
from collections import Counter
from pathlib import Path

from plugproof.checker.result import Result
from plugproof.report.terminal import count


def headline(result: Result) -> str:
    totals = Counter(finding.severity for finding in result.findings)
    parts = [count(totals["error"], "error"), count(totals["warning"], "warning"), count(totals["note"], "note")]
    if result.unread:
        parts.append(f"{len(result.unread):,} unread")
    if result.baselined:
        parts.append(f"{result.baselined:,} more in the baseline")
    return f"{count(len(result.subjects), 'subject')} checked for {', '.join(result.targets)}: {', '.join(parts)}"


def repository_top() -> Path:
    """Of the working directory, or else that directory itself."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def from_top(path: str, top: Path) -> Path:
    """GitHub finds a file by its path from the top of the repository, with no link in it. Others stay absolute."""
    real = Path(os.path.realpath(path))
    return real.relative_to(top) if real.is_relative_to(top) else real
