"""Who else reads a file that a migration would delete. It goes by names in the text, so a computed name is missed."""

import posixpath
import re
from collections.abc import Collection, Iterator

from plugproof.source.tree import Tree, join

_INSTRUCTIONS = {"skills", "commands", "agents"}


def readers_of(tree: Tree, paths: Collection[str]) -> dict[str, str]:
    """For each of the paths that a link, a script or an instruction leads to, the first such file."""
    found = {tree.resolve(link): link for link in tree.links() if tree.resolve(link) in paths}
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(posixpath.basename(path), []).append(path)
    for reader in filter(lambda file: _may_read(tree, file), tree.files()):
        text = (tree.read_bytes(reader) or b"").decode(errors="replace")
        for name, namesakes in by_name.items():
            for parent in set(_parents_named(text, name)):
                for path in namesakes:
                    if path != reader and _is_meant(tree, path, reader, parent):
                        found.setdefault(path, reader)
    return found


def _may_read(tree: Tree, path: str) -> bool:
    """Markdown does when Claude is given it. A README only talks about files."""
    *folders, name = path.lower().split("/")
    if name.endswith(".md"):
        return name == "skill.md" or (name != "readme.md" and not _INSTRUCTIONS.isdisjoint(folders))
    return not name.startswith(".git") and tree.is_file(path) and not tree.is_binary(path)


def _parents_named(text: str, name: str) -> Iterator[str]:
    """For each mention of the file name, the folder that is spelled out before it, or nothing."""
    stem = name.removesuffix(".json")
    if stem not in text:
        return
    for match in re.finditer(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", text):
        before = text[max(0, match.start() - 100) : match.start()]
        parent = re.search(r"""(?<![\w$.*-])(\.?\w[\w.-]*)(?:/|["'] *[,/] *["'])$""", before)
        yield parent[1] if parent else ""
    if re.search(rf"""require\(["']\.[./]*/{re.escape(stem)}["']""", text):  # Node.js adds the suffix
        yield ""


def _is_meant(tree: Tree, path: str, reader: str, parent: str) -> bool:
    """A bare name means the nearest file of that name above the reader, and any file when there is none."""
    folder, name = posixpath.split(path)
    if parent:
        return parent == posixpath.basename(tree.on_disk(folder))
    while reader:
        reader = posixpath.dirname(reader)
        if tree.is_file(join(reader, name)):
            return reader == folder
    return True
