"""Unpack an archive into an empty folder, refusing what would leave it or outgrow the limits."""

import gzip
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from plugproof.errors import PlugproofError
from plugproof.source import limits
from plugproof.source.tree import Packing

_UNIX = 3  # ZipInfo.create_system
_UTF8_NAME = 0x800  # in ZipInfo.flag_bits
_APPLE_DOUBLE = b"\0\5\x16\7"  # starts a ._NAME file, in which macOS keeps the attributes of NAME


def unpack(archive: str, into: str, label: str) -> Packing:
    """A zip or a gzipped tar."""
    with open(archive, "rb") as stream:
        is_tar = stream.read(2) == b"\x1f\x8b"
    return _unpack_tar(archive, into, label) if is_tar else _unpack_zip(archive, into, label)


class _Gzip(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        """Content comes in small pieces, but tarfile takes a header whole, at any size that it claims."""
        if size and size > limits.FILE_BYTES:
            raise ValueError(f"a header is larger than the limit of {limits.FILE_BYTES >> 20} MiB")
        return super().read(size)


def _unpack_tar(archive: str, into: str, label: str) -> Packing:
    links, size = [], 0
    try:
        with _Gzip(archive, "rb") as stream, tarfile.open(fileobj=stream, mode="r:") as bundle:
            for count, entry in enumerate(bundle, 1):
                target = place(into, entry.name, label)
                original = place(into, entry.linkname, label) if entry.islnk() else None
                check_size(label, count, size := size + (original.stat().st_size if original else entry.size))
                (target if entry.isdir() else target.parent).mkdir(parents=True, exist_ok=True)
                if entry.issym():
                    links.append((target, entry.linkname))
                elif original:
                    shutil.copy(original, target)
                elif entry.isfile() and (content := bundle.extractfile(entry)):
                    _write(content, target, entry.mode)
        make_links(links)
    except (tarfile.TarError, zlib.error, OSError, EOFError, ValueError, RecursionError) as error:
        raise PlugproofError(f"{label} cannot be unpacked: {error}") from None
    _refuse_links_that_leave(into, links, label)
    return Packing()


def _write(content: IO[bytes], target: Path, mode: int) -> None:
    with content:
        head = content.read(len(_APPLE_DOUBLE))
        if head == _APPLE_DOUBLE and target.name.startswith("._"):
            return
        with target.open("wb") as copy:
            copy.write(head)
            shutil.copyfileobj(content, copy)
    target.chmod(0o755 if mode & 0o111 else 0o644)


def _open_zip(archive: str) -> zipfile.ZipFile:
    """Names without the mark of UTF-8 are UTF-8 all the same from macOS, and in a DOS code page from Windows."""
    try:
        return zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(archive)


def _unpack_zip(archive: str, into: str, label: str) -> Packing:
    try:
        with _open_zip(archive) as bundle:
            entries = [entry for entry in bundle.infolist() if not entry.filename.startswith("__MACOSX/")]
            check_size(label, len(entries), sum(entry.file_size for entry in entries))
            if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
                raise ValueError("it is not compressed with deflate")  # the others unpack in memory, without a bound
            links = []
            for entry in entries:
                target, mode = place(into, entry.filename, label), entry.external_attr >> 16
                is_folder = entry.filename.endswith(("/", "\\"))  # Windows PowerShell writes backslashes
                (target if is_folder else target.parent).mkdir(parents=True, exist_ok=True)
                if stat.S_ISLNK(mode):
                    with bundle.open(entry) as content:
                        links.append((target, os.fsdecode(content.read(4096))))
                elif not is_folder:
                    _write(bundle.open(entry), target, mode)
            make_links(links)
            _refuse_links_that_leave(into, links, label)
            return Packing(
                keeps_modes=any(entry.create_system == _UNIX for entry in entries),
                marks_names=all(entry.filename.isascii() or entry.flag_bits & _UTF8_NAME for entry in entries),
            )
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise PlugproofError(f"{label} cannot be unpacked: {error}") from None


def check_size(label: str, count: int, size: int) -> None:
    if count > limits.ARCHIVE_ENTRIES:
        raise PlugproofError(f"{label} holds more than the limit of {limits.ARCHIVE_ENTRIES:,} entries")
    if size > limits.ARCHIVE_BYTES:
        raise PlugproofError(f"{label} unpacks to more than the limit of {limits.ARCHIVE_BYTES >> 20:,} MiB")


def place(into: str, name: str, label: str) -> Path:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or PureWindowsPath(name).drive:
        raise PlugproofError(f"{label} has an entry that leaves the archive: {name}")
    if len(path.parts) > limits.FOLDER_DEPTH:
        raise PlugproofError(f"{label} has an entry deeper than the limit of {limits.FOLDER_DEPTH} folders")
    return Path(into, path)


def make_links(links: list[tuple[Path, str]]) -> None:
    """Links come last and their folders exist already, so nothing is ever written through one."""
    for link, target in links:
        link.symlink_to(target)


def _refuse_links_that_leave(into: str, links: list[tuple[Path, str]], label: str) -> None:
    for link, _ in links:
        if not Path(os.path.realpath(link)).is_relative_to(os.path.realpath(into)):
            raise PlugproofError(f"{label} has a link that leaves the archive: {link.relative_to(into).as_posix()}")
