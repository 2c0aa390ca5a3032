"""Hooks, wherever they are declared, and mods."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from plugproof.host.events import EVENTS, Event
from plugproof.model.definition import Definition
from plugproof.model.subject import Subject
from plugproof.model.value import Value
from plugproof.source import limits

HookOrigin = Literal["file", "manifest", "settings", "frontmatter"]


@dataclass(frozen=True, eq=False)
class Hook:
    """One handler, with the matcher group that it stands in."""

    owner: Subject
    origin: HookOrigin
    event: Event
    group: Value
    handler: Value

    @property
    def type(self) -> str:
        return self.handler["type"].string

    @property
    def matcher(self) -> Value:
        return self.group["matcher"]

    @property
    def command(self) -> Value:
        return self.handler["command"]

    @property
    def is_exec_form(self) -> bool:
        return self.type == "command" and self.handler["args"].is_list

    @property
    def is_posix_shell(self) -> bool:
        return self.type == "command" and not self.is_exec_form and self.handler["shell"].string != "powershell"

    @property
    def is_async(self) -> bool:
        return self.handler["async"].raw is True or self.handler["asyncRewake"].raw is True

    @property
    def asks_to_block_on_failure(self) -> bool:
        return self.handler["onFailure"].string == "block"

    @property
    def blocks_on_failure(self) -> bool:
        is_heeded = self.type in ("command", "http") and self.event.heeds_on_failure and not self.is_async
        return self.asks_to_block_on_failure and is_heeded

    @property
    def label(self) -> str:
        """The handler in one line."""
        if self.type == "command":
            return " ".join([self.command.string, *(arg.string for arg in self.handler["args"].elements())])
        return (
            f"{self.type}: {self.handler['url'].string or self.handler['tool'].string or self.handler['prompt'].string}"
        )


@dataclass(frozen=True, eq=False)
class HookConfig:
    """A table of events. `document` is the hooks file, manifest, settings file or frontmatter around it."""

    owner: Subject
    origin: HookOrigin
    document: Value
    events: Value

    @cached_property
    def hooks(self) -> list[Hook]:
        hooks = (
            Hook(self.owner, self.origin, EVENTS[name], group, handler)
            for name, groups in self.events.items()
            if name in EVENTS
            for group in groups.elements()
            for handler in group["hooks"].elements()
            if handler.is_object
        )
        return self.owner.tree.at_most(limits.HOOKS, hooks, self.document.file.path, "hooks")


class Mod(NamedTuple):
    """An entry under `modules` in a hooks file. `path` is the module in the tree."""

    owner: Subject
    entry: Value
    path: str


def frontmatter_hooks(definitions: Iterable[Definition]) -> Iterator[HookConfig]:
    """A plugin's agents lose their hooks, so those are left out."""
    for definition in definitions:
        owner, frontmatter = definition.owner, definition.frontmatter
        if "hooks" in frontmatter and not (definition.kind == "agent" and owner.kind == "plugin"):
            yield HookConfig(owner, "frontmatter", frontmatter, frontmatter["hooks"])
