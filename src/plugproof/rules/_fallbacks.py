"""Whether code is written to go on when a step fails."""

import re

from plugproof.source.text import Span


def may_fail(span: Span) -> bool:
    """Whether the line has a fallback of its own, or stands in a `try` whose handler does not give up."""
    if re.search(r"\|\| *(?:true|:)(?!\w)", span.source_line):
        return True
    lines = span.file.text[span.start : span.start + 2000].split("\n")[1:]
    depth = _indent(span.source_line)
    for number, line in enumerate(lines):
        if line.strip() and _indent(line) <= depth and re.match(r"\s*\}? *(?:except|catch)\b", line):
            if _indent(line) < depth:
                handler = "\n".join(lines[number : number + 4])
                return not re.search(r"\b(?:raise|throw|exit)\b|JSONDecodeError|KeyError|ValueError", handler)
        elif line.strip() and not line.strip().startswith(("}", ")", "]")):
            depth = min(depth, _indent(line))
    return False


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
