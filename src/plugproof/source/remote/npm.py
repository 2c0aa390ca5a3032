"""A package's tarball, fetched by the user's npm with its scripts off."""

import re
import subprocess
from pathlib import Path

from plugproof.errors import PlugproofError
from plugproof.source.programs import find_program, is_batch_file
from plugproof.source.remote.spec import Source

_SECONDS = 600


def npm_pack(source: Source, into: Path, spec: str) -> Path:
    version = source.get("version", "latest")
    if version.startswith(".") or version.endswith((".tgz", ".tar", ".gz")):  # npm would read these as paths
        raise PlugproofError(f"{version} is not a version")
    arguments = ["pack", "--ignore-scripts", "--loglevel=error", "--no-update-notifier"]
    arguments += [f"--registry={source['registry']}"] if "registry" in source else []
    command = _command([*arguments, f"{source['package']}@{version}"], spec)
    try:
        done = subprocess.run(command, cwd=into, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise PlugproofError(f"npm took more than {_SECONDS} seconds for {spec}") from None
    if done.returncode or not (packed := list(into.glob("*.tgz"))):
        lines = done.stderr.decode(errors="replace").splitlines()
        raise PlugproofError(f"{spec} cannot be fetched: {'; '.join(lines[:2])}")
    return packed[0]


def _command(arguments: list[str], spec: str) -> list[str]:
    """Through npm.cmd, the `|`, `>` and `^` of a range would be cmd.exe's. So start what that file starts."""
    if (npm := find_program("npm", batch_files=True)) is None:
        raise PlugproofError(f"{spec} needs npm, which is not on the PATH")
    if not is_batch_file(npm):
        return [npm, *arguments]
    script = Path(npm).parent / "node_modules/npm/bin/npm-cli.js"
    if script.is_file() and (node := find_program("node")):
        return [node, str(script), *arguments]
    if all(re.fullmatch(r"[\w@/.:=+~*-]+", argument, re.ASCII) for argument in arguments):
        return [npm, *arguments]
    raise PlugproofError(f"{npm} cannot be given the version or registry of {spec} safely; name an exact version")
