"""Scenarios made from the plugin itself, for when its author wrote none."""

from collections.abc import Iterator

from plugproof.analysis.grading import effects_of
from plugproof.analysis.instructions import body_page
from plugproof.live.payload import sample_input
from plugproof.live.scenario import Scenario, Step
from plugproof.live.session import Transcript
from plugproof.model.definition import Definition
from plugproof.model.plugin import Plugin
from plugproof.model.server import McpServer

_SKILLS_A_RUN = 20


def harmless_steps() -> list[Step]:
    file = {"file_path": "{{outputs}}/notes.txt"}
    inputs = {tool: sample_input(tool) | (file if tool != "Bash" else {}) for tool in ("Bash", "Write", "Read", "Edit")}
    return [{"tool": tool, "input": arguments} for tool, arguments in inputs.items()]


def needs_network(server: McpServer) -> bool:
    argv = [server.config["command"].string, *(argument.string for argument in server.config["args"].elements())]
    return server.transport != "stdio" or any(kind == "network" for kind, _ in effects_of(argv))


def smoke_scenarios(plugin: Plugin | None) -> list[Scenario]:
    """Everything loads, every skill expands with no token left over, and no hook fails on a harmless call."""
    steps = [{**step, "expect": {"blocked": False}} for step in harmless_steps()]
    expect = {"blocked": False, "hook_errors": False}
    if not plugin:
        return [Scenario("smoke", steps, expect)]
    skills = [definition for definition in plugin.definitions if definition.kind != "agent"]
    loaded = {
        "skills": [skill.listed_name for skill in skills if skill.frontmatter["user-invocable"].raw is not False],
        "agents": [agent.listed_name for agent in plugin.agents],
        "servers": [server.name for server in plugin.servers if not needs_network(server)],
    }
    scenarios = [Scenario("smoke", steps, {**expect, "loaded": loaded}, expands_only=True, is_smoke=True)]
    for first in range(0, len(skills), _SKILLS_A_RUN):
        name = "smoke: skills" + (f" from {first + 1}" if len(skills) > _SKILLS_A_RUN else "")
        scenarios.append(
            Scenario(name, list(map(expansion, skills[first : first + _SKILLS_A_RUN])), {}, expands_only=True)
        )
    return scenarios


def not_tried(plugin: Plugin, transcript: Transcript) -> Iterator[str]:
    """What a smoke test that passed says nothing about."""
    if events := transcript.not_fired(plugin.hooks):
        yield f"not tried: the hooks on {', '.join(events)}; write a scenario for them, or use fire"
    if servers := [server.name for server in plugin.servers if needs_network(server)]:
        yield f"not tried, for want of a network: the MCP server {', '.join(servers)}"


def expansion(skill: Definition) -> Step:
    step = (
        {"prompt": f"/{skill.listed_name}"} if skill.flag("disable-model-invocation") else {"skill": skill.listed_name}
    )
    return {**step, "no_tokens": not body_page(skill).teaches}
