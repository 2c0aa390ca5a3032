"""The table of what runs where under a policy, and how two policies differ."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from plugproof.model.plugin import Plugin
from plugproof.model.policy import MCP_FILE
from plugproof.policy.evaluate import ORIGINS, SETTINGS_ORIGINS, Answer, Candidate, Component, evaluate
from plugproof.policy.marketplaces import NOT_REGISTERED
from plugproof.policy.servers import Server
from plugproof.policy.settings import ALIASES, Settings, enabled_plugins, policy_on

_IN_ORDER = ("prependPlugins", "appendPlugins", "args", "serverCommand")  # other lists are sets


class Row(NamedTuple):
    """`plugin` and `server` are empty in the table for any plugin."""

    origin: str
    component: Component
    surface: str
    runs: bool | None
    because: str
    plugin: str = ""
    server: str = ""


class Change(NamedTuple):
    row: Row
    was: bool | None


class Edit(NamedTuple):
    """A value, or one entry of a list, as JSON text. `key` is its dotted path."""

    key: str
    action: Literal["removed", "added"]
    value: str


def explain(settings: Settings, surfaces: Sequence[str], plugins: Sequence[Plugin] = ()) -> list[Row]:
    if plugins:
        return [row for plugin in plugins for row in _plugin_rows(settings, surfaces, plugin)]
    components: tuple[Component, ...] = ("hook", "mod", "mcp")
    return [
        Row(origin, component, surface, *_any_from(settings, origin, component, surface))
        for component in components
        for origin in ORIGINS
        if not (component == "mod" and origin in SETTINGS_ORIGINS)
        for surface in surfaces
    ]


def forced_plugins(settings: Settings, surface: str = "cli") -> list[Candidate]:
    ids = (key.partition("@") for key, enabled in enabled_plugins(policy_on(settings, surface)).items() if enabled)
    return [Candidate("forced-plugin", name, place) for name, _, place in ids if place and place not in NOT_REGISTERED]


def _any_from(settings: Settings, origin: str, component: Component, surface: str) -> Answer:
    """The row for forced plugins is about those that the policy forces, when there are any."""
    forced = forced_plugins(settings, surface) if origin == "forced-plugin" else []
    answers = {one.id: evaluate(settings, one, component, surface) for one in forced or [Candidate(origin)]}
    if len({answer.runs for answer in answers.values()}) == 1:
        return next(iter(answers.values()))
    return Answer(None, "it differs: " + "; ".join(f"{key}: {a.because}" for key, a in answers.items() if not a.runs))


def plugin_servers(plugin: Plugin) -> Iterator[Server]:
    for server in plugin.servers:
        command = (server.config["command"].string, *(word.string for word in server.config["args"].elements()))
        url = server.config["url"].string if server.transport != "stdio" else ""
        yield Server(f"plugin:{plugin.name}:{server.name}", () if url else command, url)


def _plugin_rows(settings: Settings, surfaces: Sequence[str], plugin: Plugin) -> Iterator[Row]:
    parts: list[tuple[Component, Server | None]] = [("mcp", server) for server in plugin_servers(plugin)]
    parts[:0] = [("mod", None)] if plugin.mods else []
    parts[:0] = [("hook", None)] if plugin.hooks else []
    name = (plugin.entry["name"].string if plugin.entry else "") or plugin.name
    scopes = (policy_on(settings, "cli"), *(scope for _, scope in settings.own_scopes))
    named = (key.partition("@") for scope in scopes for key in enabled_plugins(scope))
    in_settings = next((place for other, _, place in named if other == name and place not in NOT_REGISTERED), "")
    marketplace = plugin.marketplace.name if plugin.marketplace else in_settings
    for component, server in parts:
        for origin in ORIGINS:
            for surface in surfaces if origin not in SETTINGS_ORIGINS else ():
                answer = evaluate(settings, Candidate(origin, name, marketplace, server=server), component, surface)
                yield Row(origin, component, surface, *answer, name, server.name.rpartition(":")[2] if server else "")


def changes(old: list[Row], new: list[Row]) -> list[Change]:
    """Both tables have the same rows."""
    return [Change(after, before.runs) for before, after in zip(old, new, strict=True) if before.runs != after.runs]


def edits(old: Settings, new: Settings) -> list[Edit]:
    """How the managed settings and managed-mcp.json differ, however they are ordered or spread over files."""
    before, after = _entries(old), _entries(new)
    found = [Edit(key, "removed", value) for key, value in sorted(before - after)]
    found += [Edit(key, "added", value) for key, value in sorted(after - before)]
    return sorted(found, key=lambda edit: edit.key)


def _entries(settings: Settings) -> set[tuple[str, str]]:
    found: set[tuple[str, str]] = set()
    stack = [(key, value) for key, value in (settings.managed or {}).items() if key not in (*ALIASES, "$schema")]
    stack.append((MCP_FILE, settings.managed_mcp or {}))
    while stack:
        key, value = stack.pop()
        if isinstance(value, dict):
            stack += [(f"{key}.{name}", inner) for name, inner in value.items()]
        else:
            found.update((key, json.dumps(item, sort_keys=True, ensure_ascii=False)) for item in _items(key, value))
    return found


def _items(key: str, value: object) -> list[object]:
    """An empty allowlist admits nothing, and so differs from none. An empty list of rules or hooks does not."""
    if not isinstance(value, list) or key.rpartition(".")[2] in _IN_ORDER:
        return [value]
    return value if value or key.startswith(("permissions.", "hooks.")) else [value]
