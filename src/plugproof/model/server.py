"""MCP and LSP servers."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from plugproof.model.subject import Subject
from plugproof.model.value import Value
from plugproof.source import limits


class McpServer(NamedTuple):
    owner: Subject
    name: str
    config: Value

    @property
    def transport(self) -> str:
        return self.config["type"].string or "stdio"

    @property
    def component(self) -> str:
        return "stdio-server" if self.transport == "stdio" else "remote-server"


@dataclass(frozen=True, eq=False)
class McpConfig:
    """One file or inline object, with or without the `mcpServers` wrapper."""

    owner: Subject
    value: Value

    @property
    def table(self) -> Value:
        """The servers by name. Only a plugin may leave the wrapper out."""
        wrapped = self.value["mcpServers"]
        return wrapped if wrapped or self.owner.kind != "plugin" else self.value

    @property
    def has_refused_mark(self) -> bool:
        """Whether it is a plugin's own file with a byte order mark, which loads no server."""
        return self.owner.kind == "plugin" and not self.value.route and bool(self.value.file.bom)

    @cached_property
    def servers(self) -> list[McpServer]:
        servers = (McpServer(self.owner, name, config) for name, config in self.table.items() if config.is_object)
        return self.owner.tree.at_most(limits.SERVERS, servers, self.value.file.path, "servers")


class LspServer(NamedTuple):
    owner: Subject
    name: str
    config: Value


def command_words(config: Value) -> list[Value]:
    return [value for value in (config["command"], *config["args"].elements()) if value.string]
