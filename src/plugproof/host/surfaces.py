"""Where a plugin can run or be submitted, and which of its components each place uses."""

from collections.abc import Iterable
from typing import Literal

SURFACES = {
    "cli": "Claude Code in a terminal or IDE on Linux or macOS",
    "cli-windows": "Claude Code on Windows",
    "desktop-code": "The Code tab of Claude Desktop, on the user's computer",
    "cowork-local": "Cowork on the user's computer: hooks and file tools on the host, the shell in a Linux VM",
    "cowork-cloud": "Cowork in a cloud container",
    "chat": "Chat on claude.ai or in Claude Desktop",
    "ssh": "The Code tab of Claude Desktop, on a remote host",
    "org-upload": "Upload or sync of a plugin to a claude.ai organization",
    "skill-upload": "Upload of a single skill to claude.ai",
}
DEFAULT_TARGETS = ("cli", "cowork-local", "cowork-cloud")
DEPLOYMENTS = ("standard", "third-party")

Support = Literal["yes", "skipped", "unknown", "-"]
_LETTERS: dict[str, Support] = {"Y": "yes", "N": "skipped", "?": "unknown", "-": "-"}

# One letter a surface, in the order of SURFACES. "-": the surface only carries the component, or never meets it.
_SUPPORT = {
    "skill": "YYYYYYY--",
    "command": "YYYYYYY--",
    "agent": "YYYYYNY--",
    "hook": "YYYYYNY--",
    "mod": "YYY??NN--",
    "stdio-server": "YYYYYNY--",
    "remote-server": "YYYYYYY--",
    "lsp-server": "YYYNNN?--",
    "output-style": "YYYNNN?--",
    "theme": "YYYNNN?--",
    "settings": "YYYNNN?--",
    "project": "YYYNN-Y--",
}
_THIRD_PARTY = {"hook": "YYYYYYY--", "mod": "YYYY?YN--"}
COMPONENTS = tuple(_SUPPORT)

_GROUPS = {
    "all": tuple(SURFACES),
    "code": ("cli", "cli-windows", "desktop-code", "ssh"),
    "cowork": ("cowork-local", "cowork-cloud"),
    "posix": ("cli", "desktop-code", "cowork-local", "cowork-cloud", "ssh"),
}


def support(component: str, surface: str, deployment: str = "standard") -> Support:
    row = (deployment == "third-party" and _THIRD_PARTY.get(component)) or _SUPPORT[component]
    return _LETTERS[row[_GROUPS["all"].index(surface)]]


def expand(names: Iterable[str], deployment: str = "standard") -> tuple[str, ...]:
    """Surfaces in their usual order. A name is a surface, a group, or a component: all surfaces that use it."""
    found: set[str] = set()
    for name in names:
        if name in SURFACES:
            found.add(name)
        else:
            found.update(_GROUPS.get(name) or (s for s in SURFACES if support(name, s, deployment) == "yes"))
    return tuple(surface for surface in SURFACES if surface in found)
