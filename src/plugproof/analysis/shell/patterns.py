"""The shell's patterns, on texts that are partly known."""

import re
from fnmatch import fnmatchcase
from glob import escape

from plugproof.analysis.values import Glob, Mask, Part, Text, equals, from_parts, has_hole, literal, paths, unknown

_WILDCARD = re.compile(r"(\*\*?|\?|\[[!^]?\]?(?:\[:\w+:\]|[^\]/])*+\])")
_LONGEST = 400  # characters of a text that is trimmed or replaced in
_STAR = Glob("*")


def with_wildcards(text: Text) -> Text:
    parts: list[Part] = []
    for part in text.parts:
        pieces = _WILDCARD.split(part) if isinstance(part, str) and len(part) < _LONGEST else None
        parts += [Glob(piece) if index % 2 else piece for index, piece in enumerate(pieces)] if pieces else [part]
    return from_parts(parts, text.origins) if len(parts) != len(text.parts) else text


def has_wildcard(text: Text) -> bool:
    return any(type(part) is Glob for part in text.parts)


def _expression(pattern: Text, mask: Mask) -> str | None:
    """For `fnmatch`, which has neither named classes nor extended patterns. Brackets that are left may be a class."""
    pieces = [
        part.pattern.replace("[^", "[!") if isinstance(part, Glob) else escape(mask.hide(Text((part,))))
        for part in pattern.parts
    ]
    expression = "".join(pieces)
    return None if pattern.is_computed or re.search(r"\[:|[?*+@!]\(|\[\[].*]", expression) else expression


def matches(text: Text, pattern: Text) -> bool | None:
    if pattern.parts == (_STAR,):
        return True
    mask = Mask()
    expression, masked = _expression(pattern, mask), mask.hide(text)
    if expression is None:
        return None
    if not has_wildcard(pattern):
        return equals(text, pattern)
    if not has_hole(masked + expression):
        return fnmatchcase(masked, expression)
    if all(part == _STAR for part in pattern.parts if isinstance(part, Glob)) and fnmatchcase(masked, expression):
        return True
    shared = min(len(text.head), len(pattern.head))
    return False if text.head[:shared] != pattern.head[:shared] else None


def trimmed(text: Text, operator: str, pattern: Text) -> Text:
    """`${text#pattern}`, and the same with `##`, `%` and `%%`."""
    if text.known is None and (operator, pattern.parts) in (("%", ("/", _STAR)), ("##", (_STAR, "/"))):
        return paths.split(text)[operator == "##"]
    mask = Mask()
    expression, masked = _expression(pattern, mask), mask.hide(text)
    if expression is None or text.is_computed or len(masked) > _LONGEST:
        return unknown(text.sources)
    cuts = range(len(masked) + 1)
    for cut in reversed(cuts) if operator in ("##", "%") else cuts:
        if fnmatchcase(masked[:cut] if operator[0] == "#" else masked[cut:], expression):
            return mask.reveal(masked[cut:] if operator[0] == "#" else masked[:cut])
    return unknown(text.sources) if has_hole(expression) or (has_hole(masked) and has_wildcard(pattern)) else text


def replaced(text: Text, operator: str, pattern: Text, replacement: Text) -> Text:
    """`${text/pattern/replacement}`, for a pattern without wildcards."""
    if not pattern.known or text.is_computed or operator not in ("/", "//"):
        return unknown(text.sources | replacement.sources)
    mask = Mask()
    old = mask.hide(literal(pattern.known))
    return mask.reveal(
        mask.hide(text)[:100_000].replace(old, mask.hide(replacement)[:_LONGEST], -1 if operator == "//" else 1)
    )
