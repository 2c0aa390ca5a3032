"""What a sandbox sees of this machine: the system's programs and those on the user's PATH, read-only."""

import os
import sys
from functools import cache
from pathlib import Path

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_FROM_ETC = (
    "passwd",
    "group",
    "alternatives",
    "ld.so.cache",
    "localtime",
    "os-release",
    "ssl/certs",
    "ssl/openssl.cnf",
)
# What a program in `prefix/bin` or `prefix/shims` needs of its prefix. The rest may hold credentials.
_BESIDE_PROGRAMS = ("lib", "lib64", "libexec", "pyvenv.cfg", "versions", "version", "installs", "Cellar", "opt")

LAUNCHER_PYTHON = os.path.realpath(sys.executable)


def user_path() -> str:
    """The user's PATH, without relative entries and without what Claude Code itself put there."""
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    return os.pathsep.join(f for f in folders if os.path.isabs(f) and ".claude" not in Path(f).parts)


@cache
def system_mounts(path: str, home: str) -> tuple[str, ...]:
    """Arguments for bubblewrap."""
    arguments: list[str] = []
    for folder in _SYSTEM:
        arguments += (
            ["--symlink", os.readlink(folder), folder] if os.path.islink(folder) else ["--ro-bind-try", folder, folder]
        )
    for name in _FROM_ETC:
        arguments += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
    wanted: set[Path] = set()
    for folder in (*path.split(os.pathsep), os.path.dirname(LAUNCHER_PYTHON)):
        if folder and not _is_system(Path(folder)):
            wanted.update(_with_prefix(Path(folder)))
    bound: list[Path] = []
    for place in sorted(wanted):
        is_broad = Path(home).is_relative_to(place) or len(place.parts) < 3
        if not (is_broad or _is_system(place) or any(map(place.is_relative_to, bound))) and os.path.exists(place):
            bound.append(place)
            arguments += ["--ro-bind-try", str(place), str(place)]
    return tuple(arguments)


def tool_folders() -> list[str]:
    """The folders outside the system's own that a sandbox sees."""
    arguments = system_mounts(user_path(), os.path.expanduser("~"))
    return [folder for folder in arguments[2::3] if not folder.startswith("/etc/")]


def _is_system(place: Path) -> bool:
    return any(map(place.is_relative_to, _SYSTEM))


def _with_prefix(folder: Path) -> list[Path]:
    """A folder of programs, and the like of it wherever a link in it leads to another such folder."""
    folders = {folder}
    try:
        with os.scandir(folder) as entries:
            targets = {Path(os.path.realpath(entry.path)).parent for entry in entries if entry.is_symlink()}
    except OSError:
        return []
    folders |= {target for target in targets if target.name == "bin" and ".claude" not in target.parts}
    siblings = [f.parent / name for f in folders if f.name in ("bin", "shims") for name in _BESIDE_PROGRAMS]
    return [*folders, *siblings]
