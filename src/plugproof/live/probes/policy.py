"""Probes of what managed settings do."""

import shutil
from typing import Any

from plugproof.live.model import call
from plugproof.live.probes.lab import Files, Lab, expect, probe, write_files
from plugproof.live.probes.parts import toucher
from plugproof.live.session import Transcript
from plugproof.policy.settings import GUARD
from plugproof.source.layout import CATALOG, MANIFEST

_MOD = (
    "export function register(on) { on('session.start', async ($, e, next) => "
    "{ await $.fs.write('mod', ''); return next(e) }) }"
)


def _hooks(mark: str) -> dict[str, Any]:
    return {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}}


class _Machine:
    """It has a marketplace `corp` with the plugin `guard`, and a plugin `loose` that is passed by flag.

    Each hook, mod and server leaves a file that is named after it.
    """

    def __init__(self, lab: Lab, loose: Files | None = None) -> None:
        self.lab = lab
        catalog = {"name": "corp", "owner": {"name": "o"}, "plugins": [{"name": "guard", "source": "./p"}]}
        files = {"p/.claude-plugin/plugin.json": {"name": "guard"}, "p/hooks/hooks.json": _hooks("guard")}
        folder = lab.folder("corp", {CATALOG: catalog, **files})
        self.source = {"source": "directory", "path": str(folder)}
        waits = {"env": {"CLAUDE_CODE_SYNC_PLUGIN_INSTALL": "1"}}  # older versions install even a folder late
        self.registers = {"extraKnownMarketplaces": {"corp": {"source": self.source}}, **waits}
        self.forces = {**self.registers, "enabledPlugins": {"guard@corp": True}}
        self.loose = lab.plugin("loose", loose or {"hooks/hooks.json": _hooks("loose")})
        self.run = Transcript()
        lab.policy({})

    def marks(self, settings: object, files: Files | None = None) -> set[str]:
        """What a session leaves under this policy."""
        box = self.lab.box
        for old in (box.private / "policy").iterdir():
            shutil.rmtree(old) if old.is_dir() else old.unlink()
        write_files(box.private / "policy", {"managed-settings.json": settings, **(files or {})})
        self.run = self.lab.session([self.loose])
        left = [path for path in box.work.iterdir() if path.is_file()]
        for path in left:
            path.unlink()
        return {path.name for path in left}


@probe
def policy_syntax(lab: Lab) -> None:
    machine = _Machine(lab)
    expect(machine.marks("") == {"loose"}, "an empty file is accepted")
    for main, files in (("{,}", {}), ("[]", {}), ("{}", {"managed-settings.d/1.json": "{,}"})):
        machine.marks(main, files)
        expect(machine.run.code == 1 and not machine.run.init, f"it does not start with {files or main}")


@probe
def policy_files(lab: Lab) -> None:
    names = {"1.json": "first", ".2.json": "hidden", "3.jsonc": "suffix", "sub/4.json": "nested"}
    files = {f"managed-settings.d/{name}": _hooks(mark) for name, mark in names.items()}
    files["managed-settings.d/9.json"] = {"disableAllHooks": False}
    marks = _Machine(lab).marks({**_hooks("main"), "disableAllHooks": True}, files)
    expect(marks == {"main", "first", "loose"}, f"only visible .json files are merged, not {marks}")


@probe
def policy_unknown_keys(lab: Lab) -> None:
    machine = _Machine(lab)
    marks = machine.marks({"allowManagedHookOnly": True, "userPluginMarketplacesEnabled": False, **machine.forces})
    expect(marks == {"guard", "loose"}, "unknown keys restrict nothing")
    expect("allowManagedHookOnly" not in machine.run.stderr, "nothing is said")


@probe
def policy_value_types(lab: Lab) -> None:
    machine = _Machine(lab)
    marks = machine.marks({**_hooks("main"), **machine.registers, "enabledPlugins": ["guard@corp"]})
    expect(marks == {"main", "loose"}, "a list forces nothing, and the rest applies")
    expect(machine.marks({"disableAllHooks": "true"}) == {"loose"}, "the string does not disable hooks")
    expect(not machine.marks({"allowManagedHooksOnly": "true"}), "the string locks")


@probe
def policy_invalid_locks(lab: Lab) -> None:
    machine = _Machine(lab)
    marks = machine.marks({**machine.forces, "strictKnownMarketplaces": [machine.source["path"]]})
    expect(marks == {"loose"}, "an allowlist of strings admits no marketplace")
    expect(not machine.marks({"allowManagedHooksOnly": "yes"}), "an invalid value locks")


@probe
def managed_hook_shape(lab: Lab) -> None:
    machine = _Machine(lab)
    hooks = {**_hooks("main")["hooks"], "PreToolUse": [{"matcher": "Bash", "command": "true"}]}
    marks = machine.marks({"hooks": hooks, **machine.forces, "allowManagedHooksOnly": True})
    expect(marks == {"guard"}, f"the file's hooks are lost and its other keys apply, not {marks}")


