"""Bring one source onto this machine. git and npm do their own part, with hooks and install scripts off."""

import hashlib
import re
from pathlib import Path
from typing import Any, NamedTuple

from plugproof.errors import PlugproofError
from plugproof.source import limits
from plugproof.source.archive import unpack
from plugproof.source.remote.cache import cached_at, keep, progress, scratch
from plugproof.source.remote.http import Token, download
from plugproof.source.remote.npm import npm_pack
from plugproof.source.remote.repository import fetch_repository
from plugproof.source.remote.spec import Source, format_source, without_login
from plugproof.source.tree import Packing

_NO_MODES = ".no-modes"
_UNMARKED_NAMES = ".unmarked-names"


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
    def packing(self) -> Packing:
        if not self.pin:
            return Packing()
        return Packing(not (self.top.parent / _NO_MODES).exists(), not (self.top.parent / _UNMARKED_NAMES).exists())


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
        pin = fetch_repository(source)
    else:
        pin = _from_npm(source, spec) if kind == "npm" else _from_archive(source, spec, token)
    top = cached_at(pin) / "files"
    start = "" if kind == "archive" else source.get("path", "")  # an archive's path is that of the file
    if kind == "npm" and (top / "package").is_dir():
        start = "package"
    return Fetched(inside(top, start, spec), top, spec, pin, clean)


def _from_npm(source: Source, spec: str) -> str:
    with scratch() as work, progress(spec):
        return _unpack(npm_pack(source, work, spec), work, spec, "")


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
        packing = unpack(str(archive), str(work / "kept/files"), label)
        if not packing.keeps_modes:
            (work / "kept" / _NO_MODES).touch()
        if not packing.marks_names:
            (work / "kept" / _UNMARKED_NAMES).touch()
        keep(work / "kept", pin)
    return pin
