"""A baseline: the findings that a repository already had, which no longer fail a run."""

import hashlib
import json
import os
import re
from collections import Counter
from contextlib import suppress
from typing import get_args

from plugproof.checker.result import Diagnostic, Result
from plugproof.errors import PlugproofError
from plugproof.rules.base import Severity
from plugproof.source.changes import write_atomically
from plugproof.source.secrets import mask

_FORMAT = 2
_KEYS = ("path", "rule", "fingerprint")
_CONTEXT = 2000  # masking needs context, but not all of a minified file
_Entries = Counter[tuple[str, ...]]


def fingerprint(finding: Diagnostic) -> str:
    """A finding's rule and the text that it marks. An upgrade may change its message and severity."""
    return digest(finding.rule, words_at(finding))


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def words_at(finding: Diagnostic, margin: int = 0) -> list[str]:
    """The marked words, masked, with up to `margin` characters of their line on each side."""
    start = finding.column - 1
    skipped = max(0, start - _CONTEXT)
    line = mask(finding.source_line[skipped : start + _CONTEXT])
    start -= skipped
    return line[max(0, start - margin) : start + finding.width + margin].split()


def apply_baseline(result: Result, file: str) -> Result:
    """Set known errors and warnings aside, each as many times as it was recorded. The verdicts stay as they are."""
    version, known = _read(file)
    if version == 1:
        kept, guessed = _new_to_format_1(result.findings, known, file)
    else:
        kept, guessed = _new(result.findings, known, file), 0
    return result._replace(findings=kept, baselined=len(result.findings) - len(kept), loosely_baselined=guessed)


def write_baseline(result: Result, file: str) -> None:
    """Notes are recorded too, because an upgrade may make them warnings."""
    if os.path.exists(file) and (os.path.getsize(file) or not os.path.isfile(file)):
        _read(file)  # nothing but a baseline is replaced
    entries = Counter(_key(finding, file) for finding in result.findings)
    rows = [{**dict(zip(_KEYS, key, strict=True)), "count": count} for key, count in sorted(entries.items())]
    document = {"format": _FORMAT, "baseline": rows}
    write_atomically(os.path.realpath(file), (json.dumps(document, indent=2) + "\n").encode())


def _new(findings: list[Diagnostic], known: _Entries, file: str) -> list[Diagnostic]:
    """A note stays in the report, and uses up its entry so that the entry cannot hide an error."""
    known -= Counter(_key(finding, file) for finding in findings if finding.severity == "note")
    return [finding for finding in findings if finding.severity == "note" or not _take(known, _key(finding, file))]


def _new_to_format_1(findings: list[Diagnostic], known: _Entries, file: str) -> tuple[list[Diagnostic], int]:
    """Format 1 hashed the message too, so an entry that matches nothing may have been reworded.

    Such an entry covers any finding of its rule in its file. The second result counts those.
    """
    unmatched, left = known.copy(), []
    for finding in findings:
        keys = [(*_place(finding, file), old) for old in _format_1_fingerprints(finding)]
        for key in keys:
            unmatched.pop(key, None)
        if finding.severity == "note" or not any(_take(known, key) for key in keys):
            left.append(finding)
    spare: _Entries = Counter()
    for (path, rule, _), count in unmatched.items():
        spare[path, rule] += count
    kept = [finding for finding in left if finding.severity == "note" or not _take(spare, _place(finding, file))]
    return kept, len(left) - len(kept)


def _format_1_fingerprints(finding: Diagnostic) -> list[str]:
    said, words = re.sub(r"\d[\d,.]*", "0", mask(finding.message)), words_at(finding)
    return [digest(finding.rule, severity, said, words) for severity in get_args(Severity)]


def _take(entries: _Entries, key: tuple[str, ...]) -> bool:
    if entries[key] <= 0:
        return False
    entries[key] -= 1
    return True


def _key(finding: Diagnostic, file: str) -> tuple[str, ...]:
    return *_place(finding, file), fingerprint(finding)


def _place(finding: Diagnostic, file: str) -> tuple[str, str]:
    path = finding.path
    with suppress(ValueError):  # on Windows, another drive has no relative path
        path = os.path.relpath(os.path.realpath(path), os.path.realpath(os.path.dirname(file)))
    return mask(path.replace(os.sep, "/")), finding.rule


def _read(file: str) -> tuple[int, _Entries]:
    if not os.path.isfile(file):
        raise PlugproofError(f"{file} is not a file; --write-baseline FILE makes a baseline")
    entries: _Entries = Counter()
    try:
        with open(file, encoding="utf-8-sig") as stream:
            document = json.load(stream)
        if document["format"] not in (1, _FORMAT):
            raise PlugproofError(f"{file} has format {document['format']!r}; this plugproof reads formats 1 and 2")
        for row in document["baseline"]:
            entries[tuple(row[key] for key in _KEYS)] += row["count"]
    except json.JSONDecodeError as error:
        raise PlugproofError(f"{file} is not a baseline: line {error.lineno} is not valid JSON") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise PlugproofError(f"{file} is not a baseline; name another file, or delete it and write it anew") from None
    return document["format"], entries
