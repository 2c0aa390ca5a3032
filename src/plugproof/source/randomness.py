"""Tell a value that was drawn at random from words, names and placeholders."""

import re
from itertools import pairwise

# Each letter, and those that often follow it. These are 95% of the pairs in English and in code, and 37% of all pairs.
_FOLLOWERS = """
    a:bcdgiklmnprstuvxy b:aeilorsu c:acehiklorstu d:adegilorsu e:acdefgilmnpqrstvwxy f:aefiloru g:aehilnorsu h:aeiot
    i:abcdefglmnoprstvxz k:eis l:adefilostuy m:abeimopsu n:acdefgiklnostuv o:abcdfgiklmnoprstuvw p:aehiloprstuy q:u
    r:acdegiklmnoprstuy s:acehilopstuy t:acehiloprstuwy u:abceilmnprst v:aei w:aehiors x:cipt y:pst z:e
"""
_USUAL = frozenset(entry[0] + letter for entry in _FOLLOWERS.split() for letter in entry[2:])
_TELLING = r"(?i)example|sample|placeholder|dummy|fake|your|secret|token|redacted|test|xxxx|0000"


def looks_random(text: str) -> bool:
    """In words most neighbours are usual ones. In random letters and digits about a quarter are."""
    if is_hex(text):
        return True
    pairs = [pair for run in re.findall(r"[A-Za-z\d]+", text) for pair in pairwise(run)]
    usual = sum(_is_usual(*pair) for pair in pairs)
    return len(pairs) >= max(8, len(text) * 0.7) and usual < len(pairs) * 0.52


def is_hex(text: str) -> bool:
    """A digest, a UUID or a key. Only its place tells which."""
    digits = text.replace("-", "")
    return bool(re.fullmatch(r"[\da-f]{16,}|[\dA-F]{16,}", digits)) and not digits.isdigit()


def is_placeholder(text: str) -> bool:
    """It has telling words, few different characters, or runs such as abc and 123."""
    if re.search(_TELLING, text):
        return True
    steps = sum(ord(second) - ord(first) in (0, 1) for first, second in pairwise(text.lower()))
    return len(set(text)) < min(len(text) // 2, 11) or steps >= len(text) * 0.35


def _is_usual(first: str, second: str) -> bool:
    if first.islower() and second.isupper():
        return False
    return (first + second).isdigit() or (first + second).lower() in _USUAL
