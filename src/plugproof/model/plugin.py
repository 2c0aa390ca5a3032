"""A plugin: its manifest, and its components from default and declared paths."""

import posixpath
from dataclasses import dataclass
from functools import cached_property

from plugproof.model.definition import Definition, markdown_files, read_definitions, skill_files
from plugproof.model.hook import HookConfig, Mod, frontmatter_hooks
from plugproof.model.json_file import read_json
from plugproof.model.server import LspServer, McpConfig
from plugproof.model.subject import Subject
from plugproof.model.value import Value
from plugproof.source.tree import is_under, join

MANIFEST = ".claude-plugin/plugin.json"


@dataclass(frozen=True, eq=False)
class Plugin(Subject):
    """`entry` is its entry in the marketplace that lists it, which may declare components too."""

    entry: Value | None = None
    kind = "plugin"

    @cached_property
    def manifest(self) -> Value:
        return read_json(self.tree, self.path(MANIFEST))

    @property
    def name(self) -> str:
        return self.manifest["name"].string or (self.entry["name"].string if self.entry else "") or super().name

    @property
    def surfaces(self) -> tuple[str, ...]:
        return ("all",) if self.tree.is_file(self.path("SKILL.md")) else ("skill", "org-upload")

    def declared(self, key: str) -> list[Value]:
        """What the manifest and the marketplace entry list under a component key."""
        return [*self.manifest[key].one_or_many(), *(self.entry[key].one_or_many() if self.entry else ())]

    def declared_paths(self, key: str) -> list[str]:
        paths = [self.path(value.string) for value in self.declared(key) if value.string]
        return [path for path in paths if is_under(path, self.root)]

    def _documents(self, key: str, default: str) -> list[Value]:
        paths = dict.fromkeys([self.path(default), *self.declared_paths(key)])
        files = [read_json(self.tree, path) for path in paths if not path.endswith((".mcpb", ".dxt"))]
        return [file for file in files if file or file.problem]

    def _inline(self, key: str) -> list[Value]:
        return [value for value in self.declared(key) if value.is_object]

    @cached_property
    def definitions(self) -> list[Definition]:
        tree, declared = self.tree, self.declared_paths("skills")
        shares_root = self.entry is not None and self.entry.file.path == self.path(".claude-plugin/marketplace.json")
        folders = declared if declared and shares_root else [self.path("skills"), *declared]
        skills = [path for folder in folders for path in skill_files(tree, folder)]
        if not declared and not tree.exists(self.path("skills")) and tree.kind(self.path("SKILL.md")):
            skills = [self.path("SKILL.md")]
        found = list(read_definitions(self, "skill", skills))
        for kind in ("command", "agent"):
            paths = self.declared_paths(f"{kind}s") or [self.path(f"{kind}s")]
            found += read_definitions(self, kind, (file for path in paths for file in markdown_files(tree, path)))
        return found

    @cached_property
    def hook_configs(self) -> list[HookConfig]:
        return [
            *(HookConfig(self, "file", file, file["hooks"]) for file in self._documents("hooks", "hooks/hooks.json")),
            *(HookConfig(self, "manifest", self.manifest, events) for events in self._inline("hooks")),
            *frontmatter_hooks(self.definitions),
        ]

    @cached_property
    def mods(self) -> list[Mod]:
        return [
            Mod(self, entry, join(posixpath.dirname(entry.file.path), entry.string))
            for config in self.hook_configs
            if config.origin == "file"
            for entry in config.document["modules"].elements()
            if entry.string
        ]

    @cached_property
    def mcp_configs(self) -> list[McpConfig]:
        values = [*self._documents("mcpServers", ".mcp.json"), *self._inline("mcpServers")]
        return [McpConfig(self, value) for value in values]

    @cached_property
    def lsp_configs(self) -> list[Value]:
        return [*self._documents("lspServers", ".lsp.json"), *self._inline("lspServers")]

    @property
    def lsp_servers(self) -> list[LspServer]:
        return [LspServer(self, name, config) for table in self.lsp_configs for name, config in table.items()]

    def components(self) -> set[str]:
        extras = (("output-style", "output-styles"), ("theme", "themes"), ("settings", "settings.json"))
        return super().components() | {kind for kind, name in extras if name in self.tree.entries(self.root)}
