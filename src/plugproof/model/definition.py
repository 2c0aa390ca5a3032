"""Skills, commands and agents: the Markdown files that Claude Code loads."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from plugproof.model.frontmatter import split_frontmatter
from plugproof.model.subject import Subject
from plugproof.model.value import Value
from plugproof.source.text import File, Snippet
from plugproof.source.tree import Tree, join

DefinitionKind = Literal["skill", "command", "agent"]


@dataclass(frozen=True, eq=False)
class Definition:
    owner: Subject
    kind: DefinitionKind
    file: File
    frontmatter: Value
    body_start: int

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.file.path)

    @property
    def name(self) -> str:
        """Without the plugin's prefix."""
        on_disk = self.owner.tree.on_disk(self.folder) if self.kind == "skill" else self.file.path.removesuffix(".md")
        declared = self.frontmatter["name"].string if self.kind != "command" else ""
        return declared or posixpath.basename(on_disk)

    @property
    def body(self) -> Snippet:
        return self.file.snippet(self.body_start)


def read_definitions(owner: Subject, kind: DefinitionKind, paths: Iterable[str]) -> Iterator[Definition]:
    for path in dict.fromkeys(paths):
        if file := owner.tree.read(path):
            yield Definition(owner, kind, file, *split_frontmatter(file))


def skill_files(tree: Tree, folder: str) -> list[str]:
    """A folder is one skill, or holds skills exactly one level down."""
    if "SKILL.md" in tree.entries(folder):
        return [join(folder, "SKILL.md")]
    return [path for name in tree.entries(folder) if tree.kind(path := join(folder, name, "SKILL.md"))]


def markdown_files(tree: Tree, path: str) -> list[str]:
    """A commands or agents path is one file, or a folder that is searched to any depth."""
    found = tree.files(path) if tree.is_folder(path) else [path] if tree.kind(path) else []
    return [file for file in found if file.endswith(".md") or (file == path and tree.kind(file) == "outside")]
