"""Does it run? Asked in order: is the origin there at all, does the plugin load, do the keys allow the component."""

from typing import Literal, NamedTuple

from plugproof.host.surfaces import DEPLOYMENTS, support
from plugproof.policy.marketplaces import SKILLS_DIR, is_local, is_local_folder, refusal, registered_source
from plugproof.policy.servers import Server, desktop_answer, list_answer
from plugproof.policy.settings import (
    MALFORMED_HOOKS,
    Settings,
    Table,
    admin_policy,
    enabled_plugins,
    guard_option,
    is_on,
    listed,
    plugin_only,
    policy_on,
    table,
)

Component = Literal["hook", "mod", "mcp"]
ORIGINS = (
    *("managed", "forced-plugin", "installed-plugin", "plugin-dir", "skills-dir", "user-settings", "synced"),
    "desktop-marketplace",
)
SETTINGS_ORIGINS = ("managed", "user-settings")
POLICY_SURFACES = ("cli", "desktop-code", "cowork-local", "cowork-cloud", "chat", "ssh")
_OWN_MARKETPLACE = {"plugin-dir": "inline", "skills-dir": "skills-dir", "synced": "synced"}
_WITHHOLD_FROM_SSH = ("allowManagedHooksOnly", "disableAllHooks", "pluginConfigs", "disableSideloadFlags")


class Answer(NamedTuple):
    runs: bool | None
    because: str


class Candidate(NamedTuple):
    """Something from an origin. With no `name` it is any plugin from there, and with no `server` any server.

    `source` is that of its marketplace, where settings do not say. `is_relative`: the marketplace holds its files.
    """

    origin: str
    name: str = ""
    marketplace: str = ""
    source: Table | None = None
    is_relative: bool = True
    server: Server | None = None

    @property
    def id(self) -> str:
        return f"{self.name}@{_OWN_MARKETPLACE.get(self.origin, self.marketplace)}"


def evaluate(settings: Settings, candidate: Candidate, component: Component, surface: str) -> Answer:
    """Without a deployment, the answer is unknown where the two differ."""
    if not settings.deployment:
        usual, other = (evaluate(settings._replace(deployment=d), candidate, component, surface) for d in DEPLOYMENTS)
        if candidate.origin == "desktop-marketplace" or (usual.runs == other.runs and candidate.origin != "synced"):
            return other
        if usual.runs == other.runs or candidate.origin == "synced":
            return usual
        return Answer(None, f"{usual.because}; on a third-party deployment: {other.because}")
    case = _Case(settings, candidate, component, "cli" if surface == "cli-windows" else surface)
    answers = [answer for answer in (case.presence(), case.use(), case.loading(), case.keys()) if answer]
    for runs in (False, None):  # any no wins
        if found := next((answer for answer in answers if answer.runs is runs), None):
            return found
    return answers[-1] if answers else Answer(True, "no key restricts it")


def loads(settings: Settings, candidate: Candidate, surface: str = "cli") -> Answer:
    """Whether the plugin is loaded at all, whatever becomes of its components."""
    return _Case(settings, candidate, "hook", surface).loading() or Answer(True, "no key restricts it")


