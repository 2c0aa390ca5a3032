"""Where plugproof and Claude Code keep things for this user."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

CONFIG_VARIABLE = "CLAUDE_CONFIG_DIR"
PLUGINS_VARIABLE = "CLAUDE_CODE_PLUGIN_CACHE_DIR"


def user_folder(kind: Literal["cache", "data", "config"]) -> Path:
    """The XDG variables count on every system."""
    if os.path.isabs(base := os.environ.get(f"XDG_{kind.upper()}_HOME", "")):
        return Path(base, "plugproof")
    from platformdirs import PlatformDirs

    folder: Path = getattr(PlatformDirs("plugproof", appauthor=False), f"user_{kind}_path")
    return folder


def claude_config_folder(env: Mapping[str, str] = os.environ, home: Path | None = None) -> Path:
    return _folder(env.get(CONFIG_VARIABLE) or (home or Path.home()) / ".claude")


def claude_plugins_folder(env: Mapping[str, str] = os.environ, home: Path | None = None) -> Path:
    return _folder(env.get(PLUGINS_VARIABLE) or claude_config_folder(env, home) / "plugins")


def _folder(path: str | Path) -> Path:
    return Path(os.path.expanduser(path)).absolute()
