"""From what a user names to a capture: a stored one, an index, a folder, or a git repository at a ref."""

import os
import re
from pathlib import Path

from plugproof.docwatch import index
from plugproof.docwatch.capture import Capture, load, new_capture
from plugproof.errors import PlugproofError
from plugproof.source import limits
from plugproof.source.archive import check_size
from plugproof.source.git import git, read_blobs
from plugproof.source.remote.fetch import fetch
from plugproof.source.remote.spec import parse_source, without_login
from plugproof.source.tree import DEPENDENCY_FOLDERS, Tree, join

PAGE_SUFFIXES = (".md", ".mdx", ".markdown", ".rst", ".adoc")


def read(spec: str) -> Capture:
    if re.match(r"https?://[^?#]*\.txt(?:[?#]|$)", spec):
        return index.from_url(spec)
    if _is_bare(Path(spec)):
        return _from_git(spec, Path(spec), "HEAD")
    try:
        source = parse_source(spec)
    except ValueError:
        raise PlugproofError(f"{without_login(spec)} is not a valid URL") from None
    if source is None:
        return _from_git(spec, *_path_and_ref(spec))
    if source["source"] == "file":
        data = Path(spec).read_bytes()
        is_capture = spec.lower().endswith(".json") or data.lstrip().startswith(b"{")
        return load(spec, data) if is_capture else index.from_file(spec, data)
    fetched = fetch(source)
    return _from_folder(fetched.spec if fetched.pin else spec, fetched.folder, fetched.pin)


def _is_page(path: str) -> bool:
    return path.lower().endswith(PAGE_SUFFIXES) and DEPENDENCY_FOLDERS.isdisjoint(path.split("/"))


def _from_folder(source: str, folder: Path, pin: str) -> Capture:
    tree, pages, unread = Tree(str(folder), packed=True), {}, {}
    for path in tree.files():
        if _is_page(path) and (data := tree.read_bytes(path)) is not None:
            try:
                pages[path] = data.decode()
            except UnicodeDecodeError:
                unread[path] = "it is not UTF-8"
    return new_capture(source, pages, unread | dict(tree.unread), pin)


def _is_bare(folder: Path) -> bool:
    return all(os.path.exists(folder / name) for name in ("HEAD", "objects", "refs"))


def _path_and_ref(spec: str) -> tuple[Path, str]:
    """Both may hold an `@`. The folder need not be on disk, as long as the repository above it is."""
    splits = [(Path(spec[: at.start()]), spec[at.end() :]) for at in re.finditer("@(?=.)", spec)]
    if not splits:
        raise PlugproofError(f"{spec} is not a capture, an index, a folder or a repository")
    return next((split for split in reversed(splits) if os.path.isdir(split[0])), splits[-1])


def _from_git(source: str, path: Path, ref: str) -> Capture:
    path = path.absolute()
    start = next(folder for folder in (path, *path.parents) if os.path.isdir(folder))
    repository, (ref, _, below) = str(start), ref.partition(":")
    prefix = os.fsdecode(git(repository, "rev-parse", "--show-prefix")).rstrip("\n")
    folder = join(prefix, path.relative_to(start).as_posix(), below)
    try:
        commit = git(repository, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
        listing = git(repository, "ls-tree", "-rzl", "--full-tree", f"{commit}:{folder}")
    except PlugproofError:
        raise PlugproofError(f"{source}: the repository has no such ref or folder") from None
    blobs, pages, unread = {}, {}, {}
    for fields, _, raw_name in (row.partition(b"\t") for row in listing.split(b"\0")):
        if not _is_page(name := os.fsdecode(raw_name)):
            continue
        mode, _, oid, size = fields.split()
        if not mode.startswith(b"100"):
            unread[name] = "it is not a regular file"
        elif not size.isdigit():
            unread[name] = "the repository lacks its content"
        elif int(size) > limits.FILE_BYTES:
            unread[name] = f"it is larger than the limit of {limits.FILE_BYTES >> 20} MiB"
        else:
            blobs[name] = oid, int(size)
    check_size(source, len(blobs), sum(length for _, length in blobs.values()))
    for name, content in zip(blobs, read_blobs(repository, list(blobs.values())), strict=True):
        try:
            pages[name] = content.decode()
        except UnicodeDecodeError:
            unread[name] = "it is not UTF-8"
    return new_capture(source, pages, unread, commit)
