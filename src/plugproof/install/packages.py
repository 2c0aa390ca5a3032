"""A plugin's locked npm packages.

Claude Code installs them into its cache, but loads a plugin of a local marketplace in place. So it is given a carrier,
a plugin that holds only package.json and the lock file, and what it installs for that is moved beside the vetted files.
"""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from plugproof.host.launchers import LOCK_FILES
from plugproof.install.files import PACKAGES
from plugproof.source.tree import Tree

_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")


def lock_file(folder: Path) -> str:
    """The name of the one that Claude Code goes by, or nothing."""
    names = LOCK_FILES if (folder / "package.json").is_file() else ()
    return next((name for name in names if (folder / name).is_file()), "")


def locked_packages(folder: Path) -> dict[str, str]:
    """Each NAME@VERSION, with the checksum or address that pins it."""
    if not (lock := lock_file(folder)):
        return {}
    document = _object(folder / lock)
    return dict(sorted(_bun_packages(document) if lock == "bun.lock" else _npm_packages(document)))


def _object(file: Path) -> dict[str, Any]:
    """Empty when it does not parse. Bun writes commas before closing brackets."""
    try:
        document = json.loads(re.sub(rb",(\s*[]}])", rb"\1", file.read_bytes()))
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _table(document: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := document.get(key), dict) else {}


def _npm_packages(document: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for place, entry in (_table(document, "packages") or _table(document, "dependencies")).items():
        if place and isinstance(entry, dict):
            name = entry.get("name") or place.rpartition(f"{PACKAGES}/")[2]
            yield f"{name}@{entry.get('version', '?')}", str(entry.get("integrity") or entry.get("resolved", ""))


def _bun_packages(document: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for entry in _table(document, "packages").values():
        if isinstance(entry, list) and entry:
            yield str(entry[0]), str(entry[-1])


def missing_import(folder: Path) -> str:
    """Says which script imports a dependency that is not there, or nothing."""
    names = _table(_object(folder / "package.json"), "dependencies")
    missing = "|".join(re.escape(name) for name in names if not (folder / PACKAGES / name).exists())
    pattern = re.compile(rf"""\b(?:require|import|from)\s*\(?\s*["']({missing})["'/]""".encode(errors="replace"))
    tree = Tree(str(folder), packed=True)
    for path in tree.files() if missing else ():
        if path.endswith(_SCRIPTS) and (match := pattern.search(tree.read_bytes(path) or b"")):
            return f"{path} imports {match[1].decode()}"
    return ""


def make_carrier(plugin: Path, carrier: Path) -> None:
    carrier.mkdir()
    for name in ("package.json", lock_file(plugin)):
        shutil.copyfile(plugin / name, carrier / name)


def move_packages(source: Path, target: Path) -> None:
    """From one node_modules to another. A package that the plugin ships was vetted, and stays."""
    target.mkdir(exist_ok=True)
    for entry in list(source.iterdir()):
        place = target / entry.name
        if not (place.exists() or place.is_symlink()):
            shutil.move(entry, place)
        elif entry.name.startswith("@") and place.is_dir():
            move_packages(entry, place)
