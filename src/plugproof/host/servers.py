"""The shape that Claude Code demands of MCP and LSP servers."""

from collections.abc import Iterator
from typing import Any

from plugproof.host.shapes import (
    BOOLEAN,
    NUMBER,
    STRING,
    Fault,
    Trail,
    anything,
    array,
    one_of,
    record,
    refined,
    table,
    tagged,
    text,
)

RESERVED_SERVER_NAMES = ("workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser")

_FILLED = (r".", "must not be empty")
_PROCESS = {"args": array(STRING), "env": table(STRING)}
_REMOTE = record({"url": STRING, "headers": table(STRING), "timeout": NUMBER}, required=["url"])

MCP_SERVER = tagged(
    "type",
    {
        "stdio": record({"command": text(_FILLED), **_PROCESS, "timeout": NUMBER}, required=["command"]),
        **dict.fromkeys(("http", "streamable-http", "sse", "ws"), _REMOTE),
        "sdk": anything,
    },
    default="stdio",
)


def _has_extensions(extensions: dict[str, Any], trail: Trail) -> Iterator[Fault]:
    if not extensions:
        yield Fault(trail, "must not be empty")


LSP_SERVER = record(
    {
        "command": text(_FILLED, (r"/|[^ ]*\Z", 'must have no space: arguments go in "args"')),
        "extensionToLanguage": refined(
            table(STRING, key=text((r"\.", "must be named with a dot first"))), _has_extensions
        ),
        **_PROCESS,
        "transport": one_of("stdio", "socket"),
        "workspaceFolder": STRING,
        **dict.fromkeys(("initializationOptions", "settings"), anything),
        **dict.fromkeys(("startupTimeout", "shutdownTimeout", "requestTimeout", "maxRestarts"), NUMBER),
        **dict.fromkeys(("restartOnCrash", "diagnostics"), BOOLEAN),
    },
    required=["command", "extensionToLanguage"],
    closed=True,
)
