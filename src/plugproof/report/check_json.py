"""A check's result as JSON."""

from typing import Any

from plugproof.checker.result import Diagnostic, Judged, Result
from plugproof.host.fact import Fact

_FINDING_KEYS = ("rule", "severity", "surfaces", "subject", "path", "line", "column", "message", "help")


def fact_document(fact: Fact) -> dict[str, str]:
    return {"id": fact.id, "source": fact.source, "checked": fact.checked, "evidence": fact.evidence}


def finding_document(finding: Diagnostic) -> dict[str, Any]:
    fix = finding.fix and {"title": finding.fix.title, "safe": not finding.fix.risk, "risk": finding.fix.risk}
    return {**{key: getattr(finding, key) for key in _FINDING_KEYS}, "fact": fact_document(finding.fact), "fix": fix}


def subject_document(subject: Judged) -> dict[str, Any]:
    return {
        **subject._asdict(),
        "unfollowed": [one._asdict() for one in subject.unfollowed],
        "reasons": [one._asdict() for one in subject.reasons],
    }


def check_document(result: Result) -> dict[str, Any]:
    return {
        "targets": result.targets,
        "subjects": [subject_document(subject) for subject in result.subjects],
        "findings": [finding_document(finding) for finding in result.findings],
        "other_findings": [finding_document(finding) for finding in result.other_findings],
        "unread": [item._asdict() for item in result.unread],
    }
