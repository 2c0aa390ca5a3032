"""The values that Claude Code demands in a settings file. Each shape was measured on the real program."""

from collections.abc import Iterator
from typing import Any

from plugproof.host.permissions import fields
from plugproof.host.settings import SWITCHES
from plugproof.host.shapes import (
    BOOLEAN,
    NUMBER,
    OBJECT,
    POSITIVE,
    STRING,
    STRINGS,
    Fault,
    Shape,
    Trail,
    anything,
    array,
    each,
    either,
    number,
    one_of,
    or_null,
    record,
    table,
    tagged,
)

_NEEDS = {"github": "repo", "git": "url", "url": "url", "npm": "package", "file": "path", "directory": "path"}
SOURCES = {kind: record({key: STRING}, [key]) for kind, key in _NEEDS.items()} | {"settings": anything}
_PATTERNS = {kind: record({kind: STRING}, [kind]) for kind in ("hostPattern", "pathPattern")}
_LISTED = {**SOURCES, **_PATTERNS, "skills-dir": anything}
_PLUGIN_SOURCES = ("github", "url", "git-subdir", "npm", "archive", "command")


def _of_known_kind(*kinds: str) -> Shape:
    """A registered marketplace or plugin with a fault is skipped alone, unless its kind of source is unknown."""

    def check(entry: Any, trail: Trail) -> Iterator[Fault]:
        source = entry.get("source") if isinstance(entry, dict) else None
        if isinstance(source, dict) and isinstance(kind := source.get("source"), str):
            yield from one_of(*kinds)(kind, (*trail, "source", "source"))
            if kind == "settings" and isinstance(plugins := source.get("plugins"), list):
                yield from array(_of_known_kind(*_PLUGIN_SOURCES))(plugins, (*trail, "source", "plugins"))

    return check


def _registry(value: Any, trail: Trail) -> Iterator[Fault]:
    if isinstance(value, dict):
        yield from table(_of_known_kind(*_LISTED))(value, trail)


_COMMAND: dict[str, Shape] = {"type": one_of("command"), "command": STRING}
_TEXT_OR_TEXTS = either({str: anything, list: STRINGS})
_OPTIONS = table(either({str: anything, int: anything, float: anything, bool: anything, list: STRINGS}))
_SSH_HOST = record(
    {**each(STRING, "id name sshHost sshIdentityFile startDirectory"), "sshPort": number(whole=True)},
    required=["id", "name", "sshHost"],
)
_LENIENT_SWITCHES = {"disableBrowserExternalNavigation", "disableMobileSimulatorTools", "ultracode"}

