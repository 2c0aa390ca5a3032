"""What a setting switches off, with the key and the file that holds it."""

import re
from collections.abc import Iterator

from plugproof.doctor.finding import Finding
from plugproof.doctor.inventory import Copy, Inventory
from plugproof.model.policy import MCP_FILE
from plugproof.policy.evaluate import Answer, Candidate, Component, evaluate, loads
from plugproof.policy.explain import plugin_servers
from plugproof.policy.machine import OWN_SCOPES, Source
from plugproof.policy.settings import enabled_plugins, without_aliases
from plugproof.rules.base import Severity

_FACT = "settings-switch-off"


def runs(found: Inventory, candidate: Candidate, component: Component) -> Answer:
    return evaluate(found.settings._replace(deployment="standard"), candidate, component, "cli")


def switched_off(found: Inventory) -> Iterator[Finding]:
    for copy in found.copies:
        if (answer := loads(found.settings, copy.candidate)).runs is False:
            yield _finding(found, "plugin-off", f"{copy.id} does not load", answer, copy.path)
        elif not found.is_on(copy):
            message = f"{copy.id} does not load: no enabledPlugins sets it to true"
            yield Finding(
                "plugin-off", "note", message, "enable it with /plugin", copy.path, "installed-plugin-records"
            )
        elif answer.runs is None:
            found.skip(copy.path, f"whether {copy.id} loads is unknown: {answer.because}")
    for copy in found.active:
        for name, what, answer in _parts(found, copy):
            if answer.runs is False:
                yield _finding(found, name, what, answer, copy.path)
            elif answer.runs is None:
                found.skip(copy.path, f"it is unknown whether {what}: {answer.because}")
    for source, candidate, hooks in found.settings_hooks():
        if hooks and (answer := runs(found, candidate, "hook")).runs is False:
            yield _finding(found, "hooks-off", f"the hooks in {source.path} are off", answer, source.path)


def _parts(found: Inventory, copy: Copy) -> Iterator[tuple[str, str, Answer]]:
    if copy.plugin.hooks:
        yield "hooks-off", f"the hooks of {copy.id} are off", runs(found, copy.candidate, "hook")
    if copy.plugin.mods:
        yield "mod-off", f"the mod of {copy.id} is off", runs(found, copy.candidate, "mod")
    for server in plugin_servers(copy.plugin):
        answer = runs(found, copy.candidate._replace(server=server), "mcp")
        yield "server-off", f"the MCP server {server.name} is off", answer


def _finding(found: Inventory, name: str, what: str, answer: Answer, otherwise: str) -> Finding:
    """Disabling one's own plugin is a choice, not a fault."""
    source, key = next(((s, key) for s in found.sources if (key := _deciding_key(s, answer.because))), (None, ""))
    is_own = source is not None and source.scope in OWN_SCOPES
    severity: Severity = "note" if is_own and key == "enabledPlugins" else "warning"
    fix = f"change {key} in that file" if is_own else f"ask your administrator about {key or 'the policy'}"
    return Finding(name, severity, f"{what}: {answer.because}", fix, source.path if source else otherwise, _FACT)


def _deciding_key(source: Source, because: str) -> str:
    """The evaluator's reason starts with the key, or with its scope and then the key."""
    words = because.replace(",", "").split()
    scope = words.pop(0) if words[0] in (*OWN_SCOPES, "managed") else ""
    key, content = words[0], without_aliases(source.content)
    if source.scope in ("managed_mcp", "desktop"):
        return key if (source.scope, key) == ("managed_mcp", MCP_FILE) else ""
    if scope and scope != (source.scope if source.scope in OWN_SCOPES else "managed"):
        return ""
    if key == "enabledPlugins":
        holds = not enabled_plugins(content).keys().isdisjoint(re.findall(r"[^\s,]+@[^\s,]+", because))
    elif key == "allowManagedModsOnly":
        holds = key in str(content.get("pluginConfigs"))
    else:
        holds = key in content and (content[key] is False) == key.startswith("sync")
    return key if holds else ""
