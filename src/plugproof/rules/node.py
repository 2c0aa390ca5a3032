"""Hooks and servers that Node.js cannot start."""

from collections.abc import Iterator

from plugproof.analysis import components
from plugproof.analysis.behaviour import Behaviour, Import
from plugproof.analysis.files import Files
from plugproof.analysis.hooks import behaviour_of, files_of
from plugproof.analysis.javascript.imports import folders_above, is_es_module, package_name
from plugproof.host.launchers import LOCK_FILES, NODE_MODULES
from plugproof.host.tokens import PLUGIN_ROOT
from plugproof.model.hook import Hook
from plugproof.model.server import LspServer, McpServer, command_words
from plugproof.model.subject import Subject
from plugproof.rules.base import Finding, error, rule, warning
from plugproof.source.tree import join


def _certain_imports(behaviour: Behaviour) -> list[Import]:
    """Those that every run makes and that nothing catches, unless Bun or Deno runs the code: these need neither."""
    if any(spawn.program in ("bun", "deno", "tsx", "ts-node") for spawn in behaviour.spawns):
        return []
    starts = [spawn.when for spawn in behaviour.spawns if spawn.program == "node"]
    depth = min((len(when.branches) for when in starts), default=0)
    found = [one for one in behaviour.imports if one.form in ("require", "import") and one.at.path in behaviour.files]
    return [
        one
        for one in found
        if len(one.when.branches) <= depth and (not one.when.may_fail or any(when.may_fail for when in starts))
    ]


@rule(fact="node-scripts")
def hook_require_in_es_module(hook: Hook) -> Iterator[Finding]:
    """A script always calls `require`, but Node.js reads it as an ES module."""
    for made in _certain_imports(behaviour_of(hook)):
        if made.form == "require" and is_es_module(files_of(hook), made.at.path):
            message = "this file is an ES module, which has no require, so the hook fails on every run"
            yield error(
                made.at._replace(end=made.at.start + len("require")).span, message, help="name it .cjs, or use import"
            )
            return


def _finds_packages(behaviour: Behaviour) -> bool:
    """It installs them or says where they are."""
    return any(trait.detail == "npm" for trait in behaviour.traits("installs")) or any(
        trait.detail == "NODE_PATH" for trait in behaviour.traits("sets-variable")
    )


def installs_packages(owner: Subject) -> bool:
    """Whether one of its hooks does."""
    return any(trait.detail == "npm" for hook in owner.hooks for trait in behaviour_of(hook).traits("installs"))


def _missing_packages(owner: Subject, behaviour: Behaviour, outcome: str, component: str) -> Iterator[Finding]:
    def ships(path: str) -> bool:
        return owner.tree.exists(path) and not owner.tree.is_ignored(path)

    if owner.kind != "plugin" or (ships(owner.path("package.json")) and any(map(ships, map(owner.path, LOCK_FILES)))):
        return
    for made in _certain_imports(behaviour):
        name = package_name(made.name)
        if made.path or name in NODE_MODULES or ":" in name or name.startswith(("#", ".")):
            continue
        places = (join(folder, "node_modules", name) for folder in folders_above(Files(owner), made.at.path))
        if not (any(map(ships, places)) or installs_packages(owner) or _finds_packages(behaviour)):
            start = made.at.start + max(
                made.at.source.data.find(name.encode(), made.at.start, made.at.end) - made.at.start, 0
            )
            yield warning(
                made.at._replace(start=start, end=start + len(name.encode())).span,
                f"nothing ships or installs {name} with the plugin, so {outcome}",
                help="ship package.json with package-lock.json at the plugin's root, or bundle the script",
                on=[component],
            )
            return


@rule(fact="node-packages")
def hook_package_not_installed(hook: Hook) -> Iterator[Finding]:
    """A script imports an npm package that the plugin neither ships nor has Claude Code install."""
    yield from _missing_packages(hook.owner, behaviour_of(hook), "the hook fails for its users", "hook")


@rule(fact="node-packages")
def server_package_not_installed(server: McpServer | LspServer) -> Iterator[Finding]:
    """A server imports an npm package that the plugin neither ships nor has Claude Code install.

    `pack` leaves node_modules out, so there only a lock file or a bundled script helps.
    """
    component = "lsp-server" if isinstance(server, LspServer) else "stdio-server"
    is_own = server.config["command"].string and any(
        PLUGIN_ROOT in value.string for value in command_words(server.config)
    )
    if is_own and not server.config["env"]["NODE_PATH"].string:
        behaviour = components.followed(server.owner, server.config)
        yield from _missing_packages(server.owner, behaviour, "the server cannot start", component)
