"""Run every examination on one machine."""

import os
from pathlib import Path
from typing import NamedTuple

from plugproof.doctor.budget import Budget, budgets, over_budget
from plugproof.doctor.desktop import displaced_servers
from plugproof.doctor.faults import broken_plugins
from plugproof.doctor.finding import Finding
from plugproof.doctor.inventory import Inventory
from plugproof.doctor.names import absent_plugins, colliding_commands, hidden_from_cowork, shadowed_plugins
from plugproof.doctor.programs import missing_programs
from plugproof.doctor.switches import switched_off
from plugproof.policy.machine import Machine
from plugproof.source.tree import Unread

_EXAMINATIONS = (
    absent_plugins,
    broken_plugins,
    switched_off,
    shadowed_plugins,
    colliding_commands,
    missing_programs,
    displaced_servers,
    hidden_from_cowork,
)


class Diagnosis(NamedTuple):
    """`plugins` holds each id and folder, and whether it loads. `settings` are the sources that were read."""

    system: str
    config_dir: str
    settings: list[str]
    plugins: list[tuple[str, str, bool]]
    budgets: list[Budget]
    findings: list[Finding]
    unread: list[Unread]

    @property
    def passes(self) -> bool:
        return not self.unread and all(finding.severity == "note" for finding in self.findings)


def examine(machine: Machine, project: Path | None = None) -> Diagnosis:
    found = Inventory(machine, project)
    if machine.system == "windows" and not machine.is_running:
        found.skip("the registry", "its policy can be read only on that machine, without --root")
    for source in found.sources:
        if "policyHelper" in source.content and source.scope in ("managed", "os_policy"):
            found.skip(source.path, "its policyHelper is a program that supplies the policy, and was not run")
    if os.path.isdir(synced := machine.config_dir / "skills/synced"):
        found.skip(synced, "skills synced from the account are not counted in the list of skills")
    if not (found.sources or any(map(os.path.exists, (machine.config_dir, *machine.desktop_dirs)))):
        found.skip(machine.home, "it holds no configuration of Claude Code or Desktop")
    listed = budgets(found)
    findings = [*(finding for look in _EXAMINATIONS for finding in look(found)), *over_budget(found, listed)]
    findings.sort(key=lambda finding: finding.severity == "note")
    plugins = [(copy.id, copy.path, copy in found.active) for copy in found.copies]
    settings = [source.path for source in found.sources]
    return Diagnosis(machine.system, str(machine.config_dir), settings, plugins, listed, findings, found.unread)
