"""Small skills, agents and servers for probes to load, and ways to see what became of them."""

from collections.abc import Mapping
from typing import Any

from plugproof.live.model import Action, call, text_of
from plugproof.live.probes.lab import Files, expect
from plugproof.live.session import Transcript

CLOSED_URL = "http://127.0.0.1:9/"  # the box's own loopback, where nothing listens


def page(keys: str = "", body: str = "Body.") -> str:
    return f"---\ndescription: DD\n{keys}\n---\n{body}\n"


def skills(**texts: str) -> Files:
    return {f"skills/{name}/SKILL.md": text for name, text in texts.items()}


def agents(**keys: str) -> Files:
    return {f"agents/{name}.md": page(f"name: {name}\n{text}", f"AGENT-{name}.") for name, text in keys.items()}


def invoke(skill: str, args: str = "") -> Action:
    return call("Skill", skill=skill, args=args)


def spawn(agent: str) -> Action:
    return call("Agent", subagent_type=agent, description="Try", prompt="Go on", run_in_background=False)


def request_of(run: Transcript, agent: str) -> dict[str, Any]:
    """The first request of an agent made by `agents`."""
    found = [request for request in run.requests if f"AGENT-{agent}." in text_of(request.get("system"))]
    expect(found, f"the agent {agent} starts")
    return found[0]


def tools_of(run: Transcript, agent: str) -> set[str]:
    return {tool["name"] for tool in request_of(run, agent).get("tools") or ()}


def expect_text(text: str, has: list[str], lacks: list[str] | None = None) -> None:
    for part in has:
        expect(part in text, f"{part!r} appears")
    for part in lacks or ():
        expect(part not in text, f"{part!r} does not appear")


def expect_names(found: Any, *names: str, prefix: str = "") -> None:
    """Of the names found that start with `prefix`, there are exactly these."""
    ours = sorted(name.removeprefix(prefix) for name in found if name.startswith(prefix))
    expect(ours == sorted(names), f"exactly {sorted(names)} load, not {ours}")


def toucher(name: str) -> Mapping[str, Any]:
    """A server or command hook that only leaves a file in the working folder."""
    return {"command": "touch", "args": [name]}


def servers_of(run: Transcript) -> list[str]:
    return [server["name"] for server in run.init.get("mcp_servers", ())]
