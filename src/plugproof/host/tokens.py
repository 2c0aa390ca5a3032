"""Which placeholders Claude replaces, and where."""

import re

PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}"
SKILL_DIR = "${CLAUDE_SKILL_DIR}"

# Each is replaced only as ${NAME}, and only in the body of these kinds of definition.
TOKENS = {
    "CLAUDE_PLUGIN_ROOT": ("skill", "command", "agent"),
    "CLAUDE_PLUGIN_DATA": ("skill", "command", "agent"),
    "CLAUDE_PROJECT_DIR": ("skill", "command", "agent"),
    "CLAUDE_SKILL_DIR": ("skill",),
    "CLAUDE_SESSION_ID": ("skill", "command"),
}

# All that Cowork expands in an MCP server's configuration.
COWORK_MCP_VARIABLES = frozenset({"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "CLAUDE_PLUGIN_ROOT"})

# `$N` stands for word N of the arguments, counted from 0. One backslash before it keeps it as typed, and so
# does a word of one or two capitals, as in US$5.
POSITIONAL = r"\$(?<!(?<!\\)\\\$)(?<!\b[A-Z]\$)(?<!\b[A-Z]{2}\$)([0-9])(?![0-9A-Za-z_])"


def is_replaced(name: str, kind: str, in_plugin: bool) -> bool:
    return kind in TOKENS.get(name, ()) and (in_plugin or not name.startswith("CLAUDE_PLUGIN_"))


def is_spared_positional(before: str, after: str) -> bool:
    """Whether newer hosts leave a `$N` alone, given the rest of its line: in an amount, or in a plain awk `print`."""
    if re.match(r"\.[0-9]|,[0-9]{3}(?![0-9])", after):
        return True
    prints = re.search(r"awk(?: +-F ?\S+)? +'\{ *print[ $0-9,]*$", before)
    return bool(prints and re.match(r"[ $0-9,]*\}'", after))
