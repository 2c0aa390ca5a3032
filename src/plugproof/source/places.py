"""Where plugproof and Claude Code keep things for this user."""

import os
from pathlib import Path
from typing import Literal


def user_folder(kind: Literal["cache", "data", "config"]) -> Path:
    """The XDG variables count on every system."""
    if os.path.isabs(base := os.environ.get(f"XDG_{kind.upper()}_HOME", "")):
        return Path(base, "plugproof")
    from platformdirs import PlatformDirs

    folder: Path = getattr(PlatformDirs("plugproof", appauthor=False), f"user_{kind}_path")
    return folder


def claude_config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser()
