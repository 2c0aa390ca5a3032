"""Subjects that are no plugin: a project's .claude/ folder, and a skill on its own."""

from dataclasses import dataclass
from functools import cached_property

from plugproof.model.definition import Definition, markdown_files, read_definitions, skill_files
from plugproof.model.hook import HookConfig, frontmatter_hooks
from plugproof.model.json_file import read_json, read_settings_file
from plugproof.model.server import McpConfig
from plugproof.model.subject import Subject
from plugproof.model.value import Value
from plugproof.source.layout import MANIFEST


@dataclass(frozen=True, eq=False)
class Project(Subject):
    """`root` is the folder that holds .claude/."""

    kind = "project"

    @property
    def location(self) -> str:
        return self.path(".claude")

    @property
    def surfaces(self) -> tuple[str, ...]:
        return ("code", "cowork")

    @cached_property
    def settings(self) -> list[Value]:
        names = ("settings.json", "settings.local.json")
        files = [read_settings_file(self.tree, self.path(".claude", name)) for name in names]
        return [file for file in files if file or file.problem]

    @cached_property
    def definitions(self) -> list[Definition]:
        return [
            *read_definitions(self, "skill", skill_files(self.tree, self.path(".claude/skills"))),
            *read_definitions(self, "command", self._markdown_files(".claude/commands")),
            *read_definitions(self, "agent", self._markdown_files(".claude/agents")),
        ]

    def _markdown_files(self, folder: str) -> list[str]:
        files = markdown_files(self.tree, self.path(folder), follow_links=True)
        return [file for file in files if file.endswith(".md") or self.tree.is_closed(file)]

    @cached_property
    def hook_configs(self) -> list[HookConfig]:
        from_settings = [HookConfig(self, "settings", file, file["hooks"]) for file in self.settings]
        return [*from_settings, *frontmatter_hooks(self.definitions)]

    @cached_property
    def mcp_configs(self) -> list[McpConfig]:
        """In a plugin's own repository, .mcp.json is the plugin's."""
        if self.tree.exists(self.path(MANIFEST)):
            return []
        file = read_json(self.tree, self.path(".mcp.json"))
        return [McpConfig(self, file)] if file or file.problem else []

    def components(self) -> set[str]:
        return super().components() | {"project"}


@dataclass(frozen=True, eq=False)
class LoneSkill(Subject):
    kind = "skill"

    @property
    def name(self) -> str:
        return self.definitions[0].name if self.definitions else super().name

    @property
    def surfaces(self) -> tuple[str, ...]:
        return ("skill", "skill-upload")

    @cached_property
    def definitions(self) -> list[Definition]:
        return list(read_definitions(self, "skill", [self.path("SKILL.md")]))

    @cached_property
    def hook_configs(self) -> list[HookConfig]:
        return list(frontmatter_hooks(self.definitions))
