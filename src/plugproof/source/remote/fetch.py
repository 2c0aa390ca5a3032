"""Bring one source onto this machine. git and npm do their own part, with hooks and install scripts off."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from plugproof.errors import PlugproofError
from plugproof.source import limits
from plugproof.source.archive import unpack
from plugproof.source.git import export, git
from plugproof.source.remote.cache import cached_at, keep, progress, scratch
from plugproof.source.remote.http import Token, download
from plugproof.source.remote.spec import Source, format_source, without_login

_COMMIT = "[0-9a-f]{40}|[0-9a-f]{64}"
_SHORT_COMMIT = "[0-9a-fA-F]{7,}"
_NO_MODES = ".no-modes"


class Fetched(NamedTuple):
    """`pin` is a commit or `sha256:...`, and empty for a local folder. `spec` can be stored and resolved again.

    `top` is the folder that links may lead around in: the whole repository, archive or marketplace.
    """

    folder: Path
    top: Path
    spec: str
    pin: str
    source: Source
    entry: dict[str, Any] | None = None
    marketplace: str = ""
    marketplace_source: Source | None = None

    @property
    def label(self) -> str:
        return re.sub(r"\w+://+|#sha256=.*", "", self.spec)

    @property
    def modes_known(self) -> bool:
        return not (self.pin and (self.top.parent / _NO_MODES).exists())


def inside(top: Path, relative: str, label: str) -> Path:
    folder = (top / relative).resolve()
    if not folder.is_relative_to(top.resolve()) or not folder.is_dir():
        raise PlugproofError(f"{relative} is not a folder in {label}")
    return folder


def fetch(source: Source, token: Token | None = None) -> Fetched:
    spec, kind = format_source(source), source["source"]
    clean = {key: without_login(value) if key in ("url", "registry") else value for key, value in source.items()}
    if kind in ("directory", "file"):
        return Fetched(Path(source["path"]), Path(source["path"]), spec, "", clean)
    if kind in ("github", "git"):
        pin = _from_git(source, spec)
    else:
        pin = _from_npm(source, spec) if kind == "npm" else _from_archive(source, spec, token)
    top = cached_at(pin) / "files"
    start = "" if kind == "archive" else source.get("path", "")  # an archive's path is that of the file
    if kind == "npm" and (top / "package").is_dir():
        start = "package"
    return Fetched(inside(top, start, spec), top, spec, pin, clean)


def _git_url(source: Source) -> str:
    return f"https://github.com/{source['repo']}.git" if source["source"] == "github" else str(source["url"])


def _ref(source: Source) -> str:
    return str(source.get("sha") or source.get("ref") or "HEAD")


def current_commit(source: Source) -> str | None:
    """What the source's ref names now. None for what may be a shortened commit, which only a fetch can settle."""
    ref = _ref(source)
    if re.fullmatch(_COMMIT, ref.lower()):
        return ref.lower()
    listing = git(os.path.abspath(os.sep), "ls-remote", "--", _git_url(source), ref, f"{ref}^{{}}", timeout=120)
    rows = listing.decode(errors="replace").splitlines()
    commits = {name: commit for commit, _, name in (row.partition("\t") for row in rows)}
    for name in (f"{ref}^{{}}", ref, f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}"):
        if re.fullmatch(_COMMIT, commits.get(name, "")):
            return commits[name]
    if re.fullmatch(_SHORT_COMMIT, ref):
        return None
    raise PlugproofError(f"{format_source(source)} has no {'commit' if ref == 'HEAD' else f'branch or tag {ref}'}")


def _from_git(source: Source, spec: str) -> str:
    commit, ref = current_commit(source), _ref(source)
    if commit and cached_at(commit).is_dir():
        return commit
    with scratch() as work, progress(spec):
        folder = str(work)
        git(folder, "init", "-q", "--bare", "--template=")
        try:
            git(folder, "fetch", "-q", "--depth=1", "--no-tags", "--", _git_url(source), ref)
            wanted = "FETCH_HEAD"
        except PlugproofError:
            if not re.fullmatch(_SHORT_COMMIT, ref):
                raise
            git(folder, "fetch", "-q", "--", _git_url(source), "+refs/heads/*:refs/heads/*")  # it serves no bare commit
            wanted = ref
        commit = git(folder, "rev-parse", "--verify", f"{wanted}^{{commit}}").decode().strip()
        (work / "kept/files").mkdir(parents=True)
        export(folder, commit, str(work / "kept/files"), spec)
        keep(work / "kept", commit)
    return commit


def _from_npm(source: Source, spec: str) -> str:
    if (npm := shutil.which("npm")) is None:
        raise PlugproofError(f"{spec} needs npm, which is not on the PATH")
    command = [npm, "pack", "--ignore-scripts", "--loglevel=error", "--no-update-notifier"]
    command += [f"--registry={source['registry']}"] if "registry" in source else []
    version = source.get("version", "latest")
    if version.startswith(".") or version.endswith((".tgz", ".tar", ".gz")):  # npm would read these as paths
        raise PlugproofError(f"{version} is not a version")
    with scratch() as work, progress(spec):
        try:
            done = subprocess.run(
                [*command, f"{source['package']}@{version}"], cwd=work, capture_output=True, timeout=600
            )
        except subprocess.TimeoutExpired:
            raise PlugproofError(f"npm took more than 600 seconds for {spec}") from None
        if done.returncode or not (packed := list(work.glob("*.tgz"))):
            lines = done.stderr.decode(errors="replace").splitlines()
            raise PlugproofError(f"{spec} cannot be fetched: {'; '.join(lines[:2])}")
        return _unpack(packed[0], work, spec, "")


def _from_archive(source: Source, spec: str, token: Token | None) -> str:
    expected = source.get("sha256", "").lower()
    if expected and not re.fullmatch("[0-9a-f]{64}", expected):
        raise PlugproofError(f"the checksum of {spec} is not a SHA-256 digest")
    if expected and cached_at(f"sha256:{expected}").is_dir():
        return f"sha256:{expected}"
    with scratch() as work:
        if "url" not in source:
            return _unpack(Path(source["path"]), work, spec, expected)
        with (work / "download").open("wb") as stream, progress(without_login(source["url"])) as advance:
            download(source["url"], stream, limits.DOWNLOAD_BYTES, token, advance)
        return _unpack(work / "download", work, without_login(source["url"]), expected)


def _unpack(archive: Path, work: Path, label: str, expected: str) -> str:
    with archive.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    if expected and digest != expected:
        raise PlugproofError(f"checksum mismatch for {label}: expected {expected}, got {digest}")
    if not cached_at(pin := f"sha256:{digest}").is_dir():
        (work / "kept/files").mkdir(parents=True)
        if not unpack(str(archive), str(work / "kept/files"), label):
            (work / "kept" / _NO_MODES).touch()
        keep(work / "kept", pin)
    return pin