@probe
def managed_only_keys(lab: Lab) -> None:
    machine = _Machine(lab)
    for folder in (lab.box.home, lab.box.work):
        write_files(folder, {".claude/settings.json": {"allowManagedHooksOnly": True, "strictKnownMarketplaces": []}})
    expect(machine.marks(machine.forces) == {"guard", "loose"}, "the keys restrict nothing")


@probe
def managed_disable_all_hooks(lab: Lab) -> None:
    machine = _Machine(lab)
    policy = {**machine.forces, **_hooks("main")}
    expect(machine.marks(policy) == {"main", "guard", "loose"}, "all hooks run without the key")
    expect(not machine.marks({**policy, "disableAllHooks": True}) and machine.run.init, "no hook runs")


@probe
def managed_hooks_only(lab: Lab) -> None:
    machine = _Machine(lab)
    marks = machine.marks({**machine.forces, **_hooks("main"), "allowManagedHooksOnly": True})
    expect(marks == {"main", "guard"}, "only managed and forced hooks run")
    expect("loose" in machine.run.loaded_plugins, "the other plugin still loads")


@probe
def forced_plugin_names(lab: Lab) -> None:
    machine = _Machine(lab)
    expect("guard" not in machine.marks({"enabledPlugins": {"guard@corp": True}}), "it needs its marketplace")
    renamed = {"extraKnownMarketplaces": {"other": {"source": machine.source}}, "enabledPlugins": {"guard@other": True}}
    expect("guard" not in machine.marks({**machine.registers, **renamed}), "the key must be the marketplace's name")
    ids = dict.fromkeys(("guard", "guards@corp", "guard@corps"), True)
    expect("guard" not in machine.marks({**machine.registers, "enabledPlugins": ids}), "other ids force nothing")
    expect("guard" in machine.marks(machine.forces), "the full id forces it")


@probe
def marketplace_lists(lab: Lab) -> None:
    machine = _Machine(lab)
    for key, entries, left in (
        ("strictKnownMarketplaces", [machine.source], {"guard", "loose"}),
        ("strictKnownMarketplaces", [{"source": "github", "repo": "a/b"}], {"loose"}),
        ("blockedMarketplaces", [machine.source], {"loose"}),
    ):
        expect(machine.marks({**machine.forces, key: entries}) == left, f"{key} {entries} leaves {sorted(left)}")


@probe
def skills_folder_plugins_dropped(lab: Lab) -> None:
    machine = _Machine(lab)
    files = {MANIFEST: {"name": "tucked"}, "hooks/hooks.json": _hooks("tucked")}
    write_files(lab.box.home / ".claude/skills/tucked", files)
    expect("tucked" in machine.marks({"strictKnownMarketplaces": [{"source": "skills-dir"}]}), "skills-dir admits it")
    expect("tucked" not in machine.marks({"strictKnownMarketplaces": [machine.source]}), "another list drops it")
    expect("tucked" not in machine.marks({"strictPluginOnlyCustomization": ["mcp"]}), "any lock drops it")


@probe
def mod_guard_options(lab: Lab) -> None:
    machine = _Machine(lab, {"hooks/hooks.json": {"modules": ["./m.js"]}, "hooks/m.js": _MOD})
    option = {"allowManagedModsOnly": True}
    lock = {"pluginConfigs": {GUARD: {"options": option}}}
    misplaced = {**option, "pluginConfigs": {GUARD: option, "sec-default@builtin": {"options": option}}}
    expect(machine.marks(misplaced) == {"mod"}, "elsewhere the option does nothing")
    expect(not machine.marks(lock), "in its place it refuses a user's mod")
    expect(machine.marks({**lock, "prependPlugins": []}) == {"mod"}, "a list without the guard loses it")


@probe
def managed_hook_scripts(lab: Lab) -> None:
    handlers = [{"type": "command", "command": command} for command in ("./guard.sh", "/opt/absent/guard")]
    lab.policy({"hooks": {"PreToolUse": [{"hooks": handlers}]}})
    write_files(lab.box.work, {"guard.sh": "#!/bin/sh\ntouch project\n"})
    lab.session([], call("Bash", command="touch called"))
    expect(lab.made("project"), "the project's script runs")
    expect(lab.made("called"), "the call goes ahead without the absent guard")


@probe
def managed_mcp_exclusive(lab: Lab) -> None:
    machine = _Machine(lab, {".mcp.json": {"s": toucher("server")}})
    expect(machine.marks({}) == {"server"}, "the plugin's server starts without the file")
    marks = machine.marks({}, {"managed-mcp.json": {"mcpServers": {"m": toucher("managed")}}})
    expect(marks == {"managed"}, "only the managed server starts")
