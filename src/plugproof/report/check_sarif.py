"""A check's result as SARIF 2.1.0, with what GitHub's code scanning requires."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from plugproof.checker.baseline import digest, words_at
from plugproof.checker.result import Diagnostic, Result
from plugproof.host.fact import fact
from plugproof.report.check_json import subject_document
from plugproof.report.explain import rule_text, summary
from plugproof.report.github_paths import from_top, repository_top
from plugproof.report.safe import safe
from plugproof.rules.registry import all_rules
from plugproof.source.secrets import mask, masked
from plugproof.version import VERSION

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LONGEST_DESCRIPTION = 1000  # GitHub takes 1,024
_MARGIN = 200


def check_sarif(result: Result) -> str:
    top = repository_top()
    levels = {finding.rule: finding.severity for finding in reversed(result.findings)}  # the gravest of each
    names = sorted(levels)
    notifications: list[dict[str, Any]] = [
        {
            "level": "warning" if path in result.allowed else "error",
            "message": _message(f"Not read: {reason}"),
            "locations": [_location(path, top)],
        }
        for path, reason in result.unread
    ]
    notifications += [
        {
            "level": "warning",
            "message": _message(f"Not followed: {one.reason}"),
            "locations": [_location(one.path, top, region={"startLine": one.line})],
            "properties": {"gap": one.gap},
        }
        for one in result.unfollowed
    ]
    subjects = masked([subject_document(subject) for subject in result.subjects])
    run = {
        "tool": {
            "driver": {"name": "plugproof", "version": VERSION, "rules": [_rule(name, levels[name]) for name in names]}
        },
        "invocations": [
            {"executionSuccessful": not result.failing_unread, "toolExecutionNotifications": notifications}
        ],
        "columnKind": "unicodeCodePoints",
        "results": list(_results(result, names, top)),
        "properties": {"targets": result.targets, "subjects": subjects, "baselined": result.baselined},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(name: str, level: str) -> dict[str, Any]:
    rule = all_rules()[name]
    facts = [fact(known) for known in rule.facts]
    grounds = [f"{cited.statement} ({cited.provenance}; {cited.source})" for cited in facts]
    return {
        "id": name,
        "name": name.title().replace("-", ""),
        "shortDescription": {"text": summary(rule)[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": f"{summary(rule)} {facts[0].statement}"[:_LONGEST_DESCRIPTION]},
        "help": {"text": "\n\n".join([rule_text(rule), *grounds])},
        "defaultConfiguration": {"level": level},
    }


def _results(result: Result, names: list[str], top: Path) -> Iterator[dict[str, Any]]:
    seen: Counter[str] = Counter()
    for finding in result.findings:
        key = _fingerprint(finding, top)
        seen[key] += 1
        surfaces = ", ".join(surface for surface in finding.surfaces if surface in result.targets)
        yield {
            "ruleId": finding.rule,
            "ruleIndex": names.index(finding.rule),
            "level": finding.severity,
            "message": _message(finding.message, f"on: {surfaces}", f"help: {finding.help}"),
            "locations": [_location(finding.path, top, region=_region(finding))],
            "partialFingerprints": {"primaryLocationLineHash": f"{key}:{seen[key]}"},
            "properties": {"surfaces": finding.surfaces, "fact": finding.fact.id},
        }


def _fingerprint(finding: Diagnostic, top: Path) -> str:
    """The rest of its line tells a finding from its like, so that each keeps its alert when they change places."""
    line = " ".join(words_at(finding, _MARGIN)).removesuffix(",")  # in JSON, the comma depends on what follows
    return digest(_uri(finding.path, top), finding.rule, words_at(finding), line)


def _message(*lines: str) -> dict[str, str]:
    """SARIF reads `{0}` as a placeholder and `[a](b)` as a link, even in plain text."""
    return {"text": "\n".join(map(safe, lines)).replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _region(finding: Diagnostic) -> dict[str, int]:
    line, column = finding.line, finding.column
    return {"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + max(finding.width, 0)}


def _location(path: str, top: Path, **more: Any) -> dict[str, Any]:
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(path, top)}, **more}}


def _uri(path: str, top: Path) -> str:
    place = Path(mask(str(from_top(path, top))))
    return place.as_uri() if place.is_absolute() else quote(os.fsencode(place.as_posix()))
