"""The real Claude Code program: finding it, and starting it in a box."""

import os
import re
import shutil
from importlib.util import find_spec
from pathlib import Path

from plugproof.errors import PlugproofError
from plugproof.live.box import Box, Mount, Ran

OFFLINE = {"ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}


def bundled_claude() -> Path | None:
    """The copy that the extra `live` brings."""
    spec = find_spec("claude_agent_sdk")
    if not (spec and spec.origin):
        return None
    path = Path(spec.origin).parent / "_bundled" / ("claude.exe" if os.name == "nt" else "claude")
    return path if path.is_file() else None


def find_claude(given: str | None = None) -> Path:
    path = shutil.which(given) if given else bundled_claude()
    if path is None:
        missing = f"{given} is not a program" if given else "this needs Claude Code"
        raise PlugproofError(f'{missing}; install plugproof with the extra "live", or pass --claude PATH')
    return Path(path).resolve()


def admit(box: Box, claude: Path) -> None:
    """Let the box see the program. An older one from npm is a script that needs its package."""
    place = claude.parent if claude.suffix in (".js", ".cjs", ".mjs") else claude
    if Mount(place, str(place)) not in box.mounts:
        box.mounts.append(Mount(place, str(place)))


def run_claude(box: Box, claude: Path, *arguments: str | Path) -> Ran:
    """A command that needs no model, such as `plugin validate`."""
    admit(box, claude)
    nowhere = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}  # or `plugin marketplace add` keeps trying the real API
    return box.run([str(claude), *map(str, arguments)], env=OFFLINE | nowhere)


def claude_version(claude: Path, isolated: bool = True) -> str:
    with Box(isolated) as box:
        ran = run_claude(box, claude, "--version")
    if match := re.match(r"(\d+(?:\.\d+)+) \(Claude Code\)", ran.stdout):
        return match[1]
    raise PlugproofError(f"{claude} does not answer as Claude Code does: {(ran.stderr or ran.stdout).strip()[:200]}")
