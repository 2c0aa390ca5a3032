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


def _installs(behaviour: Behaviour) -> bool:
    """What npx fetches stays in its own cache."""
    one_offs = {spawn.at for spawn in behaviour.spawns if spawn.program in ("npx", "bunx", "pnpx")}
    return any(trait.detail == "npm" and trait.at not in one_offs for trait in behaviour.traits("installs"))


def _finds_packages(behaviour: Behaviour) -> bool:
    """It installs them or says where they are."""
    return _installs(behaviour) or any(trait.detail == "NODE_PATH" for trait in behaviour.traits("sets-variable"))


def installs_packages(owner: Subject) -> bool:
    """Whether one of its hooks does."""
    return any(_installs(behaviour_of(hook)) for hook in owner.hooks)


def _is_locked(owner: Subject, name: str) -> bool:
    """Whether Claude Code installs it. A lock file that lists no packages, or cannot be read, is taken on trust."""
    locks = [path for path in map(owner.path, LOCK_FILES) if _ships(owner, path)]
    if not locks or not _ships(owner, owner.path("package.json")):
        return False
    if f'"{name}"'.encode() in (owner.tree.read_bytes(owner.path("package.json")) or b""):
        return True
    lock = owner.tree.read_bytes(locks[0]) or b""
    return b'"packages"' not in lock or f'{name}"'.encode() in lock


def _ships(owner: Subject, path: str) -> bool:
    return owner.tree.exists(path) and not owner.tree.is_ignored(path)


def absent_packages(owner: Subject, behaviour: Behaviour) -> Iterator[tuple[str, Import]]:
    """The npm packages that every run imports, and that nothing ships or installs."""
    for made in _certain_imports(behaviour):
        name = package_name(made.name)
        if made.path or name in NODE_MODULES or ":" in name or name.startswith(("#", ".")):
            continue
        places = (join(folder, "node_modules", name) for folder in folders_above(Files(owner), made.at.path))
        is_there = _is_locked(owner, name) or any(_ships(owner, place) for place in places)
        if not (is_there or installs_packages(owner) or _finds_packages(behaviour)):
            yield name, made


def _missing_packages(owner: Subject, behaviour: Behaviour, outcome: str, component: str) -> Iterator[Finding]:
    for name, made in absent_packages(owner, behaviour) if owner.kind == "plugin" else ():
        start = max(made.at.source.data.find(name.encode(), made.at.start, made.at.end), made.at.start)
        yield warning(
            made.at._replace(start=start, end=start + len(name.encode())).span,
            f"nothing ships or installs {name} with the plugin, so {outcome}",
            help="list it in package.json and package-lock.json at the plugin's root, or bundle the script",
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
