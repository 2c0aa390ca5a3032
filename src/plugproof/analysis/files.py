"""Which of the subject's files a path leads to, and their text. Each is parsed once."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from fnmatch import translate
from typing import Any, Literal, TypeVar

from plugproof.analysis.values import Field, Glob, Text, Token, concat, literal, paths, token
from plugproof.host.settings import POLICY_FOLDERS, in_policy_folder
from plugproof.model.subject import Subject
from plugproof.source.text import File
from plugproof.source.tree import DEPENDENCY_FOLDERS, is_under, join

# TypeScript imports a file by the name that it has once compiled.
COMPILED_FROM = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
LANGUAGES = {
    **dict.fromkeys((".sh", ".bash", ".zsh"), "shell"),
    ".py": "python",
    **dict.fromkeys((".js", ".cjs", ".mjs", ".ts", ".mts", ".cts", ".tsx", ".jsx"), "javascript"),
    ".rb": "Ruby",
    ".pl": "Perl",
    ".ps1": "PowerShell",
    ".php": "PHP",
    ".bat": "batch",
    ".exe": "a binary",
}
_SMALL_TEXT = 100_000  # bytes of a data file whose content is taken as a value
_T = TypeVar("_T")


def is_installed_later(path: str) -> bool:
    return not DEPENDENCY_FOLDERS.isdisjoint(path.split("/"))


class Files:
    """Relative paths, and the skill's token, start from `skill_folder` when there is one."""

    def __init__(
        self, owner: Subject, skill_folder: str | None = None, parsed: dict[object, Any] | None = None
    ) -> None:
        self.owner, self.tree, self.skill_folder = owner, owner.tree, skill_folder
        self._parsed = {} if parsed is None else parsed
        self._roots: dict[str, str] = {}
        if owner.kind != "policy":
            self._roots["CLAUDE_PROJECT_DIR" if owner.kind == "project" else "CLAUDE_PLUGIN_ROOT"] = owner.root
        if owner.kind == "skill":
            self._roots["CLAUDE_SKILL_DIR"] = owner.root
        if skill_folder is not None:
            self._roots["CLAUDE_SKILL_DIR"] = skill_folder
            if owner.kind != "plugin":
                self._roots["CLAUDE_PLUGIN_ROOT"] = skill_folder

    def once(self, key: object, make: Callable[[], _T]) -> _T:
        if key not in self._parsed:
            self._parsed[key] = make()
        made: _T = self._parsed[key]
        return made

    def read(self, path: str) -> File | None:
        return self.once(("text", path), lambda: self.tree.read(path))

    def was_read(self, path: str) -> bool:
        return ("text", path) in self._parsed

    def locate(self, value: Text) -> str | None:
        """The path in the tree that a value names, whether or not a file is there."""
        value, owner = paths.as_typed(value), self.owner
        if (known := value.known) is not None:
            if owner.kind == "policy":  # its folder stands for the one that it is deployed to
                inside = in_policy_folder(known)
                return None if inside is None else join(owner.root, inside)
            if not known or known.startswith("/"):
                return None
            bases = (self.skill_folder, owner.root if owner.kind == "project" else None)
            return next((join(b, known) for b in bases if b is not None and self.tree.exists(join(b, known))), None)
        folder = self._roots.get(value.token.name) if value.token else None
        rest = Text(value.parts[1:]).known
        if folder is None or rest is None or rest[:1] not in ("", "/", "\\"):
            return None
        return join(folder, rest.replace("\\", "/").lstrip("/"))

    def value_of(self, path: str) -> Text:
        if self.owner.kind == "policy":
            return literal(f"{POLICY_FOLDERS['linux']}/{self.owner.relative(path)}")
        name = {"project": "CLAUDE_PROJECT_DIR", "skill": "CLAUDE_SKILL_DIR"}.get(self.owner.kind, "CLAUDE_PLUGIN_ROOT")
        return paths.normal(concat(token(name), "/", self.owner.relative(path)))

    def is_own(self, path: str) -> bool:
        return is_under(path, self.owner.root)

    def is_shipped(self, path: str) -> bool:
        """A link to a file outside the tree counts, so that whoever needs its code lists it as unread."""
        tree = self.tree
        if not self.is_own(path):
            return False
        if tree.kind(path) == "outside" and not tree.is_closed(path):
            return not is_installed_later(path) and not tree.is_ignored(path)  # such as .venv/bin/python
        return tree.is_file(path)

    def starts_inside(self, value: Text) -> bool:
        return value.token is not None and value.token.name in self._roots

    def has(self, value: Text, kind: Literal["file", "folder", "any"]) -> bool | None:
        """None unless it is shipped. A project's files come and go, and so do installed packages."""
        path = self.locate(value) if value.token and value.token.is_set and self.starts_inside(value) else None
        if path is None or not self.is_own(path) or not self.tree.exists(path) or is_installed_later(path):
            return None
        if self.owner.kind == "project" and not is_under(path, self.owner.path(".claude")):
            return None
        return kind == "any" or self.tree.is_file(path) == (kind == "file")

    def small_text(self, value: Text) -> str | None:
        """The content of a shipped table or script. Prose is of no use as a value."""
        path = self.locate(value) if value.tail.endswith((".json", *LANGUAGES)) and self.has(value, "file") else None
        if path is None or self.tree.size(path) > _SMALL_TEXT or self.tree.is_binary(path):
            return None
        file = self.read(path)
        return file.text if file else None

    def entries(self, value: Text) -> list[str] | None:
        """The names in a shipped folder."""
        path = self.locate(value) if self.has(value, "folder") else None
        return None if path is None else sorted(self.tree.entries(path))

    def matching(self, pattern: Text) -> list[Text] | None:
        """The shipped files and folders that a pattern selects. The name of an event counts as a wildcard."""
        if not self.starts_inside(pattern) or len(pattern.parts) < 3:
            return None
        expression = ""
        for part in pattern.parts[1:]:
            if isinstance(part, str):
                expression += re.escape(part)
            elif isinstance(part, Glob) or part == Field(("hook_event_name",)):
                wildcard = part.pattern if isinstance(part, Glob) else "*"
                expression += {"*": "[^/]*", "**": ".*", "?": "[^/]"}.get(wildcard) or translate(wildcard)[:-2]
            else:
                return None
        root, fixed = pattern.parts[0], Text(pattern.parts[1:]).head.rpartition("/")[0]
        start = concat(Text((root,)), fixed)
        folder = self.locate(start) if isinstance(root, Token) and self.has(start, "folder") else None
        if folder is None or expression.count("*") > 4:
            return None
        found = []
        for inner, entries in self.tree.folders(folder):
            between = posixpath.relpath(inner or ".", folder or ".")
            for name in entries:
                rest = posixpath.normpath(f"{fixed}/{between}/{name}".replace("//", "/"))
                if re.fullmatch(expression.replace(".*/", "(?:.*/)?"), rest):
                    found.append(concat(Text((root,)), rest))
        return sorted(found, key=lambda text: text.tail)
