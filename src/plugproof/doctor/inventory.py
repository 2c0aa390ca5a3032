"""What is installed on a machine, and which of it loads in a terminal session."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from plugproof.errors import PlugproofError
from plugproof.model.definition import Definition, markdown_files, read_definitions
from plugproof.model.discover import discover
from plugproof.model.hook import Hook, HookConfig
from plugproof.model.json_file import read_settings_file
from plugproof.model.marketplace import Marketplace
from plugproof.model.plugin import Plugin
from plugproof.model.project import LoneSkill, Project
from plugproof.model.value import Value
from plugproof.policy.evaluate import Candidate, loads
from plugproof.policy.machine import OWN_SCOPES, Machine, Source
from plugproof.policy.marketplaces import NOT_REGISTERED
from plugproof.policy.settings import Table, enabled_plugins, listed, plugin_only, policy_on, table
from plugproof.policy.stores import names_in, read_if_present
from plugproof.source.layout import MANIFEST
from plugproof.source.tree import Tree, Unread


class Copy(NamedTuple):
    """One plugin on the machine."""

    candidate: Candidate
    plugin: Plugin

    @property
    def id(self) -> str:
        return self.candidate.id

    @property
    def path(self) -> str:
        return self.plugin.tree.show(self.plugin.root)


class Named(NamedTuple):
    """A skill or command, under the name that calls it. `owner` is a plugin's id, `user` or `project`."""

    name: str
    owner: str
    definition: Definition

    @property
    def path(self) -> str:
        return self.definition.owner.tree.show(self.definition.file.path)


