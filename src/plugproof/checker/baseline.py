"""A baseline: the errors and warnings that a repository already had, which no longer fail a run."""

import hashlib
import json
import os
import re
from collections import Counter
from contextlib import suppress

from plugproof.checker.result import Diagnostic, Result
from plugproof.errors import PlugproofError
from plugproof.source.changes import write_atomically
from plugproof.source.secrets import mask

_KEYS = ("path", "rule", "fingerprint")
_Entries = Counter[tuple[str, ...]]


def fingerprint(finding: Diagnostic) -> str:
    """What a finding is, apart from where. Numbers in its message are left out: many are lines or sizes."""
    start = finding.column - 1
    skipped = max(0, start - 2000)  # masking needs context, but not all of a minified file
    marked = mask(finding.source_line[skipped : start + 2000])[start - skipped :][: finding.width]
    said = re.sub(r"\d[\d,.]*", "0", mask(finding.message))
    parts = [finding.rule, finding.severity, said, marked.split()]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def apply_baseline(result: Result, file: str) -> Result:
    """Set known findings aside, each as many times as it was recorded. The verdicts stay as they are."""
    known, kept = _read(file), []
    for finding in result.findings:
        if known[key := _key(finding, file)] > 0:
            known[key] -= 1
        else:
            kept.append(finding)
    return result._replace(findings=kept, baselined=len(result.findings) - len(kept))


def write_baseline(result: Result, file: str) -> None:
    if os.path.exists(file) and (os.path.getsize(file) or not os.path.isfile(file)):
        _read(file)  # nothing but a baseline is replaced
    entries = Counter(_key(finding, file) for finding in result.findings if finding.severity != "note")
    rows = [{**dict(zip(_KEYS, key, strict=True)), "count": count} for key, count in sorted(entries.items())]
    write_atomically(os.path.realpath(file), (json.dumps({"format": 1, "baseline": rows}, indent=2) + "\n").encode())


def _key(finding: Diagnostic, file: str) -> tuple[str, ...]:
    path = finding.path
    with suppress(ValueError):  # on Windows, another drive has no relative path
        path = os.path.relpath(os.path.realpath(path), os.path.realpath(os.path.dirname(file)))
    return mask(path.replace(os.sep, "/")), finding.rule, fingerprint(finding)


def _read(file: str) -> _Entries:
    if not os.path.isfile(file):
        raise PlugproofError(f"{file} is not a file; --write-baseline FILE makes a baseline")
    entries: _Entries = Counter()
    try:
        with open(file, encoding="utf-8-sig") as stream:
            document = json.load(stream)
        if document["format"] != 1:
            raise PlugproofError(f"{file} has format {document['format']!r}; this plugproof reads format 1")
        for row in document["baseline"]:
            entries[tuple(row[key] for key in _KEYS)] += row["count"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise PlugproofError(f"{file} is not a baseline; name another file, or delete it and write it anew") from None
    return entries
