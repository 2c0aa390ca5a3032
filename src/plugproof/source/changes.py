"""Planned changes to the files of a tree: show them as a diff, or write them."""

import difflib
import os
import secrets
import signal
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

from plugproof.errors import PlugproofError
from plugproof.source.tree import Tree, is_under, join


class Change(NamedTuple):
    """A file's new state. No `content` deletes it, and no `executable` keeps the run bit as it is."""

    path: str
    content: bytes | None
    executable: bool | None = None


def refusal(tree: Tree, path: str) -> str:
    """Why `path` may not be written, or the empty string. It asks the disk, as the tree's listing may be old."""
    if not path or join(path) != path or not is_under(path, "") or "\0" in path:
        return "it is not a path inside the folder"
    if os.name == "nt" and ("\\" in path or ":" in path):
        return "it is not a path inside the folder"
    parts = path.split("/")
    for count in range(1, len(parts) + 1):
        step = "/".join(parts[:count])
        place = tree.on_disk(step)
        if os.path.islink(place):
            return f"{tree.show(step)} is a link"
        if os.path.exists(place) and not (os.path.isfile(place) if step == path else os.path.isdir(place)):
            return f"{tree.show(step)} is not a {'regular file' if step == path else 'folder'}"
    return ""


def diff_text(tree: Tree, changes: Iterable[Change], prefix: str = "") -> str:
    """A unified diff with git's headers, and `prefix` before each tree path. The caller masks it before showing it."""
    return "".join(line for change in _vetted(tree, changes) for line in _diff_lines(tree, change, prefix))


def apply_changes(tree: Tree, changes: Iterable[Change]) -> None:
    """Replace each file in one step. Deletions come last, so that an interrupted move loses nothing.

    One refused path stops it before anything is written. Open a new Tree to see the result.
    """
    for change in sorted(_vetted(tree, changes), key=lambda change: change.content is None):
        place = tree.on_disk(change.path)
        try:
            if change.content is not None:
                write_atomically(place, change.content, change.executable)
            elif os.path.exists(place):
                os.unlink(place)
        except OSError as error:
            raise PlugproofError(f"cannot change {tree.show(change.path)}: {error.strerror}") from error


def _vetted(tree: Tree, changes: Iterable[Change]) -> list[Change]:
    listed = list(changes)
    for change in listed:
        if reason := refusal(tree, change.path):
            raise PlugproofError(f"will not change {tree.show(change.path)}: {reason}")
    return listed


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal to stop waits until the block has ended. Windows has only Ctrl-C, which unwinds as any error does."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@uninterrupted()
def write_atomically(place: str | os.PathLike[str], content: bytes, executable: bool | None = None) -> None:
    folder = os.path.dirname(place)
    os.makedirs(folder, exist_ok=True)
    old = os.stat(place) if os.path.exists(place) else None
    scratch = os.path.join(folder, f".plugproof-{secrets.token_hex(6)}")
    try:
        with _created(scratch, 0o600 if old else 0o666) as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if old and hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(scratch, old.st_uid, old.st_gid)
        os.chmod(scratch, _mode(stat.S_IMODE((old or os.stat(scratch)).st_mode), executable))
        os.replace(scratch, place)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(scratch)


@contextmanager
def _created(path: str, mode: int) -> Iterator[BinaryIO]:
    """A new file. Where Linux can, it gets its name only once it is written, so that a killed writer leaves nothing."""
    unnamed = None
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):  # not every file system has such files
            unnamed = os.open(os.path.dirname(path), os.O_TMPFILE | os.O_WRONLY, mode)
    if unnamed is None:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            yield stream
    else:
        with open(unnamed, "wb") as stream:
            yield stream
            os.link(f"/proc/self/fd/{unnamed}", path, src_dir_fd=unnamed)  # with a descriptor, it follows the link


def _mode(mode: int, executable: bool | None) -> int:
    """A run bit goes to whoever may read the file."""
    if executable is None:
        return mode
    return mode | (mode & 0o444) >> 2 if executable else mode & ~0o111


def _diff_lines(tree: Tree, change: Change, prefix: str) -> Iterator[str]:
    path, new = join(prefix, change.path), change.content
    old, could_run = _saved(tree, change.path)
    can_run = could_run if change.executable is None else change.executable
    if old == new and (new is None or can_run == could_run):
        return
    old_mode, new_mode = ("100755" if runs else "100644" for runs in (could_run, can_run))
    yield f"diff --git a/{path} b/{path}\n"
    if old is None:
        yield f"new file mode {new_mode}\n"
    elif new is None:
        yield f"deleted file mode {old_mode}\n"
    elif old_mode != new_mode:
        yield f"old mode {old_mode}\nnew mode {new_mode}\n"
    names = ("/dev/null" if old is None else f"a/{path}", "/dev/null" if new is None else f"b/{path}")
    for line in difflib.unified_diff(_lines(old), _lines(new), *names):
        yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _saved(tree: Tree, path: str) -> tuple[bytes | None, bool]:
    try:
        with open(tree.on_disk(path), "rb") as stream:
            return stream.read(), bool(os.fstat(stream.fileno()).st_mode & 0o111)
    except FileNotFoundError:
        return None, False
    except OSError as error:
        raise PlugproofError(f"cannot read {tree.show(path)}: {error.strerror}") from error


def _lines(content: bytes | None) -> list[str]:
    """Split at line feeds only, as patch tools do."""
    *full, rest = (content or b"").decode(errors="replace").split("\n")
    return [line + "\n" for line in full] + ([rest] if rest else [])
