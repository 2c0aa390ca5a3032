"""The surfaces that a scenario can run on. The Cowork lanes imitate published observations; see docs/testing.md."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from plugproof.host.fact import fact
from plugproof.live.box import Box, Mount, Ran
from plugproof.live.session import Setup
from plugproof.model.plugin import Plugin
from plugproof.source.tree import Tree

LANES = ("cli", "cowork-local", "cowork-cloud")
_SESSION = "/sessions/calm-bright-owl"
_HOST_PLUGINS = "claude-hostloop-plugins/3f9a1c2e"


class Lane(NamedTuple):
    """`folders` are where files are put and looked for: where the shell starts, and the outputs."""

    setup: Setup
    folders: tuple[Path, ...]
    outputs: str
    shell_outputs: str
    settings: dict[str, Any]
    policy_applies: bool = True

    @property
    def plugin(self) -> str:
        return str(self.setup.plugins[-1]) if self.setup.plugins else ""


def build_lane(box: Box, plugin: Plugin | None, surface: str, fidelity: str = "hostloop", desktop: str = "") -> Lane:
    if plugin:
        return _lane_around(box, plugin, surface, fidelity, desktop)
    (empty := box.private / "no-plugin").mkdir()
    lane = _lane_around(box, Plugin(Tree(str(empty), packed=True), ""), surface, fidelity, desktop)
    lane.setup.plugins = []
    return lane


def _lane_around(box: Box, plugin: Plugin, surface: str, fidelity: str, desktop: str) -> Lane:
    name = re.sub(r"[^\w-]", "-", plugin.name)
    if surface == "cli":
        copy = box.copy_in(plugin, box.root / "plugins" / name)
        return Lane(Setup([copy]), (box.work,), str(box.work), str(box.work), {})
    is_split = surface == "cowork-local" and fidelity == "hostloop"
    copy = box.copy_in(plugin, box.temp / _HOST_PLUGINS if is_split else box.private / "plugin")
    dependencies = [mount for mount in box.mounts if not mount.writable]
    start, arguments = box.private / "start", ["--setting-sources", "user"]
    start.mkdir()
    if surface == "cowork-cloud":
        root, outputs = f"/root/.claude/plugins/synced/org_account/{name}", "/mnt/user-data/outputs"
        box.mounts += [
            Mount(box.home, "/root", True),
            Mount(start, "/home/claude", True),
            Mount(box.work, outputs, True),
            Mount(copy, root),
        ]
        setup = Setup([root], arguments=arguments, env={"HOME": "/root"}, cwd="/home/claude")
        return Lane(setup, (start, box.work), outputs, outputs, {}, policy_applies=False)
    version = re.sub(r"[^\w.-]|^\.+", "-", plugin.manifest["version"].string) or "1.0.0"
    root, outputs = f"{_SESSION}/mnt/.local-plugins/cache/local/{name}/{version}", f"{_SESSION}/mnt/outputs"
    in_vm = [Mount(start, _SESSION, True), Mount(box.work, outputs, True), Mount(copy, root)]
    settings = {"disableSkillShellExecution": True}
    if not is_split:
        box.mounts += in_vm
        setup = Setup([root], arguments=arguments, env={"HOME": _SESSION}, cwd=_SESSION)
        return Lane(setup, (start, box.work), outputs, outputs, settings, policy_applies=False)
    (vm_temp := box.private / "vm-tmp").mkdir()
    maps_paths = not (desktop and fact("cowork-root-host-path").holds_for(desktop))

    def shell(command: str) -> Ran:
        command = map_paths(command, f"/tmp/{_HOST_PLUGINS}", root) if maps_paths else command
        mounts = [Mount(vm_temp, "/tmp", True), *in_vm, *dependencies]
        return box.run(
            ["bash", "-c", command], env={"HOME": _SESSION}, cwd=_SESSION, mounts=mounts, timeout=setup.timeout
        )

    setup = Setup([f"/tmp/{_HOST_PLUGINS}"], arguments=arguments, env={"CLAUDE_CODE_IS_COWORK": "1"}, shell=shell)
    return Lane(setup, (start, box.work), str(box.work), outputs, settings)


def map_paths(command: str, host_root: str, vm_root: str) -> str:
    """Desktop turns the host's path into the VM's only where it starts a word, and is not run into other text."""
    return re.sub(rf"""(?<![^\s"'=(<>;|&`]){re.escape(host_root)}(?![^\s"'/);|&<>`])""", lambda _: vm_root, command)
