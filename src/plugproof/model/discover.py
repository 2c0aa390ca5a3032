"""Find the subjects in a tree, in one walk."""

from collections.abc import Iterator

from plugproof.model.json_file import read_json
from plugproof.model.marketplace import CATALOG, Marketplace
from plugproof.model.plugin import MANIFEST, Plugin, is_skill_file
from plugproof.model.project import LoneSkill, Project
from plugproof.model.subject import Subject
from plugproof.source.tree import Kind, Tree, is_under, join

_PROJECT_NAMES = ("settings.json", "settings.local.json", "hooks.json", "skills", "commands", "agents")
_POLICY_NAMES = frozenset({"managed-settings.json", "managed-settings.d", "managed-mcp.json"})
_DESKTOP_NAME = "claude_desktop_config.json"


def subjects_at(tree: Tree, focus: str) -> list[Subject]:
    """The subjects that the path holds or lies in. A file of settings is a policy under any name."""
    if focus.endswith(".json") or "managed-settings.d" in focus:
        from plugproof.model.policy import named_policy

        if policy := named_policy(tree, focus, _is_plugin(tree, "", tree.entries(""))):
            return [policy]
    return [subject for subject in discover(tree) if _is_in_focus(subject, focus)]


def _is_in_focus(subject: Subject, focus: str) -> bool:
    if subject.kind == "plugin" and is_under(focus, subject.path(".claude")):
        return False
    return is_under(subject.location, focus) or is_under(focus, subject.location)


def discover(tree: Tree) -> Iterator[Subject]:
    """Parents come before their children, and a marketplace before its plugins."""
    plugins: set[str] = set()
    claimed: set[str] = set()  # folders whose SKILL.md files belong to a subject already
    for folder, entries in tree.folders():
        found: list[Subject] = []
        if catalog := _catalog(tree, folder, entries):
            found += _marketplace(Marketplace(tree, folder, catalog))
            plugins.update(subject.root for subject in found[1:])
        if folder not in plugins and _is_plugin(tree, folder, entries):
            found.append(Plugin(tree, folder))
            plugins.add(folder)
        if ".claude" in entries and any(name in tree.entries(join(folder, ".claude")) for name in _PROJECT_NAMES):
            found.append(Project(tree, folder))
            claimed.add(join(folder, ".claude/skills"))
        if folder in plugins:
            claimed.add(folder)
        if _is_skill(folder, entries) and not _is_claimed(folder, claimed):
            found.append(LoneSkill(tree, folder))
            claimed.add(folder)
        if _DESKTOP_NAME in entries or not _POLICY_NAMES.isdisjoint(entries):
            found += _policies(tree, folder, entries)
        while found:  # a subject keeps its files in memory, so let go of each
            yield found.pop(0)


def _policies(tree: Tree, folder: str, entries: dict[str, Kind]) -> Iterator[Subject]:
    from plugproof.model.policy import DesktopConfig, policy_in

    if not _POLICY_NAMES.isdisjoint(entries):
        yield policy_in(tree, folder)
    if _DESKTOP_NAME in entries:
        yield DesktopConfig(tree, folder)


def _marketplace(marketplace: Marketplace) -> Iterator[Subject]:
    yield marketplace
    for entry in marketplace.entries:
        path = marketplace.local_path(entry)
        if path is not None and marketplace.tree.is_folder(path):
            yield Plugin(marketplace.tree, path, entry, marketplace)


def _catalog(tree: Tree, folder: str, entries: dict[str, Kind]) -> str | None:
    """The folder's marketplace file. At the top of the tree, also one that was meant to be it."""
    if ".claude-plugin" in entries and tree.kind(join(folder, CATALOG)):
        return CATALOG
    for name, sign in (("marketplace.json", b'"source"'), ("catalog.json", b'"downloadUrl"')):
        if not folder and entries.get(name) == "file":
            head = tree.read_bytes(name, 2**16) or b""
            if b'"plugins"' in head and sign in head:
                return name
    return None


def _is_skill(folder: str, entries: dict[str, Kind]) -> bool:
    """A wrongly cased skill file counts only where little else could be meant."""
    return "SKILL.md" in entries or ((not folder or "skill.json" in entries) and any(map(is_skill_file, entries)))


def _is_plugin(tree: Tree, folder: str, entries: dict[str, Kind]) -> bool:
    if ".claude-plugin" in entries:
        if tree.kind(join(folder, MANIFEST)):
            return True
        if tree.kind(join(folder, CATALOG)):
            return False
    if folder.rpartition("/")[2].startswith("."):
        return False
    has_components = any(entries.get(name) == "folder" for name in ("skills", "commands", "agents", "hooks"))
    if has_components and tree.entries(join(folder, ".claude-plugin")):
        return True
    if "plugin.json" in entries and (has_components or ".lsp.json" in entries or ".mcp.json" in entries):
        return "name" in read_json(tree, join(folder, "plugin.json"))
    return not folder and (
        tree.is_file("hooks/hooks.json")
        or any(name.endswith(".md") for kind in ("commands", "agents") for name in tree.entries(kind))
    )


def _is_claimed(folder: str, claimed: set[str]) -> bool:
    return folder in claimed or (bool(folder) and _is_claimed(folder.rpartition("/")[0], claimed))
