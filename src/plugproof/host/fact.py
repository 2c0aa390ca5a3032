"""Dated, sourced statements about a host. They are data, in facts/*.toml."""

import os
import re
from functools import cache
from typing import Literal, NamedTuple

HOST_NAMES = {"claude-code": "Claude Code", "desktop": "Claude Desktop"}


class Fact(NamedTuple):
    """`surfaces` are names for `surfaces.expand`. `version` is the host version that the evidence comes from.

    It holds from `since` up to, but not including, `until`. A fact with `until` is one that newer hosts outgrew.
    """

    id: str
    statement: str
    surfaces: list[str]
    source: str
    checked: str
    evidence: Literal["measured", "documented", "reported"]
    host: str = "claude-code"
    version: str = ""
    since: str = ""
    until: str = ""
    deployment: str = ""
    advice: str = ""

    def holds_for(self, version: str) -> bool:
        key = version_key(version)
        return key >= version_key(self.since) and (not self.until or key < version_key(self.until))

    @property
    def provenance(self) -> str:
        on = f" on {HOST_NAMES[self.host]} {self.version}" if self.version else ""
        return f"{self.evidence}{on}, {self.checked}"

    @property
    def versions(self) -> str:
        bounds = [f"{word} {version}" for word, version in (("from", self.since), ("before", self.until)) if version]
        return f"{HOST_NAMES[self.host]} {', '.join(bounds)}" if bounds else "no known bounds"


def version_key(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d{1,9}", version))


@cache
def _tables() -> dict[str, str]:
    """Each fact's TOML text. Parsing all of them would cost more than a small check does."""
    folder = os.path.join(os.path.dirname(__file__), "facts")
    tables = {}
    for name in sorted(os.listdir(folder)):
        with open(os.path.join(folder, name), encoding="utf-8") as stream:
            for table in ("\n" + stream.read()).split("\n[")[1:]:
                fact_id, _, body = table.partition("]\n")
                tables[fact_id] = body
    return tables


def fact_ids() -> list[str]:
    return sorted(_tables())


@cache
def fact(fact_id: str) -> Fact:
    import tomllib

    fields = tomllib.loads(_tables()[fact_id])
    for prose in ("statement", "advice"):
        fields[prose] = " ".join(fields.get(prose, "").split())
    return Fact(fact_id, **fields)
