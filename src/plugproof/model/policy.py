"""Managed settings, and Claude Desktop's configuration, as subjects."""

from dataclasses import dataclass
from functools import cached_property

from plugproof.model.hook import HookConfig
from plugproof.model.json_file import read_json
from plugproof.model.subject import Subject
from plugproof.model.value import Value

MAIN_FILE, DROP_INS, MCP_FILE = "managed-settings.json", "managed-settings.d", "managed-mcp.json"


@dataclass(frozen=True, eq=False)
class Policy(Subject):
    """`root` is the folder that holds `main` and, when `main` has its usual name, the drop-ins and managed-mcp.json."""

    main: str = MAIN_FILE
    kind = "policy"

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]

    @property
    def location(self) -> str:
        names = (self.main, DROP_INS, MCP_FILE)
        return self.path(next((name for name in names if self.tree.exists(self.path(name))), self.main))

    @property
    def surfaces(self) -> tuple[str, ...]:
        return ("skill",)

    @cached_property
    def files(self) -> list[Value]:
        """The main file, then the drop-ins that are read, in the order that they apply."""
        names = self.tree.entries(self.path(DROP_INS)) if self.main == MAIN_FILE else {}
        paths = [self.path(DROP_INS, name) for name in names if name.endswith(".json") and not name.startswith(".")]
        files = [read_json(self.tree, path) for path in (self.path(self.main), *paths)]
        return [file for file in files if file or file.problem]

    @cached_property
    def managed_mcp(self) -> Value | None:
        file = read_json(self.tree, self.path(MCP_FILE)) if self.main == MAIN_FILE else None
        return file if file is not None and (file or file.problem) else None

    @cached_property
    def hook_configs(self) -> list[HookConfig]:
        return [HookConfig(self, "settings", file, file["hooks"]) for file in self.files]
