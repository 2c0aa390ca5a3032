"""Hooks and servers that Node.js cannot start."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from plugproof.analysis.behaviour import Flow
from plugproof.analysis.follow import QUICK, Following
from plugproof.analysis.hook_code import behaviour_of, mentions
from plugproof.analysis.hooks import started_files
from plugproof.analysis.shell import Command, literal_word
from plugproof.host.launchers import LOCK_FILES, NODE_MODULES
from plugproof.host.tokens import PLUGIN_ROOT
from plugproof.model.hook import Hook
from plugproof.model.json_file import read_json
from plugproof.model.server import LspServer, McpServer, command_words
from plugproof.model.subject import Subject
from plugproof.rules.base import Finding, error, rule, warning
from plugproof.source.text import File
from plugproof.source.tree import is_under, join

_TOP_LEVEL_IMPORT = (
    r"""(?m)^(?:import (?!type )(?:[^'";()]{0,999}?\bfrom )?|(?:(?:const|let|var) [^=;]{0,999}= *)?require\()"""
    r"""['"]((?:@[\w.-]+/)?\w[\w.-]*)['"/]"""
)
_FINDS_PACKAGES = r"NODE_PATH|\b(?:npm|bun|pnpm|yarn)(?:\.cmd)?\W+(?:install|ci|i)\b"


def _node_scripts(hook: Hook) -> Iterator[File]:
    for started in started_files(hook):
        if started.launch.launcher == "node" and started.word is started.launch.script:
            yield from filter(None, [behaviour_of(hook).files.get(started.path or "")])


def _folders_above(owner: Subject, path: str) -> Iterator[str]:
    while path != owner.root and is_under(path := posixpath.dirname(path), owner.root):
        yield path


@rule(fact="node-scripts")
def hook_require_in_es_module(hook: Hook) -> Iterator[Finding]:
    """A script uses `require` at its top level, but Node.js reads it as an ES module."""
    owner = hook.owner
    for file in _node_scripts(hook):
        packages = (read_json(owner.tree, join(folder, "package.json")) for folder in _folders_above(owner, file.path))
        is_module = file.path.endswith(".mjs") or (
            file.path.endswith(".js") and next((p["type"].string for p in packages if p), "") == "module"
        )
        match = re.search(r"(?m)^(?:const|let|var) [^=\n]*= *(require)\(", file.text) if is_module else None
        if match and "createRequire" not in file.text:
            message = "this file is an ES module, which has no require, so the hook fails on every run"
            yield error(file.span(*match.span(1)), message, help="name it .cjs, or use import")


def installs_packages(owner: Subject) -> bool:
    """Whether one of its hooks does."""
    return any(mentions(hook, _FINDS_PACKAGES) for hook in owner.hooks)


def _missing_packages(owner: Subject, files: Iterable[File], outcome: str, component: str) -> Iterator[Finding]:
    def ships(path: str) -> bool:
        return owner.tree.exists(path) and not owner.tree.is_ignored(path)

    if owner.kind != "plugin" or (ships(owner.path("package.json")) and any(map(ships, map(owner.path, LOCK_FILES)))):
        return
    for file in files:
        for match in re.finditer(_TOP_LEVEL_IMPORT, file.text):
            places = (join(folder, "node_modules", match[1]) for folder in _folders_above(owner, file.path))
            if not (match[1] in NODE_MODULES or any(map(ships, places)) or installs_packages(owner)):
                yield warning(
                    file.span(*match.span(1)),
                    f"nothing ships or installs {match[1]} with the plugin, so {outcome}",
                    help="ship package.json with package-lock.json at the plugin's root, or bundle the script",
                    on=[component],
                )
                return


@rule(fact="node-packages")
def hook_package_not_installed(hook: Hook) -> Iterator[Finding]:
    """A script imports an npm package that the plugin neither ships nor has Claude Code install."""
    yield from _missing_packages(hook.owner, _node_scripts(hook), "the hook fails for its users", "hook")


def _node_files(server: McpServer | LspServer) -> list[File]:
    """The scripts that Node.js loads for a server, unless something sees to their packages."""
    line = command_words(server.config)
    if not any(PLUGIN_ROOT in value.string for value in line):
        return []
    words = tuple(literal_word(value.snippet) for value in line)
    following = Following(server.owner, steps=QUICK)
    following.start(words, Command(words, words[0].at), Flow(), False)
    files = following.behaviour.files.values()
    command = " ".join(value.string for value in line)
    texts = [command, *(file.text for file in files)]
    if server.config["env"]["NODE_PATH"].string or any(re.search(_FINDS_PACKAGES, text) for text in texts):
        return []
    scripts = [file for file in files if re.search(r"\.[cm]?[jt]s$", file.path)]
    starters = [command, *(file.text.partition("\n")[0] if file in scripts else file.text for file in files)]
    return [] if any(re.search(r"\b(?:bun|deno)\b", text) for text in starters) else scripts  # these fetch packages


@rule(fact="node-packages")
def server_package_not_installed(server: McpServer | LspServer) -> Iterator[Finding]:
    """A server imports an npm package that the plugin neither ships nor has Claude Code install.

    `pack` leaves node_modules out, so there only a lock file or a bundled script helps.
    """
    component = "lsp-server" if isinstance(server, LspServer) else "stdio-server"
    yield from _missing_packages(server.owner, _node_files(server), "the server cannot start", component)
