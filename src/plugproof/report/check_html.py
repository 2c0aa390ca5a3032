"""A check's result as one page, with no script and nothing to fetch."""

from plugproof.checker.result import Diagnostic, Result
from plugproof.host.surfaces import SURFACES
from plugproof.report.check_text import excerpt, headline, reason_lines
from plugproof.report.html import render
from plugproof.version import VERSION


def check_html(result: Result) -> str:
    findings: dict[str, list[Diagnostic]] = {}
    for finding in result.findings:
        findings.setdefault(finding.subject, []).append(finding)
    others = [
        surface
        for surface in SURFACES
        if surface not in result.targets and any(subject.verdicts[surface] != "n/a" for subject in result.subjects)
    ]
    order = {path: number for number, path in enumerate(findings)}  # those with errors come first
    columns = [*result.targets, *others]
    return render(
        "check.html",
        result=result,
        headline=headline(result),
        columns=columns,
        why=lambda subject: reason_lines(subject.reasons, columns),
        subjects=sorted(result.subjects, key=lambda subject: order.get(subject.path, len(order))),
        names={subject.path: subject.name for subject in result.subjects},
        findings=findings,
        order=order,
        excerpt=excerpt,
        version=VERSION,
    )
