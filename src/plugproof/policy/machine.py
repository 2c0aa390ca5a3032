"""Where Claude keeps its files on macOS, Linux and Windows, and the settings that one machine holds."""

import getpass
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from plugproof.errors import PlugproofError
from plugproof.host.settings import POLICY_FOLDERS
from plugproof.model.policy import DROP_INS, MAIN_FILE, MCP_FILE
from plugproof.policy.settings import Settings, Table, merge_files
from plugproof.policy.stores import names_in, read_if_present, read_plist, read_registry_settings, read_registry_values
from plugproof.source.places import claude_config_folder, claude_plugins_folder
from plugproof.source.tree import Unread

SYSTEMS = tuple(POLICY_FOLDERS)
OWN_SCOPES = ("local", "project", "user")
_THIS_SYSTEM = {"darwin": "macos", "win32": "windows"}.get(sys.platform, "linux")
_CODE_KEY, _DESKTOP_KEY = r"SOFTWARE\Policies\ClaudeCode", r"SOFTWARE\Policies\Claude"
_Reader = Callable[[str], Table | None]


class Source(NamedTuple):
    """One file or registry key. `scope` is a field of Settings, or `user_policy` for the user's registry key."""

    scope: str
    path: str
    content: Table


class Reading(NamedTuple):
    """`sources` are strongest first. `failed` are those that exist but cannot be read, each with its scope."""

    settings: Settings
    sources: list[Source]
    failed: list[tuple[str, Unread]]


class Machine:
    """`root` stands for `/` or `C:\\`. With `home`, this process's variables say nothing about the machine."""

    def __init__(self, home: str | Path | None = None, root: str | Path | None = None, system: str | None = None):
        self.system = system or _THIS_SYSTEM
        self.home = Path(home or Path.home()).absolute()
        self.root = Path(root).absolute() if root else Path("C:/" if _THIS_SYSTEM == "windows" else "/")
        self.is_running = not root and self.system == _THIS_SYSTEM
        self.env: Mapping[str, str] = {} if home else os.environ
        self.config_dir = claude_config_folder(self.env, self.home)
        self.plugins_dir = claude_plugins_folder(self.env, self.home)
        self.policy_dir = self.locate(POLICY_FOLDERS[self.system])

    def _folder(self, variable: str, default: Path) -> Path:
        return Path(os.path.expanduser(self.env.get(variable) or default)).absolute()

    def locate(self, path: str) -> Path:
        """Where an absolute path of that machine is found from here."""
        if self.is_running or Path(path).is_relative_to(self.home):
            return Path(path)
        return self.root / re.sub(r"^(?:[A-Za-z]:)?/*", "", path.replace("\\", "/"))

    def project_dir(self, project: str | Path | None) -> Path | None:
        """A project's `.claude`, unless that is the user's own."""
        if not project:
            return None
        folder = Path(project, ".claude")
        return None if os.path.realpath(folder) == os.path.realpath(self.config_dir) else folder

    @property
    def desktop_dirs(self) -> list[Path]:
        """The folders that may hold claude_desktop_config.json."""
        if self.system == "macos":
            return [self.home / "Library/Application Support/Claude"]
        if self.system == "linux":
            return [self._folder("XDG_CONFIG_HOME", self.home / ".config") / "Claude"]
        from_store = self._folder("LOCALAPPDATA", self.home / "AppData/Local").glob("Claude-Data/claude_*")
        return [self._folder("APPDATA", self.home / "AppData/Roaming") / "Claude", *sorted(from_store)]

    @property
    def desktop_logs(self) -> list[Path]:
        if self.system == "macos":
            return [self.home / "Library/Logs/Claude/main.log"]
        return [folder / "logs/main.log" for folder in self.desktop_dirs]

    def settings(self, project: str | Path | None = None) -> Settings:
        """A user's or project's file that cannot be read counts as absent; a managed one stops the job."""
        reading = self.read(project)
        for scope, unread in reading.failed:
            if scope not in OWN_SCOPES:
                raise PlugproofError(f"the managed settings in {unread.path} cannot be read: {unread.reason}")
        return reading.settings

    def read(self, project: str | Path | None = None) -> Reading:
        sources, failed = [], []
        for scope, place, reader in self._places(project):
            try:
                if (content := reader(str(place))) is not None:
                    sources.append(Source(scope, str(place), content))
            except PlugproofError as error:
                failed.append((scope, Unread(str(place), str(error))))
        scopes = {source.scope: source.content for source in reversed(sources)}
        if files := [source.content for source in reversed(sources) if source.scope == "managed"]:
            scopes["managed"] = merge_files(files)
        user_policy = scopes.pop("user_policy", None)
        if user_policy and not any(scopes.get(scope) for scope in ("server", "os_policy", "managed")):
            scopes["os_policy"] = user_policy
        return Reading(Settings(**scopes), sources, failed)  # type: ignore[arg-type]

    def _places(self, project: str | Path | None) -> Iterator[tuple[str, str | Path, _Reader]]:
        yield "server", self.config_dir / "remote-settings.json", lambda path: read_if_present(path) or None
        if self.system == "macos":
            user = self.home.name if not self.env else getpass.getuser()
            for scope, domain in (("os_policy", "claudecode"), ("desktop", "claudefordesktop")):
                for folder in (user, ""):
                    name = f"Library/Managed Preferences/{folder}/com.anthropic.{domain}.plist"
                    yield scope, self.root / name, read_plist
        elif self.system == "linux":
            yield "desktop", self.root / "etc/claude-desktop" / MAIN_FILE, read_if_present
        elif self.is_running:
            for hive, scope in (("HKEY_LOCAL_MACHINE", "os_policy"), ("HKEY_CURRENT_USER", "user_policy")):
                yield scope, f"{hive}\\{_CODE_KEY}", read_registry_settings
                yield "desktop", f"{hive}\\{_DESKTOP_KEY}", read_registry_values
        yield from self._managed_files()
        yield "managed_mcp", self.policy_dir / MCP_FILE, read_if_present
        if project_dir := self.project_dir(project):
            yield "local", project_dir / "settings.local.json", read_if_present
            yield "project", project_dir / "settings.json", read_if_present
        yield "user", self.config_dir / "settings.json", read_if_present

    def _managed_files(self) -> Iterator[tuple[str, Path, _Reader]]:
        folder = self.policy_dir / DROP_INS
        try:
            names = names_in(folder)
        except PlugproofError as error:
            names = []
            yield "managed", folder, partial(_fail, error)
        for name in reversed(names):
            if name.endswith(".json") and not name.startswith("."):
                yield "managed", folder / name, read_if_present
        yield "managed", self.policy_dir / MAIN_FILE, read_if_present


def _fail(error: PlugproofError, _: str) -> None:
    raise error