class Inventory:
    """`copies` are strongest first. `absent` are the ids that are enabled but have no files."""

    def __init__(self, machine: Machine, project: Path | None) -> None:
        self.machine, self.project = machine, project
        self.settings, self.sources, failed = machine.read(project)
        self.policy = policy_on(self.settings, "cli") or {}
        self.scopes = [self.policy, *(scope for _, scope in self.settings.own_scopes)]
        self.enabled = {key: on for scope in reversed(self.scopes) for key, on in enabled_plugins(scope).items()}
        self._unread = [unread for _, unread in failed]
        self._trees: list[Tree] = []
        self._folders = {"user": machine.config_dir}
        if project_dir := machine.project_dir(project):
            self._folders["project"] = project_dir
        self._skill_folders = [
            (owner, folder / "skills" / name)
            for owner, folder in self._folders.items()
            for name in self._names(folder / "skills")
            if os.path.isdir(folder / "skills" / name)
        ]
        self.absent: list[str] = []
        self.copies = [*self._installed(), *self._in_skills_folders(), *self._synced()]
        self.allowed = [copy for copy in self.copies if self.is_on(copy) and loads(self.settings, copy.candidate).runs]
        self.active = [copy for copy in self.allowed if copy.candidate.marketplace or self.first_named(copy) is copy]
        self.named = [*self._own_definitions(), *self._plugin_definitions()]

    @property
    def unread(self) -> list[Unread]:
        in_trees = (Unread(tree.show(path), reason) for tree in self._trees for path, reason in tree.unread)
        return list(dict.fromkeys([*self._unread, *in_trees]))

    def skip(self, path: str | Path, reason: str) -> None:
        self._unread.append(Unread(str(path), reason))

    def read(self, path: Path) -> Table:
        try:
            return read_if_present(str(path)) or {}
        except PlugproofError as error:
            self.skip(path, str(error))
            return {}

    def setting(self, key: str) -> object:
        return next((scope[key] for scope in self.scopes if key in scope), None)

    def variable(self, name: str) -> str:
        places = (*(table(scope.get("env")) for scope in self.scopes), self.machine.env)
        return next((str(place[name]) for place in places if name in place), "")

    def is_on(self, copy: Copy) -> bool:
        by_default = not copy.candidate.marketplace and copy.plugin.manifest["defaultEnabled"].raw is not False
        return self.enabled.get(copy.id, by_default)

    def first_named(self, copy: Copy) -> Copy:
        return next(other for other in self.allowed if other.plugin.name == copy.plugin.name)

    def settings_hooks(self) -> Iterator[tuple[Source, Candidate, list[Hook]]]:
        for source in self.sources:
            if source.content.get("hooks") and source.scope in (*OWN_SCOPES, "managed", "server"):
                folder, name = os.path.split(os.path.realpath(source.path))
                file = read_settings_file(tree := self._tree(Path(folder)), name)
                origin = "user-settings" if source.scope in OWN_SCOPES else "managed"
                yield source, Candidate(origin), HookConfig(Project(tree, ""), "settings", file, file["hooks"]).hooks

    def _tree(self, folder: Path) -> Tree:
        self._trees.append(Tree(str(folder), folder.as_posix(), packed=True))
        return self._trees[-1]

    def _names(self, folder: Path) -> list[str]:
        try:
            return names_in(folder)
        except PlugproofError as error:
            self.skip(folder, str(error))
            return []

    def _parsed(self, tree: Tree, *files: Value) -> None:
        for file in files:
            if file.problem:
                tree.skip(file.file.path, f"line {file.problem.span.line}: {file.problem.message}")

    def _copy(self, candidate: Candidate, plugin: Plugin) -> Copy:
        hooks = (config.document for config in plugin.hook_configs if config.origin == "file")
        self._parsed(plugin.tree, plugin.manifest, *hooks, *(config.value for config in plugin.mcp_configs))
        return Copy(candidate, plugin)

    def _kept(self, recorded: object, folder: str) -> Path | None:
        """A path that Claude Code recorded. Its own folders are found also in a home that was moved."""
        if not isinstance(recorded, str) or not recorded:
            return None
        _, found, rest = recorded.replace("\\", "/").rpartition(f"/plugins/{folder}/")
        places = [*([self.machine.plugins_dir / folder / rest] if found else []), self.machine.locate(recorded)]
        return next((place for place in places if os.path.isdir(place)), None)

    def _applies(self, record: Table) -> bool:
        if not isinstance(path := record.get("projectPath"), str):
            return True
        here = os.path.realpath(self.project) if self.project else None
        return "\0" not in path and here in (os.path.realpath(path), os.path.realpath(self.machine.locate(path)))

    def _installed(self) -> Iterator[Copy]:
        file = self.machine.plugins_dir / "installed_plugins.json"
        record_file = self.read(file)
        if record_file and not isinstance(record_file.get("plugins"), dict):
            self.skip(file, "it has no table of plugins")
        installed = table(record_file.get("plugins"))
        known = self.read(self.machine.plugins_dir / "known_marketplaces.json")
        for key in dict.fromkeys([*self.enabled, *installed]):
            name, _, place = key.partition("@")
            records = [table(record) for record in listed(installed.get(key)) or [installed.get(key)] if record]
            records = [record for record in records if self.enabled.get(key) or self._applies(record)]
            if not place or place in NOT_REGISTERED or not (records or self.enabled.get(key)):
                continue
            record = max(records, key=self._applies, default={})
            if plugin := self._open(name, record, table(known.get(place))):
                origin = "forced-plugin" if enabled_plugins(self.policy).get(key) else "installed-plugin"
                source = table(table(known.get(place)).get("source")) or None
                is_relative = plugin.entry is None or bool(plugin.entry["source"].string)
                yield self._copy(Candidate(origin, name, place, source, is_relative), plugin)
            elif self.enabled.get(key):
                self.absent.append(key)

    def _open(self, name: str, record: Table, known: Table) -> Plugin | None:
        """A plugin in a marketplace that is a local folder loads from there, and not from its cached copy."""
        entry, cached = None, self._kept(record.get("installPath"), "cache")
        if folder := self._kept(known.get("installLocation"), "marketplaces"):
            marketplace = Marketplace(self._tree(folder), "")
            self._parsed(marketplace.tree, marketplace.catalog)
            entry = next((entry for entry in marketplace.entries if entry["name"].string == name), None)
            path = marketplace.local_path(entry) if entry else None
            in_place = not cached or table(known.get("source")).get("source") == "directory"
            if in_place and path is not None and marketplace.tree.is_folder(path):
                return Plugin(marketplace.tree, path, entry, marketplace)
        return Plugin(self._tree(cached), "", entry) if cached else None

    def _in_skills_folders(self) -> Iterator[Copy]:
        for _, folder in self._skill_folders:
            if os.path.isfile(folder / MANIFEST):
                plugin = Plugin(self._tree(folder), "")
                yield self._copy(Candidate("skills-dir", plugin.name), plugin)

    def _synced(self) -> Iterator[Copy]:
        if self._names(folder := self.machine.plugins_dir / "synced"):
            plugins = {found.name: found for found in discover(self._tree(folder)) if isinstance(found, Plugin)}
            yield from (self._copy(Candidate("synced", name), plugin) for name, plugin in plugins.items())

    def _own_definitions(self) -> list[Named]:
        """In the order of the model's list, which is also strongest first."""
        if "skills" in plugin_only(self.policy):
            return []
        skills = [
            Named(folder.name, owner, definition)
            for owner, folder in self._skill_folders
            if not os.path.isfile(folder / MANIFEST)
            for definition in LoneSkill(self._tree(folder), "").definitions
        ]
        commands = []
        for owner, folder in self._folders.items():
            if self._names(folder / "commands"):
                tree = self._tree(folder / "commands")
                for definition in read_definitions(
                    Project(tree, ""), "command", markdown_files(tree, "", follow_links=True)
                ):
                    commands.append(Named(definition.file.path[:-3].replace("/", ":"), owner, definition))
        return [*skills, *sorted(commands, key=lambda command: command.name)]

    def _plugin_definitions(self) -> Iterator[Named]:
        for kind in ("command", "skill"):
            for copy in self.active:
                yield from (Named(d.listed_name, copy.id, d) for d in copy.plugin.definitions if d.kind == kind)
