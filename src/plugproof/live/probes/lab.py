"""How a probe is written, and the bench that it works on."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from plugproof.live.box import Box, Ran
from plugproof.live.model import Action, say
from plugproof.live.program import run_claude
from plugproof.live.session import Setup, Transcript, run_session
from plugproof.source.layout import MANIFEST

Files = Mapping[str, Any]


class Contradiction(Exception):
    """The program did not do what the fact says."""


def expect(holds: object, what: str) -> None:
    """`what` says what the fact predicts, such as "the tool runs after exit 1"."""
    if not holds:
        raise Contradiction(what)


def write_files(folder: Path, files: Files) -> Path:
    """A dict or list becomes JSON, and a file that starts with `#!` gets its run bit."""
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
        (folder / name).chmod(0o755 if text.startswith("#!") else 0o644)
    return folder


class Lab:
    """One box with one program. Its home lasts from one run to the next."""

    def __init__(self, box: Box, claude: Path) -> None:
        self.box, self.claude = box, claude

    def folder(self, name: str, files: Files) -> Path:
        return write_files(self.box.folder(name), files)

    def plugin(self, name: str, files: Files, **manifest: Any) -> Path:
        return self.folder(f"plugins/{name}", {MANIFEST: {"name": name, **manifest}, **files})

    def policy(self, settings: Files) -> None:
        self.box.set_policy(write_files(self.box.private / "managed", {"managed-settings.json": settings}))

    def command(self, *arguments: str | Path) -> Ran:
        return run_claude(self.box, self.claude, *arguments)

    def session(self, plugins: Sequence[Path], *actions: Action, **setup: Any) -> Transcript:
        """A prompt is put first unless the actions start with one."""
        script = actions if actions and not actions[0].tool else (say("go"), *actions)
        return run_session(self.box, self.claude, script, Setup(plugins, **setup))

    def made(self, name: str) -> bool:
        """Whether something made this file in the working folder."""
        return (self.box.work / name).exists()


Probe = Callable[[Lab], None]
PROBES: dict[str, Probe] = {}


def probe(function: Probe) -> Probe:
    """Register the probe of the fact that the function is named after."""
    PROBES[function.__name__.replace("_", "-")] = function
    return function
