"""Settings from every scope, merged as Claude Code merges them. Values of the wrong type count as absent."""

from collections.abc import Iterable
from typing import Any, NamedTuple

Table = dict[str, Any]

GUARD = "cc-plugin-sec-default@builtin"
GUARD_NAMES = (GUARD, "sec-default@builtin")  # prependPlugins takes either; pluginConfigs only the first
MALFORMED_HOOKS = "(malformed hooks)"  # a key of our own, which reading adds to such a policy
ALIASES = {"additionalMarketplaces": "extraKnownMarketplaces", "allowedMarketplaces": "strictKnownMarketplaces"}
_REPLACED_BY_NAME = ("extraKnownMarketplaces", "managedMcpServers")
_ALLOWLISTS = ("strictKnownMarketplaces", "allowedMcpServers")
_FROM_EVERY_SOURCE = (
    *("env", "deniedMcpServers", "allowManagedMcpServersOnly", "disableClaudeAiConnectors", "allowAllClaudeAiMcps"),
    *("syncClaudeAiPlugins", "syncClaudeAiSkills"),
)
_CONTROLS = ("$schema", "managedSourcesBehavior", "wslInheritsWindowsSettings")


class Settings(NamedTuple):
    """The sources of one machine. `managed` is its file with the drop-ins merged in; None means that there is none.

    `desktop` is Claude Desktop's own managed configuration, and `ssh_host` the managed settings of an SSH host.
    """

    managed: Table | None = None
    os_policy: Table | None = None
    server: Table | None = None
    managed_mcp: Table | None = None
    flag: Table | None = None
    local: Table | None = None
    project: Table | None = None
    user: Table | None = None
    desktop: Table | None = None
    ssh_host: Table | None = None
    deployment: str = ""  # empty: either

    @property
    def own_scopes(self) -> list[tuple[str, Table]]:
        """What is not managed, strongest first."""
        scopes = (("--settings", self.flag), ("local", self.local), ("project", self.project), ("user", self.user))
        return [(name, without_aliases(scope)) for name, scope in scopes if scope]


def table(value: object) -> Table:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def is_on(value: object) -> bool:
    """For the managed locks, where even an invalid value counts as on. `disableAllHooks` is none of them."""
    return value is not None and value is not False and value != "false"


def without_aliases(settings: Table) -> Table:
    return {**{ALIASES[key]: value for key, value in settings.items() if key in ALIASES}, **settings}


def merge_files(files: Iterable[Table]) -> Table:
    """The main file, then the drop-ins in order: scalars are overwritten, lists joined, objects merged."""
    merged: Table = {}
    for file in files:
        merged = _merge(merged, without_aliases(file))
    return merged


def _merge(under: Table, over: Table) -> Table:
    merged = dict(under)
    for key, value in over.items():
        old = merged.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            merged[key] = {**old, **value} if key in _REPLACED_BY_NAME else _merge(old, value)
        elif isinstance(old, list) and isinstance(value, list):
            merged[key] = [*old, *(item for item in value if item not in old)]
        else:
            merged[key] = value
    return merged


def admin_policy(sources: Iterable[Table | None]) -> Table | None:
    """Of the managed sources, strongest first. By default only the first with any policy key is used."""
    present = [without_aliases(source) for source in sources if source is not None]
    speaking = [source for source in present if source.keys() - _CONTROLS]
    if not speaking:
        return {} if present else None
    top, *lower = speaking
    for source in lower:
        merges = top.get("managedSourcesBehavior") == "merge"
        top = _beneath(top, {key: value for key, value in source.items() if merges or key in _FROM_EVERY_SOURCE})
    return top


def _beneath(top: Table, lower: Table) -> Table:
    """Lists add up and the strictest lock holds, but an allowlist is taken whole from the higher source."""
    lower = {key: value for key, value in lower.items() if key != "parentSettingsBehavior"}
    merged = _merge(lower, top)
    merged |= {key: top[key] for key in _ALLOWLISTS if key in top}
    for key, value in lower.items():
        is_lock = value is True and key.startswith(("disable", "allowManaged", "strict"))
        if is_lock or (value is False and key.startswith("sync")):
            merged[key] = value
    return merged


def desktop_list(desktop: Table, key: str) -> list[Any] | None:
    """MDM holds lists as JSON text."""
    value = desktop.get(key)
    if isinstance(value, str):
        import json

        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, list) else None


def parent_settings(desktop: Table, surface: str) -> Table:
    """The restrictions that Desktop passes to the Claude Code that it starts."""
    parent: Table = {}
    if desktop.get("userPluginMarketplacesEnabled") in (False, "false"):
        keys = ("source", "repo", "url", "ref", "path")
        provisioned = desktop_list(desktop, "allowedPluginMarketplaces") or []
        parent["strictKnownMarketplaces"] = [
            {k: v for k, v in table(entry).items() if k in keys} for entry in provisioned
        ]
    if surface in ("desktop-code", "ssh") and desktop.keys() & {"managedMcpServers", "allowedPluginMcpServers"}:
        parent["strictPluginOnlyCustomization"] = ["mcp"]
    return parent


def policy_on(settings: Settings, surface: str) -> Table | None:
    """The managed settings in force on a surface. None when there are none."""
    if surface == "cowork-cloud":
        return None
    if surface == "ssh":
        sources = [settings.ssh_host]
    else:
        sources = [
            settings.server if surface not in ("cowork-local", "chat") else None,
            settings.os_policy,
            settings.managed,
        ]
    admin = admin_policy(sources)
    parent = parent_settings(settings.desktop or {}, surface) if not surface.startswith("cli") else {}
    if parent and (not admin or admin.get("parentSettingsBehavior") == "merge"):
        return _beneath(admin or {}, parent)
    return admin


def enabled_plugins(scope: Table | None) -> dict[str, bool]:
    return {key: value for key, value in table(table(scope).get("enabledPlugins")).items() if isinstance(value, bool)}


def plugin_only(policy: Table) -> list[str]:
    """The kinds of customization that may come from plugins alone."""
    kinds, lock = ["skills", "agents", "hooks", "mcp"], policy.get("strictPluginOnlyCustomization")
    return [kind for kind in kinds if (kind in lock if isinstance(lock, list) else is_on(lock))]


def guard_option(policy: Table, option: str) -> bool:
    """An option of the built-in guard, which a `prependPlugins` list that leaves it out unseats."""
    seats = policy.get("prependPlugins")
    is_seated = not isinstance(seats, list) or any(name in seats for name in GUARD_NAMES)
    config = table(table(policy.get("pluginConfigs")).get(GUARD))
    return is_seated and table(config.get("options")).get(option) in (True, "true")
