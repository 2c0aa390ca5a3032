"""Which values a hook's `matcher` selects, and how its `if` is written."""

import json
import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from plugproof.host.tool_names import ALIASES
from plugproof.source.guard import waiting_for_matcher

_SECONDS = 2
_CHILD = """import json, sys, regress
pattern, values = json.load(sys.stdin)
print(json.dumps([value for value in values if regress.Regex(pattern).find(value) is not None]))"""


class BadMatcher(ValueError):
    """It is no regular expression, or one that takes without end."""


def selects_all(matcher: str) -> bool:
    return matcher in ("", "*", ".*")


def exact_names(matcher: str) -> list[str] | None:
    """The names of a matcher that is a plain list. None when it is a regular expression."""
    if not re.fullmatch(r"[A-Za-z0-9_ ,|-]+", matcher):
        return None
    return [name.strip() for name in re.split("[|,]", matcher) if name.strip()]


def selected(matcher: str, values: Sequence[str]) -> list[str]:
    """The values that the matcher selects, by their own name or by an alias. Raises BadMatcher."""
    if selects_all(matcher):
        return list(values)
    spellings = {value: (value, *ALIASES.get(value, ())) for value in values}
    names = exact_names(matcher)
    hits = names if names is not None else search(matcher, [name for group in spellings.values() for name in group])
    return [value for value, group in spellings.items() if any(spelling in hits for spelling in group)]


def selects(matcher: str, value: str) -> bool:
    """A bad matcher selects nothing."""
    try:
        return bool(selected(matcher, [value]))
    except BadMatcher:
        return False


def search(pattern: str, values: Sequence[str]) -> list[str]:
    """The values in which a JavaScript regular expression finds a match. Raises BadMatcher."""
    hits = _search(pattern, tuple(values))
    if isinstance(hits, str):
        raise BadMatcher(hits)
    return hits


@lru_cache(maxsize=1024)
def _search(pattern: str, values: tuple[str, ...]) -> list[str] | str:
    """The values that match, or what is wrong with the pattern."""
    import regress

    try:
        regex = regress.Regex(pattern)
    except (regress.RegressError, UnicodeEncodeError) as error:
        return f"it is not a valid regular expression ({str(error).lower()})"
    if not re.search(r"\)[*+{]", pattern) and len(re.findall(r"[*+?{(]", pattern)) <= 5:
        return [value for value in values if regex.find(value) is not None]
    import subprocess  # a match cannot be interrupted, so a pattern that may backtrack for ever gets a process

    try:
        with waiting_for_matcher():
            done = subprocess.run(
                [sys.executable, "-P", "-c", _CHILD],
                input=json.dumps([pattern, values]).encode(),
                capture_output=True,
                timeout=_SECONDS,
                check=True,
            )
    except subprocess.SubprocessError:
        return f"it backtracks for more than {_SECONDS} seconds"
    return list(json.loads(done.stdout))


class Condition(NamedTuple):
    """A permission rule, `Tool` or `Tool(pattern)`."""

    tool: str
    pattern: str


def parse_condition(text: str) -> Condition | None:
    """None unless the text is exactly one rule."""
    match = re.fullmatch(r"(?s)([\w*-]+)(?:\((.*)\))?", text.strip())
    if match is None or re.search(r"\)\s*(?:\|\|?|&&|,|or|and)?\s*[A-Z]\w+\(", match[2] or ""):
        return None
    return Condition(match[1], match[2] or "")
