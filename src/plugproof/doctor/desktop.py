"""Servers that Claude Desktop displaces. Of its configuration and its log, only names are taken."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from plugproof.doctor.finding import Finding
from plugproof.doctor.inventory import Inventory
from plugproof.errors import PlugproofError
from plugproof.model.policy import DESKTOP_FILE
from plugproof.policy.settings import table
from plugproof.policy.stores import is_present

_NAME = r"[\w .-]{1,64}"
_REPLACED = rf'Replacing plugin "({_NAME})" MCP server "({_NAME})": .{{0,200}} already provides it'
_BARRED = rf'Plugin "({_NAME})" .{{0,80}}?\(([\w .,-]{{1,999}})\)\. Overriding with no-ops'
_CONNECTED = rf"Connected to plugin:({_NAME}):({_NAME}) \("
_FACT = "cowork-server-stand-in"


def displaced_servers(found: Inventory) -> Iterator[Finding]:
    for folder in found.machine.desktop_dirs:
        if "memory" in table(found.read(path := folder / DESKTOP_FILE).get("mcpServers")):
            message = "in Cowork, its own server named memory displaces the one in Desktop's configuration"
            yield Finding("memory-server", "warning", message, "rename the server", str(path), "cowork-memory-server")
    for log in found.machine.desktop_logs:
        try:
            if is_present(log):
                yield from _from_log(log)
        except (OSError, PlugproofError) as error:
            found.skip(log, getattr(error, "strerror", None) or str(error))


def _from_log(log: Path) -> Iterator[Finding]:
    """The last word on each server counts."""
    if not os.path.isfile(log):
        raise PlugproofError("it is not a regular file")
    last: dict[tuple[str, str], Finding | None] = {}
    with log.open(encoding="utf-8", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if "lugin" not in line:
                continue
            if match := re.search(_CONNECTED, line):
                last[match[1], match[2]] = None
            elif match := re.search(_REPLACED, line):
                message = f"a connector replaced the server {match[2]} of {match[1]} in Cowork (line {number})"
                fix = "its tools have the connector's names there; disconnect the connector to use the plugin's own"
                last[match[1], match[2]] = Finding("server-replaced", "note", message, fix, str(log), _FACT)
            elif match := re.search(_BARRED, line):
                for server in match[2].split(", "):
                    message = f"policy left the server {server} of {match[1]} without tools in Cowork (line {number})"
                    fix = "ask your administrator about Desktop's policy on local servers"
                    last[match[1], server] = Finding("server-barred", "warning", message, fix, str(log), _FACT)
            elif "already provides it" in line or "Overriding with no-ops" in line:
                message = f"Cowork replaced a plugin's server with one that has no tools (line {number})"
                last["", ""] = Finding("server-replaced", "note", message, "read that line", str(log), _FACT)
    yield from filter(None, last.values())
