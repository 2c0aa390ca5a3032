"""Read a settings file, property list or registry key. None when it is absent; an error when it cannot be read."""

import json
import os
import plistlib
import sys
from pathlib import Path

from plugproof.errors import PlugproofError
from plugproof.policy.load import read_settings
from plugproof.policy.settings import Table


def is_present(path: str | Path) -> bool:
    """Unlike `os.path.exists`, it does not take a closed folder for an empty one."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False
    except OSError as error:
        raise PlugproofError(error.strerror or "it cannot be opened") from error
    return True


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder)) if is_present(folder) else []
    except OSError as error:
        raise PlugproofError(error.strerror or "it cannot be listed") from error


def read_if_present(path: str) -> Table | None:
    return read_settings(path) if is_present(path) else None


def read_plist(path: str) -> Table | None:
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


def read_registry_values(path: str) -> Table | None:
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


def read_registry_settings(path: str) -> Table | None:
    if not (text := (read_registry_values(path) or {}).get("Settings")):
        return None
    try:
        content = json.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise PlugproofError("its value Settings is not JSON") from error
    if not isinstance(content, dict):
        raise PlugproofError("its value Settings is not an object")
    return content
