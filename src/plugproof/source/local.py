"""Open a path on this machine as a Tree."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from plugproof.errors import PlugproofError
from plugproof.source.layout import CATALOG, MANIFEST, META_FOLDER
from plugproof.source.tree import Tree, join

ARCHIVE_SUFFIXES = (".zip", ".skill", ".plugin", ".tar.gz", ".tgz")
_COMPONENT_FOLDERS = frozenset({"skills", "commands", "agents", "hooks", "scripts", META_FOLDER})


class Opened(NamedTuple):
    """`focus` is the part of the tree that the user named. The tree starts higher when a plugin encloses that part."""

    tree: Tree
    focus: str = ""


def shown(path: str) -> str:
    """POSIX, and relative to the working directory when under it."""
    full, here = os.path.abspath(path), os.getcwd()
    inside = full == here or full.startswith(here.rstrip(os.sep) + os.sep)
    return join((os.path.relpath(full) if inside else full).replace(os.sep, "/"))


@contextmanager
def open_path(path: str) -> Iterator[Opened]:
    if not os.path.exists(path):
        raise PlugproofError(
            f"{path} does not exist" + " (it is a link that leads nowhere or loops)" * os.path.islink(path)
        )
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise PlugproofError(f"{path} is not a regular file or a folder")
    if os.path.isfile(path) and path.lower().endswith(ARCHIVE_SUFFIXES):
        import tempfile

        from plugproof.source.archive import unpack

        with tempfile.TemporaryDirectory(prefix="plugproof-") as scratch:
            folder = os.path.join(
                scratch, os.path.splitext(os.path.basename(path))[0].removesuffix(".tar").lstrip(".") or "archive"
            )
            os.mkdir(folder)
            packing = unpack(path, folder, path)
            yield Opened(Tree(folder, shown(path), packed=True, packing=packing))
        return
    full = os.path.abspath(path)
    root = _enclosing_subject(full)
    tree = Tree(root, shown(root))
    if _has_manifest(root) and (marketplace := marketplace_around(root)) and _links_into(tree, marketplace):
        root, tree = marketplace, Tree(marketplace, shown(marketplace))
    yield Opened(tree, join(os.path.relpath(full, root).replace(os.sep, "/")))


def marketplace_around(folder: str) -> str | None:
    """The nearest folder with a catalog, from this one upwards."""
    while not os.path.isfile(os.path.join(folder, CATALOG)):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def _links_into(plugin: Tree, marketplace: str) -> bool:
    """An install brings along what a plugin links to in its marketplace, so that has to be read too."""
    inside = os.path.join(os.path.realpath(marketplace), "")
    leaving = (link for link in plugin.links() if plugin.kind(link) == "outside")
    return plugin.root.startswith(inside) and any(
        os.path.realpath(plugin.on_disk(link)).startswith(inside) for link in leaving
    )


def _enclosing_subject(path: str) -> str:
    """A skill, script or config file means what it means only inside its plugin or project."""
    start = path if os.path.isdir(path) else os.path.dirname(path)
    if os.path.basename(start) == "managed-settings.d":
        return os.path.dirname(start)
    if _has_manifest(start):
        return start
    folder = start
    while (parent := os.path.dirname(folder)) != folder:
        name = os.path.basename(folder)
        if name == ".claude" and os.path.relpath(start, folder).split(os.sep)[0] != "plugins":
            return parent
        if name in _COMPONENT_FOLDERS and _has_manifest(parent):
            return parent
        if os.path.exists(os.path.join(folder, ".git")):
            break
        folder = parent
    return os.path.dirname(start) if os.path.basename(start) == META_FOLDER else start


def _has_manifest(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, MANIFEST))
