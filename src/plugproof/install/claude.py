"""The user's Claude Code, driven through its `plugin` commands."""

import json
import os
import subprocess
from functools import cached_property
from pathlib import Path
from typing import Any

from plugproof.errors import PlugproofError
from plugproof.install.store import MARKETPLACE, plugin_id
from plugproof.source.places import CONFIG_VARIABLE, PLUGINS_VARIABLE

_TIMEOUT_SECONDS = 600
_PATH_VARIABLES = (CONFIG_VARIABLE, PLUGINS_VARIABLE)


class Claude:
    """It runs in `folder`, so that no project's settings have a say."""

    def __init__(self, given: str | None, folder: Path) -> None:
        self.given, self.folder = given, folder

    @cached_property
    def program(self) -> str:
        from plugproof.live.program import find_claude

        return str(find_claude(self.given))

    def plugin(self, *arguments: str) -> str:
        paths = {n: os.path.abspath(os.path.expanduser(os.environ[n])) for n in _PATH_VARIABLES if os.environ.get(n)}
        command = f"claude plugin {' '.join(arguments)}"
        try:
            ran = subprocess.run(
                [self.program, "plugin", *arguments],
                cwd=self.folder,
                env=os.environ | paths,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise PlugproofError(f"`{command}` did not end in {_TIMEOUT_SECONDS} seconds") from None
        if ran.returncode:
            raise PlugproofError(f"`{command}` failed: {(ran.stderr.strip() or ran.stdout.strip())[:2000]}")
        return ran.stdout

    def installed(self, name: str) -> dict[str, Any] | None:
        """What Claude Code says of our install of this plugin."""
        rows = self._rows("list")
        return next((row for row in rows if (row.get("id"), row.get("scope")) == (plugin_id(name), "user")), None)

    def register(self, marketplace: Path) -> None:
        """`marketplace add` would take the name from another marketplace without asking."""
        known = next((row for row in self._rows("marketplace", "list") if row.get("name") == MARKETPLACE), None)
        if known is None:
            self.plugin("marketplace", "add", str(marketplace))
        elif known.get("source") != "directory" or Path(str(known.get("path"))).resolve() != marketplace:
            raise PlugproofError(
                f"Claude Code has another marketplace named {MARKETPLACE}, at {known.get('installLocation')}. "
                f"If XDG_DATA_HOME has changed, set it back; else run `claude plugin marketplace remove {MARKETPLACE}`"
            )

    def _rows(self, *arguments: str) -> list[dict[str, Any]]:
        try:
            return [dict(row) for row in json.loads(self.plugin(*arguments, "--json"))]
        except (ValueError, TypeError):
            raise PlugproofError(f"{self.program} does not answer as Claude Code does") from None
