"""The mod that refuses other mods, and the marketplace that holds it."""

import json
from collections.abc import Sequence
from pathlib import Path

from plugproof.errors import PlugproofError
from plugproof.host.mod_api import MEMBERS, selects
from plugproof.source.layout import CATALOG, MANIFEST

GATE, GATE_MARKETPLACE = "mod-gate", "plugproof-gate"
GATE_ID = f"{GATE}@{GATE_MARKETPLACE}"
HIGHEST_REACH = max(member.reach for member in MEMBERS.values())


def json_file(data: object) -> bytes:
    return (json.dumps(data, indent=2) + "\n").encode()


def denied_members(patterns: Sequence[str]) -> list[str]:
    """A pattern is a member such as `http.fetch`, or all of a noun, as in `process.*`."""
    denied: set[str] = set()
    for pattern in patterns:
        name = pattern.removeprefix("$.")
        members = [member for member in MEMBERS if selects(name, member)]
        if not members or name.startswith("!"):
            raise PlugproofError(f"{pattern} is not a call that a mod can make. Write it like http.fetch or process.*")
        denied.update(members)
    return sorted(denied)


def gate_files(most: int | None, denied: Sequence[str]) -> dict[str, bytes]:
    """By their paths in the policy folder."""
    rules = {
        "most": HIGHEST_REACH if most is None else most,
        "denied": denied_members(denied),
        "reach": {name: member.reach for name, member in sorted(MEMBERS.items())},
    }
    module = Path(__file__).with_name("gate.js").read_text("utf-8").replace("__RULES__", json.dumps(rules, indent=2))
    about = {"name": GATE, "description": "Refuses mods that make calls which the organization does not allow."}
    owner = {"name": "Your organization"}
    catalog = {"name": GATE_MARKETPLACE, "description": "Holds the mod gate.", "owner": owner}
    files = {
        CATALOG: json_file({**catalog, "plugins": [{**about, "source": f"./{GATE}"}]}),
        f"{GATE}/{MANIFEST}": json_file({**about, "version": "1.0.0", "author": owner}),
        f"{GATE}/hooks/hooks.json": json_file({"modules": ["./gate.js"]}),
        f"{GATE}/hooks/gate.js": module.encode(),
    }
    return {f"{GATE_MARKETPLACE}/{path}": content for path, content in files.items()}
