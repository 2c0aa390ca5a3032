"""Where Claude keeps its files on macOS, Linux and Windows, and the settings that one machine holds."""

import getpass
import json
import os
import plistlib
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from plugproof.errors import PlugproofError
from plugproof.model.policy import DROP_INS, MAIN_FILE, MCP_FILE
from plugproof.policy.load import POLICY_FOLDERS, read_settings
from plugproof.policy.settings import Settings, Table, merge_files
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
        self.config_dir = self._folder("CLAUDE_CONFIG_DIR", self.home / ".claude")
        self.plugins_dir = self._folder("CLAUDE_CODE_PLUGIN_CACHE_DIR", self.config_dir / "plugins")
        self.policy_dir = self.locate(POLICY_FOLDERS[self.system])

    def _folder(self, variable: str, default: Path) -> Path:
        return Path(os.path.expanduser(self.env.get(variable) or default)).absolute()

    def locate(self, path: str) -> Path:
        """Where an absolute path of that machine is found from here."""
        if self.is_running or Path(path).is_relative_to(self.home):
            return Path(path)
        return self.root / re.sub(r"^(?:[A-Za-z]:)?/*", "", path.replace("\\", "/"))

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
                    yield (
                        scope,
                        self.root / f"Library/Managed Preferences/{folder}/com.anthropic.{domain}.plist",
                        _plist,
                    )
        elif self.system == "linux":
            yield "desktop", self.root / "etc/claude-desktop" / MAIN_FILE, read_if_present
        elif self.is_running:
            for hive, scope in (("HKEY_LOCAL_MACHINE", "os_policy"), ("HKEY_CURRENT_USER", "user_policy")):
                yield scope, f"{hive}\\{_CODE_KEY}", _registry_settings
                yield "desktop", f"{hive}\\{_DESKTOP_KEY}", _registry_values
        yield from self._managed_files()
        yield "managed_mcp", self.policy_dir / MCP_FILE, read_if_present
        if project and os.path.realpath(folder := os.path.join(project, ".claude")) != os.path.realpath(
            self.config_dir
        ):
            yield "local", Path(folder, "settings.local.json"), read_if_present
            yield "project", Path(folder, "settings.json"), read_if_present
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


def is_present(path: str | Path) -> bool:
    """Unlike `os.path.exists`, it does not take a closed folder for an empty one."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False
    except OSError as error:
        raise PlugproofError(error.strerror or "it cannot be reached") from error
    return True


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder)) if is_present(folder) else []
    except OSError as error:
        raise PlugproofError(error.strerror or "it cannot be listed") from error


def read_if_present(path: str) -> Table | None:
    return read_settings(path) if is_present(path) else None


def _plist(path: str) -> Table | None:
    if not is_present(path):
        return None
    try:
        content = plistlib.loads(Path(path).read_bytes()) if os.path.isfile(path) else None
    except OSError as error:
        raise PlugproofError(error.strerror or "it cannot be opened") from error
    except Exception as error:  # plistlib has no one kind of error, and its messages may quote a value
        raise PlugproofError("it is not a valid property list") from error
    if not isinstance(content, dict):
        raise PlugproofError("it is not a property list that holds a dictionary")
    return content


def _registry_values(path: str) -> Table | None:
    if sys.platform == "win32":
        import winreg

        hive, _, name = path.partition("\\")
        try:
            with winreg.OpenKey(getattr(winreg, hive), name) as key:
                return dict(winreg.EnumValue(key, index)[:2] for index in range(winreg.QueryInfoKey(key)[1])) or None
        except FileNotFoundError:
            return None
        except OSError as error:
            raise PlugproofError(error.strerror or "it cannot be opened") from error
    raise PlugproofError("the registry can be read only on Windows")


def _registry_settings(path: str) -> Table | None:
    if not (text := (_registry_values(path) or {}).get("Settings")):
        return None
    try:
        content = json.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise PlugproofError("its value Settings is not JSON") from error
    if not isinstance(content, dict):
        raise PlugproofError("its value Settings is not an object")
    return content
