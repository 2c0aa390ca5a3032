"""Documentation captures and their differences, as text and JSON."""

from collections import Counter
from typing import Any

from plugproof.docwatch.capture import Capture
from plugproof.docwatch.compare import Comparison, PageChange
from plugproof.report.safe import safe
from plugproof.report.terminal import count, paint

_HEADINGS_SHOWN = 5


def capture_document(capture: Capture) -> dict[str, Any]:
    return {
        "source": capture.source,
        "captured": capture.captured,
        "commit": capture.commit,
        "pages_read": len(capture.pages),
        "corpus_hash": capture.corpus_hash,
        "unread": [{"page": page, "reason": reason} for page, reason in sorted(capture.unread.items())],
    }


def describe(capture: Capture) -> str:
    at = f" at {capture.commit[:12]}" if capture.commit else ""
    pages = count(len(capture.pages), "page")
    return safe(f"{capture.source}{at}, read {capture.captured}: {pages}, corpus {capture.corpus_hash[:12]}")


def capture_text(capture: Capture) -> str:
    unread = (safe(f"unread: {page}: {reason}") for page, reason in sorted(capture.unread.items()))
    return "\n".join([describe(capture), *unread])


def diff_document(comparison: Comparison) -> dict[str, Any]:
    new = capture_document(comparison.new)
    return {
        "pages_read": new["pages_read"],
        "corpus_hash": new["corpus_hash"],
        "pages_changed": len(comparison.changed),
        "old": capture_document(comparison.old),
        "new": new,
        "pages": [
            {
                "page": change.page,
                "status": change.status,
                "added": change.added,
                "removed": change.removed,
                "significant": change.significant,
                "headings": change.headings,
                "reason": change.reason,
            }
            for change in comparison.changes
        ],
        "facts": [
            {"id": fact.id, "page": page, "source": fact.source, "checked": fact.checked}
            for page, facts in comparison.facts.items()
            for fact in facts
        ],
    }


def summary(comparison: Comparison) -> str:
    statuses, changed = Counter(change.status for change in comparison.changes), comparison.changed
    read = count(len(comparison.new.pages), "page")
    parts = [f"{statuses['changed']:,} of {read} read changed"]
    parts += [f"{statuses[status]:,} {status}" for status in ("added", "removed", "unread") if statuses[status]]
    lines = f"; lines +{sum(one.added for one in changed):,} -{sum(one.removed for one in changed):,}"
    return ", ".join(parts) + (lines if changed else "")


def groups(comparison: Comparison) -> list[tuple[str, list[PageChange]]]:
    titled = [
        ("Significant changes", [one for one in comparison.changed if one.significant]),
        ("Unread, so not compared", [one for one in comparison.changes if one.status == "unread"]),
        ("Only rewrapped or respaced", [one for one in comparison.changed if not one.significant]),
    ]
    return [(title, changes) for title, changes in titled if changes]


def diff_text(comparison: Comparison) -> str:
    lines = [paint(summary(comparison), "bold"), f"old: {describe(comparison.old)}", f"new: {describe(comparison.new)}"]
    for title, changes in groups(comparison):
        lines += ["", paint(title, "bold"), *(line for change in changes for line in _page_lines(change))]
    if comparison.facts:
        lines += ["", paint("Facts that cite a changed page", "bold")]
        for page, facts in comparison.facts.items():
            lines += [f"  {safe(page)}", *(f"    {fact.id} ({fact.provenance})" for fact in facts)]
    return "\n".join(lines)


def _page_lines(change: PageChange) -> list[str]:
    if change.status == "unread":
        return [safe(f"  {change.page} ({change.reason})")]
    added, removed = paint(f"{change.added:>+6}", "green"), paint(f"-{change.removed}".rjust(6), "red")
    lines = [f"  {change.status:<7} {added} {removed}  {safe(change.page)}"]
    lines += [f"{'':27}new heading: {safe(heading)}" for heading in change.headings[:_HEADINGS_SHOWN]]
    if (more := len(change.headings) - _HEADINGS_SHOWN) > 0:
        lines.append(f"{'':27}and {more:,} more")
    return lines