class _Case:
    def __init__(self, settings: Settings, candidate: Candidate, component: Component, surface: str) -> None:
        self.settings, self.candidate, self.component, self.surface = settings, candidate, component, surface
        self.origin = candidate.origin
        self.policy = policy_on(settings, surface) or {}
        self.in_cowork = surface in ("cowork-local", "chat")
        self.scopes = [] if surface in ("cowork-cloud", "ssh") else settings.own_scopes
        self.forced = enabled_plugins(self.policy)
        from_marketplace = self.origin in ("forced-plugin", "installed-plugin")
        self.is_forced = (from_marketplace and self.forced.get(candidate.id) is True) or (
            self.origin == "forced-plugin" and not candidate.name
        )
        known = (
            registered_source(scope, candidate.marketplace) for scope in (self.policy, *(s for _, s in self.scopes))
        )
        self.source = next(filter(None, known), candidate.source)

    def presence(self) -> Answer | None:
        """Whether things from this origin exist on the surface."""
        origin, surface = self.origin, self.surface
        if surface == "cowork-cloud":
            why = "cloud Cowork has only the account's plugins, and no managed settings"
            return None if origin == "synced" else Answer(False, why)
        if origin == "desktop-marketplace":
            return self._from_desktop()
        if surface == "ssh":
            return self._on_ssh_host()
        return self._in_cowork() if self.in_cowork and origin != "synced" else None

    def _on_ssh_host(self) -> Answer | None:
        if self.origin == "synced":
            return Answer(None, "no source says whether account plugins load on an SSH host")
        if self.origin not in ("managed", "forced-plugin"):
            return Answer(None, "only if it is set up on the SSH host, under that host's settings")
        if self.settings.ssh_host is not None:
            return None
        if self.settings.server:
            return Answer(None, "no source says whether server-managed settings apply on an SSH host")
        return Answer(False, "only the SSH host's own managed settings apply there")

    def _in_cowork(self) -> Answer | None:
        origin, settings = self.origin, self.settings
        if origin in ("managed", "forced-plugin"):
            if settings.server and not admin_policy([settings.os_policy, settings.managed]):
                return Answer(False, "server-managed settings never apply to Cowork")
            if (settings.desktop or {}).get("requireCoworkFullVmSandbox") in (True, "true"):
                return Answer(False, "requireCoworkFullVmSandbox keeps the device's settings out")
            return None
        if origin in ("user-settings", "skills-dir"):
            return Answer(None, "no source says that Cowork or Chat uses the user's own configuration")
        if origin == "installed-plugin" and self.is_forced:
            return None
        return Answer(False, "Cowork and Chat do not see what the command line installs")

    def _from_desktop(self) -> Answer | None:
        if self.surface == "cli":
            return Answer(False, "Desktop's marketplaces do not appear in the terminal")
        if self.surface != "ssh" or self.component != "hook":
            return None
        device = policy_on(self.settings, "cli") or {}
        if key := next((key for key in _WITHHOLD_FROM_SSH if device.get(key)), None):
            return Answer(False, f"with {key} on the device, hooks are not copied")
        return Answer(True, "copied, from Desktop 7.37095.0")

    def use(self) -> Answer | None:
        """Whether the surface uses this kind of component."""
        server = self.candidate.server
        kinds = ["remote-server", "stdio-server"]
        if server:
            kinds = ["remote-server" if server.url else "stdio-server"]
        states = {
            support(kind, self.surface, self.settings.deployment)
            for kind in (kinds if self.component == "mcp" else [self.component])
        }
        if states == {"yes"} or (self.surface == "ssh" and self.origin != "desktop-marketplace"):
            return None
        if states == {"skipped"}:
            skipped = "local servers" if self.component == "mcp" else f"{self.component}s"
            return Answer(False, f"{self.surface} skips {skipped}")
        if "yes" in states:
            return Answer(None, f"{self.surface} skips local servers")
        return Answer(None, f"no source says whether {self.surface} runs mods")

    def loading(self) -> Answer | None:
        origin, policy, candidate = self.origin, self.policy, self.candidate
        if origin in SETTINGS_ORIGINS:
            return None
        if origin in ("plugin-dir", "desktop-marketplace") and is_on(policy.get("disableSideloadFlags")):
            is_unclear = origin == "desktop-marketplace" and self.surface == "desktop-code"
            return Answer(None if is_unclear else False, "disableSideloadFlags bars the way that it is passed in")
        if origin == "forced-plugin" and not self.is_forced:
            return Answer(False, f"managed enabledPlugins does not set {candidate.id.rstrip('@')} to true")
        for name, scope in (("managed", policy), *self.scopes) if candidate.name else ():
            if (enabled := enabled_plugins(scope).get(candidate.id)) is not None:
                if not enabled:
                    return Answer(False, f"{name} enabledPlugins sets {candidate.id} to false")
                break
        if origin in ("forced-plugin", "installed-plugin"):
            return self._from_marketplace()
        for other, enabled in self.forced.items() if candidate.name else ():
            locks = origin != "synced" or (enabled and other != candidate.id)
            if locks and other.partition("@")[0].lower() == candidate.name.lower():
                return Answer(False, f"managed enabledPlugins names {other}, which shadows a copy of the same name")
        if origin == "skills-dir":
            key = "strictPluginOnlyCustomization" if plugin_only(policy) else refusal(policy, SKILLS_DIR)
            return Answer(False, f"{key} drops plugins in the skills folder") if key else None
        if origin == "synced" and any(
            scope.get("syncClaudeAiPlugins") is False
            for name, scope in (("", policy), *self.scopes)
            if name != "project"
        ):
            return Answer(None if self.in_cowork else False, "syncClaudeAiPlugins is false")
        own = admin_policy([self.settings.server, self.settings.os_policy, self.settings.managed]) or {}
        if origin == "desktop-marketplace" and "strictKnownMarketplaces" in own and self.surface != "ssh":
            is_listed = self.source is not None and not refusal(own, self.source)
            return (
                None
                if is_listed
                else Answer(None, "no source says whether strictKnownMarketplaces covers Desktop's marketplaces")
            )
        return None

    def _from_marketplace(self) -> Answer | None:
        policy, marketplace = self.policy, self.candidate.marketplace
        allowed = policy.get("strictKnownMarketplaces")
        if self.source is None:
            if allowed is not None and not any(
                entry != SKILLS_DIR and isinstance(entry, dict) for entry in listed(allowed)
            ):
                return Answer(False, "strictKnownMarketplaces admits no marketplace")
            if self.origin == "forced-plugin" and self.candidate.name:
                return Answer(False, f"extraKnownMarketplaces does not register {marketplace}, so nothing installs it")
            if allowed is not None:
                return Answer(None, "only if strictKnownMarketplaces lists its marketplace")
            blocks = listed(policy.get("blockedMarketplaces"))
            return (
                Answer(None if self.candidate.name else True, "unless blockedMarketplaces lists its marketplace")
                if blocks
                else None
            )
        if key := refusal(policy, self.source):
            return Answer(False, f"{key} keeps the marketplace {marketplace} out")
        waits = str(table(policy.get("env")).get("CLAUDE_CODE_SYNC_PLUGIN_INSTALL")) in ("1", "true", "True")
        if self.is_forced and not waits and not is_local(self.source) and self.surface != "cli":
            late = "without env.CLAUDE_CODE_SYNC_PLUGIN_INSTALL"
            return (
                Answer(False, f"{late}, each session starts before it is installed")
                if self.in_cowork
                else Answer(True, f"{late}, not in the first session")
            )
        return None

    def keys(self) -> Answer | None:
        if self.component == "mcp":
            return self._server_keys()
        policy, origin = self.policy, self.origin
        if policy.get("disableAllHooks") is True:
            return Answer(False, "managed disableAllHooks stops every hook and mod, the administrator's too")
        if origin == "managed" and MALFORMED_HOOKS in policy:
            return Answer(False, "a malformed guard drops the hooks of its file; plugproof check says which")
        if origin == "managed":
            return Answer(True, "only managed disableAllHooks stops managed hooks")
        if origin == "user-settings" and "hooks" in plugin_only(policy):
            return Answer(False, "strictPluginOnlyCustomization allows hooks from plugins only")
        switch = next(
            (
                (name, scope["disableAllHooks"])
                for name, scope in self.scopes
                if isinstance(scope.get("disableAllHooks"), bool)
            ),
            None,
        )
        if is_on(policy.get("allowManagedHooksOnly")):
            lock = "allowManagedHooksOnly"
        elif self.component == "mod" and guard_option(policy, "allowManagedModsOnly"):
            lock = "allowManagedModsOnly"
        elif switch and switch[1] and policy.get("disableAllHooks") is not False:
            lock = f"{switch[0]} disableAllHooks"
        else:
            return None
        if not self.is_forced:
            return Answer(
                None if self.in_cowork and " " in lock else False, f"{lock} leaves only the organization's own"
            )
        if self.component == "hook":
            return Answer(True, f"{lock} spares what managed enabledPlugins forces")
        if not self.candidate.name:
            return Answer(None, f"under {lock}, only if its marketplace is a managed local folder")
        is_vouched = registered_source(policy, self.candidate.marketplace) or self.source in listed(
            policy.get("strictKnownMarketplaces")
        )
        is_own = bool(is_vouched) and is_local_folder(self.source) and self.candidate.is_relative
        return Answer(is_own, f"{lock} spares only a mod that a managed marketplace holds in a local folder")

    def _server_keys(self) -> Answer | None:
        settings, origin = self.settings, self.origin
        if self.surface == "cowork-cloud":
            return None
        if settings.managed_mcp is not None and origin != "managed" and self.surface != "ssh":
            return Answer(False, "managed-mcp.json allows only its own servers")
        if origin == "user-settings" and "mcp" in plugin_only(self.policy):
            return Answer(False, "strictPluginOnlyCustomization allows servers from plugins only")
        through_desktop = self.surface != "cli" and origin in ("desktop-marketplace", "synced")
        said = [desktop_answer(settings.desktop or {}, self.candidate.server) if through_desktop else None]
        said.append(list_answer(settings, self.policy, self.candidate.server, self.is_forced))
        return min(
            (Answer(*one) for one in said if one),
            key=lambda answer: (False, None, True).index(answer.runs),
            default=None,
        )
