"""A marketplace and the plugins that it keeps in its own folder."""

from dataclasses import dataclass
from functools import cached_property

from plugproof.model.json_file import read_json
from plugproof.model.subject import Subject
from plugproof.model.value import Value

CATALOG = ".claude-plugin/marketplace.json"


@dataclass(frozen=True, eq=False)
class Marketplace(Subject):
    kind = "marketplace"

    @cached_property
    def catalog(self) -> Value:
        return read_json(self.tree, self.location)

    @property
    def name(self) -> str:
        return self.catalog["name"].string or super().name

    @property
    def location(self) -> str:
        return self.path(CATALOG)

    @property
    def surfaces(self) -> tuple[str, ...]:
        return ("skill", "org-upload")

    @property
    def entries(self) -> list[Value]:
        return list(self.catalog["plugins"].elements())

    def local_path(self, entry: Value) -> str | None:
        """Where a relative source points. None for every other kind of source."""
        source = entry["source"].string
        if not source:
            return None
        return self.path(
            source if source.startswith(".") else f"{self.catalog['metadata']['pluginRoot'].string}/{source}"
        )
