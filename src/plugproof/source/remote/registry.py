"""Marketplaces by name: those added to plugproof, and those that Claude Code knows."""

import json
import re
from pathlib import Path
from typing import Any

from plugproof.errors import PlugproofError
from plugproof.source.changes import write_atomically
from plugproof.source.places import claude_plugins_folder, user_folder
from plugproof.source.remote.spec import Source, format_source, parse_source, without_login


def _file() -> Path:
    return user_folder("config") / "marketplaces.json"


def read_object(path: Path, label: str = "") -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise PlugproofError(f"{label or path} is not valid JSON: {error}") from None
    if not isinstance(data, dict):
        raise PlugproofError(f"{label or path} does not hold a JSON object")
    return data


def added_marketplaces() -> dict[str, dict[str, str]]:
    """Each with its `source`, and the `token_variable` if it has one."""
    stored = read_object(_file()) if _file().exists() else {"format": 1, "marketplaces": {}}
    rows = stored.get("marketplaces")
    if (
        stored.get("format") != 1
        or not isinstance(rows, dict)
        or not all(isinstance(r, dict) and "source" in r for r in rows.values())
    ):
        raise PlugproofError(f"{_file()} is not in format 1, which this plugproof reads")
    return dict(rows)


def _store(marketplaces: dict[str, dict[str, str]]) -> None:
    write_atomically(_file(), json.dumps({"format": 1, "marketplaces": marketplaces}, indent=2).encode() + b"\n")


def add_marketplace(name: str, spec: str, token_variable: str | None) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]+", name) or name in ("gh", "npm"):
        raise PlugproofError(f"{name} cannot be a marketplace's name")
    if without_login(spec) != spec:
        raise PlugproofError("the address holds a login or a query, which is never stored; use --token-env")
    if (source := parse_source(spec)) is None:
        raise PlugproofError(f"{spec} is neither a path, a repository nor a URL")
    if token_variable and not (re.fullmatch(r"[A-Z_][A-Z0-9_]*", token_variable) and source["source"] == "url"):
        raise PlugproofError("--token-env takes the name of a variable, not its value, and is for a catalog's URL")
    row = {"source": format_source(source), **({"token_variable": token_variable} if token_variable else {})}
    _store({**added_marketplaces(), name: row})


def remove_marketplace(name: str) -> None:
    if name not in (marketplaces := added_marketplaces()):
        raise PlugproofError(f"no marketplace named {name} was added")
    _store({other: row for other, row in marketplaces.items() if other != name})


def find_marketplace(name: str) -> tuple[Source, str]:
    """The source and the token's variable. `name` may be a source itself."""
    if (row := added_marketplaces().get(name)) and (source := parse_source(row["source"])):
        return source, row.get("token_variable", "")
    known = claude_plugins_folder() / "known_marketplaces.json"
    theirs = read_object(known).get(name) if known.is_file() else None
    if isinstance(theirs, dict) and isinstance(theirs.get("source"), dict):
        return theirs["source"], ""
    if name == "claude-plugins-official":
        return {"source": "github", "repo": f"anthropics/{name}"}, ""
    if source := parse_source(name):
        return source, ""
    raise PlugproofError(f"no marketplace is known as {name}; run: plugproof marketplace add {name} SOURCE")
