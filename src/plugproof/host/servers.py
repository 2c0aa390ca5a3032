"""The shape that Claude Code demands of MCP and LSP servers."""

from plugproof.host.shapes import (
    BOOLEAN,
    FILLED,
    POSITIVE,
    STRING,
    STRINGS,
    Shape,
    anything,
    array,
    each,
    filled,
    is_url,
    number,
    one_of,
    record,
    table,
    tagged,
    text,
    url,
)

RESERVED_SERVER_NAMES = ("workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser")

_ANY_SERVER: dict[str, Shape] = {"timeout": POSITIVE, "alwaysLoad": BOOLEAN}
_REMOTE: dict[str, Shape] = {**_ANY_SERVER, **each(STRING, "url headersHelper"), "headers": table(STRING)}
_OAUTH = record(
    {
        "clientId": STRING,
        "callbackPort": POSITIVE,
        "authServerMetadataUrl": url("https", "must be an https URL"),
        "scopes": FILLED,
    }
)

MCP_SERVER = tagged(
    "type",
    {
        "stdio": record({**_ANY_SERVER, "command": FILLED, "args": STRINGS, "env": table(STRING)}, ["command"]),
        **each(record({**_REMOTE, "oauth": _OAUTH}, ["url"]), "http streamable-http sse"),
        "ws": record(_REMOTE, ["url"]),
        "sdk": anything,
    },
    default="stdio",
)

LSP_SERVER = record(
    {
        "command": text((r".", "must not be empty"), (r"/|[^ ]*\Z", 'must have no space: arguments go in "args"')),
        "extensionToLanguage": filled(table(FILLED, key=text((r"\.", "must be named with a dot first")))),
        "args": array(FILLED),
        "env": table(STRING),
        "transport": one_of("stdio", "socket"),
        "workspaceFolder": STRING,
        "maxRestarts": number(least=0, whole=True),
        **each(anything, "initializationOptions settings"),
        **each(POSITIVE, "startupTimeout shutdownTimeout requestTimeout"),
        **each(BOOLEAN, "restartOnCrash diagnostics"),
    },
    required=["command", "extensionToLanguage"],
    closed=True,
)


def is_unusable_url(address: str) -> bool:
    """A variable is filled in first, and a blank address stands for a server that is not set up yet."""
    return bool(address.strip()) and "${" not in address and not is_url(address)
