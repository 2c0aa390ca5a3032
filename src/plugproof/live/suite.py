"""Run scenarios on the real program, each on each of its surfaces, side by side."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from plugproof.live.box import Box, Mount, side_by_side
from plugproof.live.expectations import Judge
from plugproof.live.lanes import LANES, Lane, build_lane
from plugproof.live.play import Play
from plugproof.live.scenario import Scenario
from plugproof.live.session import Transcript, run_session
from plugproof.live.shipped import left_out_notes
from plugproof.model.json_file import read_settings_file
from plugproof.model.plugin import Plugin
from plugproof.rules.upload import plugin_has_bin
from plugproof.source.tree import Tree


class Options(NamedTuple):
    claude: Path
    surfaces: Sequence[str] = ()
    fidelity: str = "hostloop"
    desktop: str = ""
    managed: str | None = None
    isolated: bool = True


class Run(NamedTuple):
    """`completed` is false when the program did not start or ran out of time, so that no expectation was judged."""

    scenario: str
    surface: str
    passed: bool
    failures: list[str]
    seconds: float
    notes: list[str]
    completed: bool = True


class NotRun(NamedTuple):
    """`asked` when the command line or the scenario named the surface."""

    scenario: str
    surface: str
    reason: str
    asked: bool


class Report(NamedTuple):
    claude_code: str
    results: list[Run]
    not_run: list[NotRun]


def run_suite(plugin: Plugin, scenarios: Sequence[Scenario], options: Options) -> Report:
    jobs: list[tuple[Scenario, str]] = []
    not_run = []
    for scenario in scenarios:
        asked = options.surfaces or scenario.surfaces
        for surface in dict.fromkeys(asked or LANES):
            if surface == "cli" or options.isolated:
                jobs.append((scenario, surface))
            else:
                not_run.append(NotRun(scenario.name, surface, "the Cowork lanes need bubblewrap", bool(asked)))
    done = side_by_side(lambda job: _run(plugin, job[0], job[1], options), jobs)
    return Report(next((version for _, version in done if version), ""), [run for run, _ in done], not_run)


def _run(plugin: Plugin, scenario: Scenario, surface: str, options: Options) -> tuple[Run, str]:
    start, notes = time.perf_counter(), []
    with Box(options.isolated) as box:
        lane = build_lane(box, plugin, surface, options.fidelity, options.desktop)
        if options.managed and lane.policy_reaches:
            apply_policy(box, options.managed)
        elif options.managed:
            notes.append("a device's managed settings do not reach this surface, so they were not applied")
        play = Play(scenario, plugin, lane)
        transcript = perform(box, options.claude, scenario, play, lane)
        failures = list(dict.fromkeys(Judge(scenario, play, transcript).failures()))
    if surface != "cli":
        failures += [f"loading: {finding.message}" for finding in plugin_has_bin(plugin)]
    notes += left_out_notes(box.left_out, failures)
    seconds, ended = round(time.perf_counter() - start, 2), transcript.code is not None and not transcript.no_start
    run = Run(scenario.name, surface, not failures, failures, seconds, notes, ended)
    return run, transcript.init.get("claude_code_version", "")


def perform(box: Box, claude: Path, scenario: Scenario, play: Play, lane: Lane) -> Transcript:
    for folder in lane.folders:
        for name, text in (scenario.files or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
    settings = {**lane.settings, **({"disableSkillShellExecution": True} if scenario.expands_only else {})}
    if scenario.options:
        settings["pluginConfigs"] = {f"{play.plugin.name}@inline": {"options": scenario.options}}
    setup = lane.setup
    setup.allowed, setup.timeout, setup.approves = play.tools, scenario.timeout, True
    setup.arguments = [*setup.arguments, *(["--settings", json.dumps(settings)] if settings else [])]
    return run_session(box, claude, play.script(), setup)


def apply_policy(box: Box, managed: str) -> None:
    """The marketplaces that the policy keeps in folders of this machine come along, read-only."""
    box.set_policy(managed)
    tree = Tree(str(box.private / "policy"))
    for path in tree.files():
        for _, marketplace in read_settings_file(tree, path)["extraKnownMarketplaces"].items():
            folder = marketplace["source"]["path"].string
            if os.path.isabs(folder) and os.path.isdir(os.path.join(folder, ".claude-plugin")):
                copy = box.copy_folder(Tree(folder, folder), "", box.private / f"marketplace{len(box.mounts)}")
                box.mounts.append(Mount(copy, folder))
