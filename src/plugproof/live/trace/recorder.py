"""The audit mod: writing it out, and reading its log."""

import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from plugproof.errors import PlugproofError
from plugproof.live.session import read_left
from plugproof.source.layout import MANIFEST

NAME = "plugproof-recorder"
_MOST_FILES = 1000


class Call(NamedTuple):
    plugin: str
    member: str
    details: tuple[str, ...]


class Log(NamedTuple):
    """`roots` are the folders of the plugins that loaded after the recorder."""

    calls: Counter[Call]
    roots: dict[str, str]
    unread: list[str]
    passed_over: int = 0  # files, past the limit


def write_recorder(folder: Path) -> Path:
    """Returns the folder that it will log into, which only the user can open."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PlugproofError(f"{folder} exists and is not an empty folder")
    log = folder.resolve() / "log"
    log.mkdir(mode=0o700, parents=True)
    files = {
        MANIFEST: json.dumps({"name": NAME, "description": "Counts what other mods call."}),
        "hooks/hooks.json": json.dumps({"modules": ["./recorder.js"]}),
        "hooks/recorder.js": Path(__file__).with_name("recorder.js").read_text("utf-8"),
        "hooks/folder.js": f"export const FOLDER = {json.dumps(log.as_posix())};",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text.rstrip() + "\n", "utf-8")
    return log


def read_log(path: Path) -> Log:
    """The recorder's folder, its log folder, or one file of the log."""
    path = path.resolve()
    folder = path / "log" if (path / "log").is_dir() else path
    files = [path] if path.is_file() else sorted(folder.glob("*.json"))
    log = Log(Counter(), {}, [], len(files[:-_MOST_FILES]))
    for file in files[-_MOST_FILES:]:
        try:
            document = json.loads(read_left(file, 2**20))
            if document["format"] != 1:
                raise PlugproofError(f"{file} has format {document['format']!r}; this plugproof reads format 1")
            rows = [
                (Call(str(r["plugin"]), str(r["call"]), tuple(map(str, r["details"]))), int(r["count"]))
                for r in document["rows"]
            ]
        except (ValueError, LookupError, TypeError, RecursionError):
            log.unread.append(file.name)
            continue
        for call, count in rows:
            if call.member == "loaded":
                log.roots[call.plugin] = "".join(call.details)
            else:
                log.calls[call] += count
    return log
