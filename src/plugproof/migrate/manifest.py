"""Move a plugin's manifest to where it is read, and give its fields their real shapes."""

import posixpath
import re
from typing import Any

from plugproof.host.manifest import DEFAULT_PLACES, MANIFEST, MANIFEST_DISPLAY
from plugproof.migrate.plan import Plan
from plugproof.model.plugin import Plugin, is_skill_file
from plugproof.source import layout
from plugproof.source.tree import is_under, join

_MCP_FILES = ("mcp/mcp.json", "mcp.json")


def migrate_manifest(plan: Plan, plugin: Plugin) -> dict[str, Any]:
    """Returns the new manifest, which is empty when there is none."""
    path, misplaced = plugin.path(layout.MANIFEST), plugin.path("plugin.json")
    source = misplaced if not plugin.has_manifest and plan.tree.is_file(misplaced) else path
    old = plan.table(source)
    manifest = plan.table(source)
    if source == path and plan.tree.is_file(misplaced):
        plan.leave(misplaced, f"it is never read, and {layout.MANIFEST} exists; left in place")
    mend_details(plan, path, manifest, manifest)
    if isinstance(manifest.get("dependencies"), dict):
        why = '"dependencies" can only list other plugins'
        plan.park(path, manifest, "dependencies", manifest.pop("dependencies"), why)
    for key in DEFAULT_PLACES:
        _mend_paths(plan, plugin, path, manifest, key)
    _migrate_servers(plan, plugin, manifest, old)
    for fault in (*MANIFEST(manifest, ()), *MANIFEST_DISPLAY(manifest, ())) if old else ():
        plan.leave(path, f"{fault.field} {fault.problem}; left in place")
    if manifest != old or source != path:
        plan.put_json(path, manifest, source)
    if source != path:
        plan.delete(source)
    return manifest


def person(text: str) -> dict[str, str]:
    """From npm's short form, `Name <email> (url)`."""
    match = re.fullmatch(r"([^<(]*[^<(\s])\s*(?:<([^>]+)>)?\s*(?:\((https?://[^)]+)\))?", text.strip())
    parts = zip(("name", "email", "url"), match.groups(), strict=True) if match else [("name", text)]
    return {key: value for key, value in parts if value}


def mend_details(plan: Plan, path: str, fields: dict[str, Any], keeper: dict[str, Any]) -> None:
    """The fields that a manifest and a marketplace entry share. What is left over goes to `keeper`."""
    if isinstance(fields.get("author"), str) and fields["author"]:
        fields["author"] = person(fields["author"])
    repository = fields.get("repository")
    if isinstance(repository, dict) and isinstance(repository.get("url"), str):
        fields["repository"] = repository["url"]
        if repository not in ({"url": repository["url"]}, {"type": "git", "url": repository["url"]}):
            plan.park(path, keeper, "repository", repository, '"repository" holds only a URL')


def _mend_paths(plan: Plan, plugin: Plugin, path: str, manifest: dict[str, Any], key: str) -> None:
    value = manifest.get(key)
    written: list[Any] = value if isinstance(value, list) else [value]
    if not written or not all(isinstance(item, str) and "://" not in item for item in written):
        return
    found = {item: _expand(plugin, key, item) for item in written}
    paths = list(dict.fromkeys(one for group in found.values() for one in group))
    default = DEFAULT_PLACES[key].rstrip("/")
    is_sound = all(item.startswith("./") and group == [join(item)] for item, group in found.items()) or value == "."
    if is_sound and not (key == "hooks" and default in paths):
        return
    if missing := [item for item, group in found.items() if not group]:
        plan.park(
            path,
            manifest,
            f"missing-{key}",
            missing,
            f'"{key}" names {", ".join(missing)}, which the plugin does not hold',
        )
    if key in ("commands", "agents"):  # these two replace their default folder
        usual = {plugin.relative(file) for file in plan.tree.files(plugin.path(default)) if file.endswith(".md")}
        paths = [] if paths == [default] or set(paths) == usual else paths
    else:
        paths = [one for one in paths if one != default and (key != "skills" or posixpath.dirname(one) != default)]
    if paths:
        manifest[key] = f"./{paths[0]}" if len(paths) == 1 and isinstance(value, str) else [f"./{p}" for p in paths]
    else:
        del manifest[key]


def _expand(plugin: Plugin, key: str, written: str) -> list[str]:
    """What a path or glob names, relative to the plugin."""
    tree, name = plugin.tree, written.replace("\\", "/").removeprefix("${CLAUDE_PLUGIN_ROOT}").lstrip("/")
    if not written:
        return []
    if "*" in name:
        pattern = re.escape(join(name)).replace(r"\*\*/", "(?:.+/)?").replace(r"\*\*", ".+").replace(r"\*", "[^/]*")
        every = (join(folder, entry) for folder, names in tree.folders(plugin.root) for entry in names)
        paths = [path for path in every if re.fullmatch(pattern, plugin.relative(path))]
        if key in ("skills", "commands"):
            paths = [path for path in paths if tree.is_folder(path) or path.lower().endswith(".md")]
    else:
        places = (plugin.path(folder, name) for folder in ("", ".claude-plugin", DEFAULT_PLACES[key]))
        paths = [path for path in places if is_under(path, plugin.root) and tree.exists(path)][:1]
    if key == "skills":
        paths = [posixpath.dirname(path) if is_skill_file(path) else path for path in paths]
        paths = list(filter(tree.is_folder, paths))
    elif key == "agents":
        files = (file for path in paths for file in (tree.files(path) if tree.is_folder(path) else [path]))
        paths = [file for file in files if file.endswith(".md")]
    elif key == "hooks":
        paths = list(filter(tree.is_file, (join(p, "hooks.json") if tree.is_folder(p) else p for p in paths)))
    return ["" if path == plugin.root else plugin.relative(path) for path in paths]


def _migrate_servers(plan: Plan, plugin: Plugin, manifest: dict[str, Any], old: dict[str, Any]) -> None:
    """A file of servers that was never read is named in the manifest, or becomes .mcp.json."""
    name = next((name for name in _MCP_FILES if plan.tree.is_file(plugin.path(name))), None)
    if name is None or (plugin.has_manifest and f"./{name}" in str(old.get("mcpServers"))):
        return
    source, target = plugin.path(name), plugin.path(".mcp.json")
    if f"./{name}" in str(manifest.get("mcpServers")):
        target = source
    elif plan.tree.kind(target) or "mcpServers" in manifest:
        plan.leave(source, "it is never read, and the plugin has its servers elsewhere; left in place")
        return
    document = plan.table(source)
    servers = document.get("mcpServers", document)
    for server, config in servers.items() if isinstance(servers, dict) else ():
        if isinstance(config, dict):
            _mend_server(plugin, config)
            plan.note(target, f"the MCP server {server} now starts with the plugin")
    if target != source or document != plan.table(source):
        plan.put_json(target, document, source)
    if target != source:
        plan.delete(source)


def _mend_server(plugin: Plugin, config: dict[str, Any]) -> None:
    def rooted(value: Any) -> Any:
        is_relative = isinstance(value, str) and "." in value and not value.startswith(("/", "$", ".."))
        places = [join(folder, value) for folder in ("", "mcp")] if is_relative else []
        own = next((place for place in places if plugin.tree.is_file(plugin.path(place))), None)
        return f"${{CLAUDE_PLUGIN_ROOT}}/{own}" if own else value

    if "command" in config:
        config["command"] = rooted(config["command"])
    elif "url" in config:
        config.setdefault("type", "http")
    if isinstance(config.get("args"), list):
        config["args"] = list(map(rooted, config["args"]))
