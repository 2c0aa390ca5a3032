"""What differs between two captures."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from plugproof.docwatch.capture import Capture
from plugproof.host.fact import Fact, fact, fact_ids

Status = Literal["changed", "added", "removed", "unread"]
_HEADING = r"\s*(?:#{1,6}[ \t]+(\S.*)|<h[1-6]\b[^>]*>((?s:.+?))</h[1-6]>)"
_EXACT_PAIRS = 40_000  # exact matching takes time in proportion to the product of both lengths


class Hunk(NamedTuple):
    """A run of replaced lines. `line` is where it starts in the new page."""

    line: int
    old: list[str]
    new: list[str]

    @property
    def significant(self) -> bool:
        return _words(self.old) != _words(self.new)


class PageChange(NamedTuple):
    page: str
    status: Status
    significant: bool
    hunks: list[Hunk]
    headings: list[str]
    reason: str = ""

    @property
    def added(self) -> int:
        return sum(len(hunk.new) for hunk in self.hunks)

    @property
    def removed(self) -> int:
        return sum(len(hunk.old) for hunk in self.hunks)


class Comparison(NamedTuple):
    """`changes` has the significant ones first, largest first. `facts` has those that cite each changed page."""

    old: Capture
    new: Capture
    changes: list[PageChange]
    facts: dict[str, list[Fact]]

    @property
    def changed(self) -> list[PageChange]:
        return [change for change in self.changes if change.status != "unread"]


def compare(old: Capture, new: Capture) -> Comparison:
    before, changes = old.known, []
    for page in {*before, *new.pages, *old.unread, *new.unread}:
        if page not in new.pages and (reason := new.why_unread(page)):
            changes.append(PageChange(page, "unread", False, [], [], f"new: {reason}"))
        elif page not in before and (reason := old.why_unread(page)):
            changes.append(PageChange(page, "unread", False, [], [], f"old: {reason}"))
        elif before.get(page) != new.pages.get(page):
            changes.append(_change(page, before.get(page), new.pages.get(page)))
    changes.sort(key=lambda one: (not one.significant, one.status != "unread", -one.added - one.removed, one.page))
    return Comparison(old, new, changes, _citing([one.page for one in changes if one.status != "unread"]))


def _change(page: str, old: str | None, new: str | None) -> PageChange:
    status: Status = "added" if old is None else "removed" if new is None else "changed"
    before, after = _lines(old or ""), _lines(new or "")
    hunks = [Hunk(c + 1, before[a:b], after[c:d]) for a, b, c, d in differences(before, after)]
    significant = status != "changed" or (any(hunk.significant for hunk in hunks) and _words(before) != _words(after))
    headings = Counter(_headings(after)) - Counter(_headings(before))
    return PageChange(page, status, significant, hunks, list(headings))


def _lines(text: str) -> list[str]:
    """With their line feeds, so that a last line that gains one counts as changed, as it does in git."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def differences(old: list[str], new: list[str], exact: bool = False) -> Iterator[tuple[int, int, int, int]]:
    """Each `old[a:b]` that became `new[c:d]`. A quick pass passes over frequent items, and a second one finds them."""
    for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=not exact).get_opcodes():
        if tag == "replace" and not exact and (b - a) * (d - c) <= _EXACT_PAIRS:
            yield from ((a + e, a + f, c + g, c + h) for e, f, g, h in differences(old[a:b], new[c:d], True))
        elif tag != "equal":
            yield a, b, c, d


def _words(lines: list[str]) -> list[str]:
    """Without what wrapping and padding move: white space, quotation marks at the margin, a table's dashes."""
    bare = (line.lstrip("> \t\ufeff") for line in lines)
    text = " ".join(line if "|" not in line or line.strip("|:- \t\r\n") else re.sub("-+", "-", line) for line in bare)
    return text.replace("|", " | ").split()


def _headings(lines: list[str]) -> Iterator[str]:
    fence = ""
    for number, line in enumerate(map(str.strip, lines)):
        if fence:
            fence = "" if line.startswith(fence) and not line.strip(fence[0]) else fence
        elif line.startswith(("```", "~~~")) and (match := re.match(r"`{3,}(?=[^`]*$)|~{3,}", line)):
            fence = match[0]
        elif line.startswith(("#", "<h")) and (match := re.match(_HEADING, "".join(lines[number : number + 5]))):
            yield " ".join((match[1] or match[2]).split())


def _citing(pages: list[str]) -> dict[str, list[Fact]]:
    cited: dict[str, list[Fact]] = {}
    for one in map(fact, fact_ids() if pages else ()):
        cited.setdefault(_topic(urlsplit(one.source).path), []).append(one)
    return {page: cited[topic] for page in pages if (topic := _topic(page)) and topic in cited}


def _topic(path: str) -> str:
    """What a page's URL and its file in a mirror share: `/docs/en/a/b` and `docs/a__b.md` are both `a/b`."""
    below = f"/{path}".replace("__", "/").rpartition("/docs/")[2].strip("/").removeprefix("en/")
    return re.sub(r"(?:/index)?\.(?:mdx?|markdown|html)$", "", below)
