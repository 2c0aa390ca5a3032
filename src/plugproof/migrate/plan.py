"""The changes of one migration, and what is said about them. Nothing touches the disk before `write`."""

import json
import os
import re
from typing import Any, NamedTuple

from plugproof.errors import PlugproofError
from plugproof.migrate.readers import readers_of
from plugproof.model.json_file import read_json
from plugproof.source.changes import Change, apply_changes, refusal, uninterrupted
from plugproof.source.text import File
from plugproof.source.tree import Tree


class Awakened(NamedTuple):
    """A hook that did nothing before and runs now."""

    path: str
    event: str
    matcher: str
    command: str
    adapter: bool


class Remark(NamedTuple):
    path: str
    message: str


class Plan:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.awakened: list[Awakened] = []
        self.no_equivalent: list[Remark] = []
        self.notes: list[Remark] = []
        self.adapters: list[str] = []
        self._changes: dict[str, Change] = {}

    @property
    def changes(self) -> list[Change]:
        return list(self._changes.values())

    def leave(self, path: str, message: str) -> None:
        self.no_equivalent.append(Remark(self.tree.show(path), message))

    def note(self, path: str, message: str) -> None:
        self.notes.append(Remark(self.tree.show(path), message))

    def refuse(self, path: str, reason: str) -> PlugproofError:
        return PlugproofError(f"cannot migrate {self.tree.show(path)}: {reason}. Nothing was written")

    def read(self, path: str) -> File | None:
        """Text that can be written back without loss."""
        if (file := self.tree.read(path)) and not self.tree.is_utf8(path):
            self.tree.skip(path, "it is not UTF-8; save it as UTF-8")
            return None
        return file

    def file(self, path: str) -> File:
        file = self.read(path)
        if file is None:
            reasons = (unread.reason for unread in self.tree.unread if unread.path == path)
            raise self.refuse(path, next(reasons, "it is not a file"))
        return file

    def data(self, path: str) -> Any:
        """The JSON of a file as it stands in the plan, which the caller may change."""
        if (change := self._changes.get(path)) and change.content:
            return json.loads(change.content)
        self.file(path)
        value = read_json(self.tree, path)
        if not value:
            raise self.refuse(path, value.problem.message if value.problem else "it cannot be read as JSON")
        return value.raw

    def table(self, path: str) -> dict[str, Any]:
        """A JSON object. An absent file is an empty one."""
        data = self.data(path) if self.tree.kind(path) or path in self._changes else {}
        if not isinstance(data, dict):
            raise self.refuse(path, "it is not a JSON object")
        return data

    def put(self, path: str, text: str, *, crlf: bool = False, executable: bool | None = None) -> None:
        if reason := refusal(self.tree, path):
            raise self.refuse(path, reason)
        content = (text.replace("\n", "\r\n") if crlf else text).encode(errors="backslashreplace")
        self._changes[path] = Change(path, content, executable)

    def put_json(self, path: str, data: Any, source: str = "") -> None:
        """With the indent and line ends of the file that it replaces, or else of `source`."""
        old = self.read(path) or self.read(source) or File(path, "{}")
        self._keep_every_key(old)
        indent = re.search(r"\n([ \t]+)\S", old.text)
        self.put(path, json.dumps(data, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n", crlf=old.crlf)

    def delete(self, path: str) -> None:
        if reason := refusal(self.tree, path):
            raise self.refuse(path, reason)
        if path.endswith(".json"):
            self._keep_every_key(self.file(path))
        self._changes[path] = Change(path, None)

    def spare_what_is_read(self) -> None:
        """Take back each deletion of a file that something else reads."""
        deleted = [change.path for change in self.changes if change.content is None]
        doomed = [path for path in deleted if not self._answers_to_new_name(path)]
        for path, reader in readers_of(self.tree, doomed).items() if doomed else ():
            del self._changes[path]
            self.leave(path, f"{self.tree.show(reader)} reads it; its content was copied, and it is left in place")

    def _answers_to_new_name(self, path: str) -> bool:
        """Whether the disk ignores case, and only the case of its name changes."""
        renamed = (other for other in self._changes if other != path and other.lower() == path.lower())
        return any(os.path.exists(self.tree.on_disk(other)) for other in renamed)

    def _keep_every_key(self, file: File) -> None:
        def unique(pairs: list[tuple[str, Any]]) -> None:
            if len(dict(pairs)) < len(pairs):
                raise self.refuse(file.path, "an object has the same key twice, and one value would be lost")

        json.loads(file.text, object_pairs_hook=unique)

    def park(self, path: str, document: dict[str, Any], key: str, value: Any, why: str) -> None:
        """Keep a value under the document's `metadata`, beside whatever is there."""
        metadata = document.setdefault("metadata", {})
        if not isinstance(metadata, dict):
            raise self.refuse(path, f'"metadata" is not an object, so "{key}" has nowhere to go')
        while metadata.get(key, value) != value:
            key += "_"
        metadata[key] = value
        self.leave(path, f"{why}; kept under metadata.{key}")

    @uninterrupted()
    def write(self) -> None:
        """A name that changes only in case is renamed first: on many disks the old and the new name are one file."""
        written = {change.path.lower(): change.path for change in self.changes if change.content is not None}
        renamed = [change for change in self.changes if change.content is None and change.path.lower() in written]
        for change in renamed:
            os.rename(self.tree.on_disk(change.path), self.tree.on_disk(written[change.path.lower()]))
        apply_changes(self.tree, [change for change in self.changes if change not in renamed])
