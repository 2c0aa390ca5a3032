"""A marketplace and the plugins that it keeps in its own folder."""

from dataclasses import dataclass
from functools import cached_property

from plugproof.model.json_file import read_json
from plugproof.model.subject import Subject
from plugproof.model.value import Value
from plugproof.source import limits
from plugproof.source.layout import CATALOG


@dataclass(frozen=True, eq=False)
class Marketplace(Subject):
    """`file` is its catalog, which only a misplaced one has elsewhere."""

    file: str = CATALOG
    kind = "marketplace"

    @cached_property
    def catalog(self) -> Value:
        return read_json(self.tree, self.location)

    @property
    def name(self) -> str:
        return self.catalog["name"].string or super().name

    @property
    def location(self) -> str:
        return self.path(self.file)

    @property
    def surfaces(self) -> tuple[str, ...]:
        return ("skill", "org-upload")

    @cached_property
    def entries(self) -> list[Value]:
        return self.tree.at_most(limits.ENTRIES, self.catalog["plugins"].elements(), self.location, "entries")

    @property
    def remote_entries(self) -> list[str]:
        """The names of the plugins that are fetched from elsewhere, and so are not in the tree."""
        return [entry["name"].string for entry in self.entries if entry["source"].is_object or "downloadUrl" in entry]

    def local_path(self, entry: Value) -> str | None:
        """Where a relative source points. None for one that Claude Code refuses, and for every other kind."""
        source, base = entry["source"].string, self.catalog["metadata"]["pluginRoot"].string
        if source != "." and not source.startswith("./"):
            if not source or not base or "/" in source or base.startswith("/"):
                return None
            source = f"{base}/{source}"
        return None if "\\" in source or ".." in source.split("/") else self.path(source)
