"""Files that were saved in an encoding which Claude Code does not read."""

import re
from collections.abc import Iterator

from plugproof.host.manifest import DEFAULT_PLACES
from plugproof.model.subject import Subject
from plugproof.rules.base import Finding, error, refusal, rule
from plugproof.source.layout import CATALOG, MANIFEST
from plugproof.source.text import whole
from plugproof.source.tree import is_under

_DEFINITION = r"(?:\.claude/)?(?:(?:skills/[^/]+/)?SKILL|(?:commands|agents)/.+)\.md"


@rule(fact="utf16-files")
def file_is_utf16(subject: Subject) -> Iterator[Finding]:
    """A file is UTF-16, as `>` writes it in Windows PowerShell."""
    tree, help = subject.tree, "save it as UTF-8, then check again"
    for path in sorted({path for path, _ in tree.unread if is_under(path, subject.root)}):
        name = subject.relative(path)
        if not tree.is_utf16(path):
            continue
        if (subject.kind, name) in (("plugin", MANIFEST), ("marketplace", CATALOG)):
            yield refusal(whole(path), f"{name} is UTF-16, so the {subject.kind} does not load", help=help)
        elif subject.kind == "plugin" and name in (DEFAULT_PLACES["hooks"], DEFAULT_PLACES["mcpServers"]):
            yield error(whole(path), f"{name} is UTF-16, so nothing in it loads", help=help, on=["code", "cowork"])
        elif subject.kind != "marketplace" and re.fullmatch(_DEFINITION, name):
            yield error(whole(path), f"{name} is UTF-16, so its frontmatter is not read", help=help)
