"""Turn a scenario's steps into the scripted model's actions."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from plugproof.analysis.markdown import SHELL_LANGUAGES, parse_markdown
from plugproof.host.tool_names import COWORK_SHELL
from plugproof.live.lanes import Lane
from plugproof.live.model import Action, call, say
from plugproof.live.scenario import Scenario, Step
from plugproof.model.plugin import Plugin
from plugproof.source.text import File


class Played(NamedTuple):
    """`actions` are the step's own call, followed by those of the fences that it ran."""

    label: str
    step: Step
    actions: list[Action]


class Play:
    def __init__(self, scenario: Scenario, plugin: Plugin | None, lane: Lane) -> None:
        self.plugin, self.lane = plugin, lane
        self.shell = COWORK_SHELL if lane.setup.shell else "Bash"
        self.opening = say(scenario.prompt)
        self.played: list[Played] = []
        self._top = self._prepare(scenario.steps, "step ")

    @property
    def tools(self) -> list[str]:
        return list(dict.fromkeys([self.shell, *(one.actions[0].tool for one in self.played if one.actions[0].tool)]))

    @property
    def actions(self) -> list[Action]:
        return [self.opening, *(action for one in self.played for action in one.actions)]

    def script(self) -> Iterator[Action]:
        yield self.opening
        yield from self._perform(self._top)

    def scoped(self, name: str, kind: str) -> str:
        """The plugin's own skills and agents may be named without its prefix."""
        if not self.plugin:
            return name
        own = (d.listed_name for d in self.plugin.definitions if (d.kind == "agent") == (kind == "agent"))
        return f"{self.plugin.name}:{name}" if f"{self.plugin.name}:{name}" in own else name

    def _prepare(self, steps: list[Step], prefix: str) -> list[Played]:
        prepared = []
        for number, step in enumerate(steps, 1):
            what = step.get("tool") or step.get("skill") or step.get("agent") or f"prompt {step['prompt'][:40]}"
            prepared.append(Played(f"{prefix}{number} ({what})", step, [self._action(step)]))
            self.played.append(prepared[-1])
            prepared[-1].actions[0].inner = self._perform(self._prepare(step.get("steps", []), f"{prefix}{number}."))
        return prepared

    def _action(self, step: Step) -> Action:
        if "skill" in step:
            return call("Skill", skill=self.scoped(step["skill"], "skill"), args=step.get("args", ""))
        if "agent" in step:
            kind, prompt = self.scoped(step["agent"], "agent"), step.get("prompt", "Go ahead.")
            return call("Agent", subagent_type=kind, description="A step", prompt=prompt, run_in_background=False)
        if "tool" not in step:
            return say(step["prompt"])
        tool = self.shell if step["tool"] in ("Bash", COWORK_SHELL) else step["tool"]
        outputs = self.lane.shell_outputs if tool == self.shell else self.lane.outputs
        text = json.dumps(step.get("input", {}))
        for name, folder in (("plugin", self.lane.plugin), ("outputs", outputs)):
            text = text.replace("{{" + name + "}}", json.dumps(folder)[1:-1])
        arguments: dict[str, Any] = json.loads(text)
        return Action(tool, {"run_in_background": False, **arguments} if tool == "Agent" else arguments)

    def _perform(self, prepared: list[Played]) -> Iterator[Action]:
        for _, step, actions in prepared:
            yield actions[0]
            for code in parse_markdown(File("", actions[0].seen)).code if step.get("run") else ():
                if code.language in SHELL_LANGUAGES:
                    actions.append(call(self.shell, command=code.snippet.text))
                    yield actions[-1]
