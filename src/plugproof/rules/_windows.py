"""What the rules about Windows share: the code that they look at, and the signs that its author has seen to it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from plugproof.analysis.behaviour import When
from plugproof.analysis.syntax import At, parser
from plugproof.model.subject import Subject
from plugproof.rules.base import Finding

if TYPE_CHECKING:
    from tree_sitter import Node

_NOT_FOR_WINDOWS = (
    r"(?i)windows\W+(?:is )?(?:not (?:yet |currently )?supported|unsupported)|not support(?:ed on)? (?:native )?windows"
    r"|(?:requires?|needs?|via|use|under) wsl|(?:macos|linux|unix|posix)[ -]only|windows \(wsl"
)


@lru_cache(maxsize=1)
def _declarations(subject: Subject) -> str:
    """Where an author says what the subject needs."""
    paths = [subject.path(name) for name in ("README.md", ".claude-plugin/plugin.json")]
    with subject.tree.not_loaded():
        data = [subject.tree.read_bytes(path, 200_000) or b"" for path in paths if subject.tree.is_file(path)]
    return b"\n".join(data).decode(errors="replace")


def once_each(subject: Subject, findings: Iterable[tuple[object, Finding]]) -> Iterator[Finding]:
    """The first finding for each fault, and none in a subject that says it is not for Windows."""
    seen = set()
    for fault, finding in findings:
        if fault not in seen and not re.search(_NOT_FOR_WINDOWS, _declarations(subject)):
            seen.add(fault)
            yield finding


def is_seen_to(when: When) -> bool:
    return when.may_fail or when.knows_platform or when.handles_error


def catches(at: At, errors: str) -> bool:
    """Whether a Python `try` around the place names one of these errors, whatever it then does."""
    return is_tried(
        parser("python").parse(at.source.data).root_node.descendant_for_byte_range(at.start, at.end), errors
    )


def is_tried(node: "Node | None", errors: str) -> bool:
    while node and node.parent:
        if node.parent.type == "try_statement" and node.type == "block":
            heads = [
                (one.text or b"").partition(b":")[0] for one in node.parent.children if one.type == "except_clause"
            ]
            if any(re.search(errors.encode(), head) for head in heads):
                return True
        node = node.parent
    return False


def mentions(at: At, words: str) -> bool:
    return re.search(words, at.source.snippet.text) is not None