_SHAPES: dict[str, Shape] = {
    **dict.fromkeys(SWITCHES - _LENIENT_SWITCHES, BOOLEAN),
    **each(
        STRING,
        """$schema advisorModel agent apiKeyHelper attributionProject autoMemoryDirectory awsAuthRefresh
        awsCredentialExport claudeMd customHeadersHelper downloadsMirrorUrl gcpAuthRefresh language minimumVersion model
        otelHeadersHelper outputStyle plansDirectory pluginTrustMessage prUrlTemplate processWrapper proxyAuthHelper
        requiredMaximumVersion requiredMinimumVersion timeFormat timeZone""",
    ),
    **each(
        STRINGS,
        """allowedHttpHookUrls availableModels claudeMdExcludes companyAnnouncements fallbackModel
        httpHookAllowedEnvVars pluginSuggestionMarketplaces""",
    ),
    **each(_TEXT_OR_TEXTS, "disabledMcpjsonServers enabledMcpjsonServers forceLoginOrgUUID"),
    **each(POSITIVE, "cleanupPeriodDays skillListingMaxDescChars"),
    "disableAutoMode": one_of("disable"),
    "disableDeepLinkRegistration": either({bool: anything, str: one_of("disable")}),
    **each(one_of("first-wins", "merge"), "managedSourcesBehavior parentSettingsBehavior"),
    **each(array(tagged("source", _LISTED)), "allowedMarketplaces strictKnownMarketplaces"),
    **each(_registry, "additionalMarketplaces extraKnownMarketplaces"),
    "allowedChannelPlugins": array(record(each(STRING, "marketplace plugin"), ["marketplace", "plugin"])),
    "attribution": either({bool: anything, dict: record({**each(STRING, "commit pr"), "sessionUrl": BOOLEAN})}),
    "autoMode": record({**each(STRINGS, "allow environment hard_deny soft_deny"), "classifyAllShell": BOOLEAN}),
    "autoUpdatesChannel": one_of("latest", "stable", "rc"),
    "blockedMarketplaces": array(tagged("source", {**_LISTED, "pluginDirectory": anything})),
    "daemonColdStart": one_of("transient", "ask"),
    "defaultShell": one_of("bash", "powershell"),
    "defaultView": one_of("chat", "transcript"),
    "desktopSessionCleanupPeriodDays": number(least=0, whole=True),
    "enabledPlugins": table(either({bool: anything, list: STRINGS})),
    "env": OBJECT,
    "feedbackDrafts": one_of("notify", "quiet", "off"),
    "feedbackSurveyRate": number(least=0, most=1),
    "fileSuggestion": record(_COMMAND, list(_COMMAND)),
    "modelOverrides": table(STRING),
    "pluginConfigs": table(record({"options": _OPTIONS, "mcpServers": table(_OPTIONS)})),
    "remote": record({"defaultEnvironmentId": STRING}),
    "skillListingBudgetFraction": number(above=0, most=1),
    "skillOverrides": table(one_of("on", "name-only", "user-invocable-only", "off")),
    "spinnerVerbs": record({"mode": one_of("append", "replace"), "verbs": STRINGS}, ["mode", "verbs"]),
    "sshConfigs": array(_SSH_HOST),
    "statusLine": record({**_COMMAND, "padding": NUMBER, "hideVimModeIndicator": BOOLEAN}, list(_COMMAND)),
    "tui": one_of("default", "fullscreen"),
    "voice": record({**each(BOOLEAN, "enabled autoSubmit"), "mode": one_of("hold", "tap")}),
    "workflowSizeGuideline": one_of("unrestricted", "small", "medium", "large"),
    "worktree": record({**each(STRINGS, "sparsePaths symlinkDirectories"), "baseRef": one_of("fresh", "head")}),
    **fields(""),
}
_MAY_BE_NULL = """
    allowManagedHooksOnly allowManagedMcpServersOnly allowManagedPermissionRulesOnly allowedMarketplaces
    autoContinueAtUsageLimit autoUploadSessions blockedMarketplaces channelsEnabled disableAgentView disableArtifact
    disableAutoMode disableBundledSkills disableClaudeAiConnectors disableCommandPluginSources
    disableDeepLinkRegistration disableRemoteControl disableSideloadFlags disableSkillShellExecution
    disableWindowsBashCommandSplit disableWorkflows enableAllProjectMcpServers enableArtifact enableWorkflows
    enforceAvailableModels fastModePerSessionOptIn feedbackDrafts fileCheckpointingEnabled isolatePeerMachines
    remoteControlAtStartup skipAutoPermissionPrompt skipDangerousModePermissionPrompt skipWebFetchPreflight
    strictKnownMarketplaces syncClaudeAiPlugins syncClaudeAiSkills useAutoModeDuringPlan
"""
VALUES = _SHAPES | {key: or_null(_SHAPES[key]) for key in _MAY_BE_NULL.split()}

SETTINGS = record(VALUES)
"""A fault here drops the whole file, unless it is a policy. A wrong value under another key costs only itself."""

# Settings whose value, or whose `command`, is a line that Claude Code hands to a shell.
COMMAND_SETTINGS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper"),
    *("customHeadersHelper", "proxyAuthHelper", "processWrapper"),
    *("statusLine", "subagentStatusLine", "fileSuggestion"),
)
