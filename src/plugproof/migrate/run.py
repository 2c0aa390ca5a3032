"""Plan the migration of every subject under a path."""

import os
import posixpath

from plugproof.errors import PlugproofError
from plugproof.host.manifest import MANIFEST as MANIFEST_SHAPE
from plugproof.migrate.catalogs import migrate_catalog, migrate_known_marketplaces
from plugproof.migrate.hooks import migrate_hooks, move_hooks
from plugproof.migrate.manifest import migrate_manifest
from plugproof.migrate.plan import Plan
from plugproof.migrate.skills import migrate_command, migrate_skill
from plugproof.model.discover import subjects_at
from plugproof.model.json_file import read_json
from plugproof.model.marketplace import Marketplace
from plugproof.model.plugin import Plugin, is_skill_file
from plugproof.model.project import LoneSkill, Project
from plugproof.source.guard import time_limit
from plugproof.source.layout import MANIFEST
from plugproof.source.local import Opened
from plugproof.source.tree import join


def plan_migration(opened: Opened) -> Plan:
    tree = opened.tree
    if tree.packed:
        raise PlugproofError(f"{tree.show('')} is an archive; unpack it and migrate the folder")
    subjects = list({(subject.kind, subject.root): subject for subject in subjects_at(tree, opened.focus)}.values())
    if not subjects and "name" in read_json(tree, "plugin.json"):
        subjects = [Plugin(tree, "")]
    if not subjects:
        raise PlugproofError(f"{tree.show(opened.focus)} holds no plugin, project, skill or catalog")
    plan = Plan(tree)
    for subject in subjects:
        with time_limit():
            if isinstance(subject, Plugin):
                _plugin(plan, subject)
            elif isinstance(subject, Project):
                _project(plan, subject)
            elif isinstance(subject, Marketplace):
                migrate_catalog(plan, subject)
            elif isinstance(subject, LoneSkill):
                migrate_skill(plan, subject.root)
    plan.spare_what_is_read()
    for path, reason in dict.fromkeys(tree.unread):
        plan.leave(path, f"not read: {reason}")
    return plan


def _plugin(plan: Plan, plugin: Plugin) -> None:
    tree, manifest = plan.tree, migrate_manifest(plan, plugin)

    def declared(key: str) -> list[str]:
        values = manifest[key] if isinstance(manifest.get(key), list) else [manifest.get(key)]
        return [plugin.path(value) for value in values if isinstance(value, str)]

    was_refused = plugin.has_manifest and any(MANIFEST_SHAPE(plugin.manifest.raw, ()))
    wakes = was_refused and not any(MANIFEST_SHAPE(manifest, ()))
    default, stray = plugin.path("hooks/hooks.json"), plugin.path("hooks.json")
    for path in dict.fromkeys([default, *declared("hooks")]):
        if tree.read_bytes(path, 0) is None:  # which lists one that is there but cannot be read
            continue
        migrate_hooks(plan, plugin, path, wakes or path not in (default, *plugin.declared_paths("hooks")))
    if isinstance(manifest.get("hooks"), dict):
        migrate_hooks(plan, plugin, plugin.path(MANIFEST), wakes or not plugin.has_manifest)
    if tree.is_file(stray) and not tree.kind(default) and "hooks" not in manifest:
        move_hooks(plan, plugin, stray, default)
    _skills(plan, [plugin.path("skills"), *declared("skills")])
    if not tree.kind(plugin.path("skills")) and "skills" not in manifest:
        migrate_skill(plan, plugin.root)
    _commands(plan, [plugin.path("commands"), *declared("commands")])


def _project(plan: Plan, project: Project) -> None:
    tree, unread = plan.tree, project.path(".claude/hooks.json")
    if os.path.realpath(tree.on_disk(project.root)) == os.path.realpath(os.path.expanduser("~")):
        raise plan.refuse(
            project.location, "these are a user's own settings, whose hooks have no project to start from"
        )
    settings = [project.path(".claude", name) for name in ("settings.json", "settings.local.json")]
    for path in filter(tree.is_file, settings):
        migrate_known_marketplaces(plan, path)
        migrate_hooks(plan, project, path)
    if tree.kind(unread):
        move_hooks(plan, project, unread, settings[0])
    _skills(plan, [project.path(".claude/skills")])
    _commands(plan, [project.path(".claude/commands")])


def _skills(plan: Plan, places: list[str]) -> None:
    """Each place is a skill, or a folder of them. A link is someone else's skill."""
    tree, folders = plan.tree, []
    for place in places:
        is_skill = posixpath.basename(place) != "skills" and any(map(is_skill_file, tree.entries(place)))
        folders += [place] if is_skill else [join(place, name) for name in tree.entries(place)]
    for folder in dict.fromkeys(folders):
        if tree.is_folder(folder) and tree.resolve(folder) == folder:
            migrate_skill(plan, folder)


def _commands(plan: Plan, places: list[str]) -> None:
    tree = plan.tree
    files = (file for place in places for file in (tree.files(place) if tree.is_folder(place) else [place]))
    for path in dict.fromkeys(files):
        if path.endswith(".md") and tree.resolve(path) == path:
            migrate_command(plan, path)
