"""What Claude Code reads in the frontmatter of skills, commands and agents."""

import re

from plugproof.host.tool_names import ALIASES, BUILT_IN

BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)

_SKILL_KEYS = (
    "name", "description", "when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable",
    "allowed-tools", "disallowed-tools", "model", "effort", "context", "agent", "background", "hooks", "paths", "shell",
)  # fmt: skip
_AGENT_KEYS = (
    "name", "description", "tools", "disallowedTools", "model", "permissionMode", "maxTurns", "skills", "mcpServers",
    "hooks", "memory", "background", "effort", "isolation", "color", "initialPrompt",
)  # fmt: skip
KEYS = {"skill": _SKILL_KEYS, "command": _SKILL_KEYS, "agent": _AGENT_KEYS}
IGNORED_IN_PLUGIN_AGENTS = ("hooks", "mcpServers", "permissionMode")

SKILL_FLAGS = ("disable-model-invocation", "user-invocable", "background")
SKILL_CHOICES: dict[str, tuple[str, ...]] = {"context": ("fork", "inline"), "shell": ("bash", "powershell")}
AGENT_CHOICES: dict[str, tuple[str, ...]] = {
    "permissionMode": ("default", "manual", "acceptEdits", "auto", "dontAsk", "bypassPermissions", "plan"),
    "memory": ("user", "project", "local"),
    "isolation": ("worktree", "remote"),
}
MODEL_ALIASES = ("inherit", "sonnet", "opus", "haiku", "fable", "best", "opusplan")
BUILT_IN_AGENTS = ("general-purpose", "Explore", "Plan", "claude", "statusline-setup", "claude-code-guide", "fork")
TOOLS = (*BUILT_IN, *(alias for tool in BUILT_IN for alias in ALIASES.get(tool, ())))

# After compaction a skill keeps its first 5,000 tokens.
COMPACTED_SKILL_CHARACTERS = 20_000


def agent_key(name: str) -> str:
    """The Agent tool compares names without case, spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]", "", name.lower())
