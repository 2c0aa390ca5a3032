"""Whether a policy admits an MCP server."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from plugproof.policy.settings import Settings, Table, desktop_list, is_on, listed, table


class Server(NamedTuple):
    """A plugin's server is named `plugin:PLUGIN:SERVER`. One without `url` runs `command`."""

    name: str
    command: tuple[str, ...] = ()
    url: str = ""


def url_matches(pattern: object, url: str) -> bool:
    """`*` stands anywhere. The host's case does not count, and a pattern without a path takes any."""
    wanted, given = (re.match(r"(?s)([^/]*//[^/?#]*?)\.?(:[\d*]+)?([/?#].*)?\Z", text) for text in (str(pattern), url))
    if not (wanted and given):
        return pattern == "*"
    origins = [(part[1] + (part[2] or "")).lower() for part in (given, wanted)]
    literal = {ord("["): "[[]", ord("?"): "[?]"}
    path = fnmatchcase(given[3] or "/", (wanted[3] or "*").translate(literal))
    return path and fnmatchcase(origins[0], origins[1].translate(literal))


def _matches(entry: Table, server: Server, by_name: bool = True) -> bool:
    if server.url and "serverUrl" in entry:
        return url_matches(entry["serverUrl"], server.url)
    if not server.url and "serverCommand" in entry:
        return list(server.command) == listed(entry["serverCommand"])
    return by_name and entry.get("serverName") == server.name


def list_answer(
    settings: Settings, policy: Table, server: Server | None, is_forced: bool
) -> tuple[bool | None, str] | None:
    """What the lists say against a server, or any when it is None. A project cannot turn off a forced plugin's."""
    scopes = [policy, *(scope for _, scope in settings.own_scopes)]
    binding = [
        policy,
        *(scope for name, scope in settings.own_scopes if not is_forced or name not in ("project", "local")),
    ]
    denied = [table(entry) for scope in binding for entry in listed(scope.get("deniedMcpServers"))]
    counted = scopes[:1] if is_on(policy.get("allowManagedMcpServersOnly")) else scopes
    lists = [listed(scope["allowedMcpServers"]) for scope in counted if "allowedMcpServers" in scope]
    allowed = [table(entry) for entries in lists for entry in entries]
    lists = lists if any("allowedMcpServers" in scope for scope in binding) else []
    if server and any(_matches(entry, server) for entry in denied):
        return False, "deniedMcpServers lists it"
    if lists and not allowed:
        return False, "allowedMcpServers is empty"
    if server is None:
        return (
            (None, "only if allowedMcpServers lists it")
            if lists
            else (True, "unless deniedMcpServers lists it")
            if denied
            else None
        )
    by_name = ":" not in server.name and not any(("serverUrl" if server.url else "serverCommand") in e for e in allowed)
    if (denied or lists) and "${" in " ".join((server.url, *server.command)):
        if not any(_matches(entry, server, by_name) for entry in allowed):
            return None, "it has a variable, whose value decides under allowedMcpServers or deniedMcpServers"
    elif lists and not any(_matches(entry, server, by_name) for entry in allowed):
        return False, "allowedMcpServers does not list it"
    return None


def desktop_answer(desktop: Table, server: Server | None) -> tuple[bool | None, str] | None:
    """What Desktop's own keys say against a plugin's server."""
    allowed, denied = (desktop_list(desktop, f"{kind}PluginMcpServers") for kind in ("allowed", "denied"))
    no_local = desktop.get("isLocalDevMcpEnabled") in (False, "false")
    if allowed == []:
        return False, "Desktop's allowedPluginMcpServers is empty"
    if server is None:
        keys = sorted(desktop.keys() & {"allowedPluginMcpServers", "deniedPluginMcpServers"})
        keys += ["isLocalDevMcpEnabled"] if no_local else []
        return (None, f"it depends on the server, under Desktop's {keys[0]}") if keys else None
    if not server.url:
        key = "isLocalDevMcpEnabled" if no_local else "allowedPluginMcpServers" if allowed else None
        return (False, f"Desktop's {key} bars local servers") if key else None

    def lists(entries: list[object]) -> bool:
        return any(url_matches(table(entry).get("serverUrl", entry), server.url) for entry in entries)

    if "deniedPluginMcpServers" in desktop and (denied is None or lists(denied)):
        return False, "Desktop's deniedPluginMcpServers bars it"
    return (False, "Desktop's allowedPluginMcpServers does not list it") if allowed and not lists(allowed) else None
