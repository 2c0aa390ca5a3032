"""Managed settings, and Claude Desktop's configuration, as subjects."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from plugproof.host.settings import COMMON_WORDS, DESKTOP_ONLY, SETTINGS_KEYS
from plugproof.model.hook import HookConfig
from plugproof.model.json_file import read_json, read_settings_file
from plugproof.model.server import McpConfig
from plugproof.model.subject import Subject
from plugproof.model.value import Value
from plugproof.source.tree import Tree, is_under, join

MAIN_FILE, DROP_INS, MCP_FILE = "managed-settings.json", "managed-settings.d", "managed-mcp.json"
DESKTOP_FILE = "claude_desktop_config.json"
_OTHER_FILES = ("hooks.json", "plugin.json", "marketplace.json", "package.json", "manifest.json", ".mcp.json")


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
        return ("code", "cowork-local", "chat")

    @cached_property
    def files(self) -> list[Value]:
        """The main file, then the drop-ins that are read, in the order that they apply."""
        names = self.tree.entries(self.path(DROP_INS)) if self.main == MAIN_FILE else {}
        paths = [self.path(DROP_INS, name) for name in names if name.endswith(".json") and not name.startswith(".")]
        files = [read_settings_file(self.tree, path) for path in (self.path(self.main), *paths)]
        return [file for file in files if file or file.problem]

    @cached_property
    def misnamed(self) -> str | None:
        """A file that seems meant to be the main file, where that is absent."""
        from difflib import get_close_matches

        names = self.tree.entries(self.root)
        if self.main != MAIN_FILE or MAIN_FILE in names:
            return None
        files = {name.lower(): name for name, kind in names.items() if kind == "file"}
        near = get_close_matches(MAIN_FILE, files, 1, 0.88)
        return files[near[0]] if near and not near[0].endswith((".bak", ".old", ".orig", "~")) else None

    @cached_property
    def managed_mcp(self) -> Value | None:
        file = read_json(self.tree, self.path(MCP_FILE)) if self.main == MAIN_FILE else None
        return file if file is not None and (file or file.problem) else None

    @cached_property
    def hook_configs(self) -> list[HookConfig]:
        return [HookConfig(self, "settings", file, file["hooks"]) for file in self.files if file.is_object]

    @cached_property
    def mcp_configs(self) -> list[McpConfig]:
        return [] if self.managed_mcp is None else [McpConfig(self, self.managed_mcp)]

    def components(self) -> set[str]:
        """A surface that skips hooks takes nothing from a policy that has some."""
        return set()


@dataclass(frozen=True, eq=False)
class DesktopConfig(Subject):
    """Desktop's managed configuration, or a user's claude_desktop_config.json."""

    main: str = DESKTOP_FILE
    kind = "policy"

    @property
    def name(self) -> str:
        return self.main

    @property
    def location(self) -> str:
        return self.path(self.main)

    @property
    def surfaces(self) -> tuple[str, ...]:
        return ("desktop-code", "cowork-local", "chat", "ssh")

    @cached_property
    def file(self) -> Value:
        return read_json(self.tree, self.location)


class Rollout(NamedTuple):
    """A policy, with all subjects that are checked in the same run."""

    policy: Policy
    others: Sequence[Subject]


def policy_in(tree: Tree, folder: str, name: str = MAIN_FILE) -> Subject:
    """Both programs call their file managed-settings.json, so its folder decides whose it is, or else its keys."""
    home, file = os.path.basename(tree.on_disk(folder)), read_settings_file(tree, join(folder, name))
    keys = _keys(file)
    by_keys = bool(keys & DESKTOP_ONLY) and not keys & (SETTINGS_KEYS - COMMON_WORDS)
    is_codes = home in ("claude-code", "ClaudeCode") or (name == MAIN_FILE and tree.exists(join(folder, DROP_INS)))
    is_desktops = name == DESKTOP_FILE or (bool(file or file.problem) and home == "claude-desktop")
    return (DesktopConfig if is_desktops or (by_keys and not is_codes) else Policy)(tree, folder, name)


def named_policy(tree: Tree, path: str, in_plugin: bool) -> Subject | None:
    """The policy that a path given by the user is, or is a part of."""
    folder, _, name = path.rpartition("/")
    if name in (DROP_INS, MCP_FILE):
        return Policy(tree, folder)
    if folder.rpartition("/")[2] == DROP_INS:
        return Policy(tree, folder.rpartition("/")[0])
    if name in (MAIN_FILE, DESKTOP_FILE):
        return policy_in(tree, folder, name)
    is_taken = is_under(path, ".claude") or is_under(path, ".claude-plugin") or name in _OTHER_FILES
    if is_taken or (in_plugin and path == "settings.json") or not tree.is_file(path):
        return None
    from difflib import get_close_matches

    signs = (SETTINGS_KEYS | DESKTOP_ONLY) - COMMON_WORDS - ({"hooks"} if in_plugin else set())
    keys = _keys(read_settings_file(tree, path))
    if keys == {"env"} or keys & signs or any(get_close_matches(key, signs, 1, 0.92) for key in sorted(keys)[:200]):
        return policy_in(tree, folder, name)
    return None


def _keys(file: Value) -> set[str]:
    """Of a file that does not parse, all that look like keys."""
    return set(re.findall(r'"(\w{1,80})"\s*:', file.file.text)) if file.problem else {key for key, _ in file.items()}
