"""The differences between two captures as one page, with the changed words marked."""

import re

from markupsafe import Markup, escape

from plugproof.docwatch.compare import Comparison, Hunk, differences
from plugproof.report.docs import describe, groups, summary
from plugproof.report.html import render
from plugproof.report.safe import safe

_MOST_PAIRS = 4_000_000  # a larger rewrite is marked whole, as comparing its words would take seconds


def diff_html(comparison: Comparison) -> str:
    return render(
        "docs.html",
        comparison=comparison,
        summary=summary(comparison),
        groups=groups(comparison),
        numbers={change.page: number for number, change in enumerate(comparison.changes)},
        describe=describe,
        sides=_sides,
    )


def _sides(hunk: Hunk) -> tuple[Markup, Markup]:
    old, new = _tokens(hunk.old), _tokens(hunk.new)
    if 0 < len(old) * len(new) <= _MOST_PAIRS:
        ranges = list(differences([token.strip() for token in old], [token.strip() for token in new]))
    else:
        ranges = [(0, len(old), 0, len(new))]
    return _marked(old, [one[:2] for one in ranges], "del"), _marked(new, [one[2:] for one in ranges], "ins")


def _tokens(lines: list[str]) -> list[str]:
    """Words and signs, each with the space after it. Lines are masked whole: a split credential would get through."""
    text = "\n".join(safe(line.rstrip("\r\n")) for line in lines)
    return re.findall(r"(?:\w+|-+|\S)\s*|\s+", re.sub(r"(?<=\S) {3,}(?=\|)", " ", text))  # without table padding


def _marked(tokens: list[str], ranges: list[tuple[int, int]], tag: str) -> Markup:
    parts, done = [], 0
    for start, end in ranges:
        if words := "".join(tokens[start:end]).rstrip():
            space = "".join(tokens[start:end])[len(words) :]
            parts += [escape("".join(tokens[done:start])), Markup("<{0}>{1}</{0}>{2}").format(tag, words, space)]
            done = end
    return Markup().join([*parts, escape("".join(tokens[done:]))])
