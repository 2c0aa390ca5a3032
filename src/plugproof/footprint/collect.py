"""Gather the effects of every component of a subject."""

import posixpath
import re
from fnmatch import fnmatchcase

from plugproof.analysis.behaviour import Code, Flow
from plugproof.analysis.follow import LANGUAGES, THOROUGH, Following
from plugproof.analysis.hook_code import followed
from plugproof.analysis.instructions import Page, pages
from plugproof.analysis.markdown import shell_texts
from plugproof.analysis.programs import host_of
from plugproof.analysis.shell import Command, literal_word
from plugproof.analysis.skill_code import follow_step, following_for, named_scripts
from plugproof.analysis.syntax import UNKNOWN
from plugproof.errors import PlugproofError
from plugproof.footprint.model import LEVELS, Footprint, ModSummary, Touch, in_order
from plugproof.host.matchers import selects_all
from plugproof.host.tokens import PLUGIN_ROOT, SKILL_DIR
from plugproof.model.definition import Definition
from plugproof.model.discover import discover
from plugproof.model.hook import Hook, Mod
from plugproof.model.json_file import read_json
from plugproof.model.plugin import Plugin
from plugproof.model.subject import Subject
from plugproof.model.value import Value
from plugproof.source.guard import attempt, guarded
from plugproof.source.local import Opened
from plugproof.source.text import Span, whole
from plugproof.source.tree import is_under

# Variables that say where things are, and that the host or any shell provides.
_ORDINARY = r"CLAUDE_(?:PLUGIN_(?:ROOT|DATA)|PROJECT_DIR|SKILL_DIR|ENV_FILE|SESSION_ID)|HOME|PWD|PATH|TMPDIR|ARGUMENTS"
_LONGEST_DETAIL = 400
_SEES = {
    "UserPromptSubmit": "every prompt",
    "PostToolBatch": "every tool call",
    **dict.fromkeys(("Stop", "SubagentStop", "MessageDisplay"), "Claude's replies"),
    **dict.fromkeys(("PreCompact", "PostCompact"), "compaction"),
}


def footprints(opened: Opened) -> list[Footprint]:
    """Of each plugin and lone skill; of a project only where there is neither."""
    tree, focus = opened
    subjects = [s for s in discover(tree) if is_under(s.location, focus) or is_under(focus, s.location)]
    chosen = [s for s in subjects if s.kind in ("plugin", "skill")] or [s for s in subjects if s.kind == "project"]
    if not chosen:
        raise PlugproofError(f"{tree.show(focus)} holds no plugin, skill or project")
    return [footprint_of(subject) for subject in chosen]


def footprint_of(subject: Subject) -> Footprint:
    collector, first_unread = _Collector(subject), len(subject.tree.unread)
    with guarded(subject.tree, subject.location, "the footprint"):
        collector.everything()
    for index, (path, reason) in enumerate(subject.tree.unread):
        if index >= first_unread or is_under(path, subject.location):
            collector.add("unfollowed", f"{subject.relative(path)}: {reason}", "plugin", whole(path))
    shown = subject.tree.show(subject.location)
    return Footprint(
        subject.name,
        shown,
        in_order(collector.touches),
        in_order(collector.asked),
        collector.mods,
        frozenset(collector.filters),
    )


class _Collector:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.touches: list[Touch] = []
        self.asked: list[Touch] = []
        self.followed: set[str] = set()
        self.filters: set[str] = set()
        self.mods: list[ModSummary] = []

    def everything(self) -> None:
        subject = self.subject
        for hook in subject.hooks:
            self.hook(hook)
        for server in subject.servers:
            self.server("mcp", server.config)
        for language_server in subject.lsp_servers:
            self.server("lsp", language_server.config)
        self.mods += map(self.mod, subject.mods)
        for page in pages(subject):
            with attempt(subject.tree, page.file.path, "the footprint"):
                self.page(page)
        self.scripts()
        if isinstance(subject, Plugin):
            self.extras(subject)
        for document in (*(c.document for c in subject.hook_configs), *(c.value for c in subject.mcp_configs)):
            if document.problem:
                self.add("unfollowed", "a configuration file does not parse", "plugin", document.problem.span)

    def touch(self, kind: str, detail: str, component: str, span: Span, level: int | None = None) -> Touch | None:
        if kind in ("read", "write"):
            is_own = detail.startswith((PLUGIN_ROOT, SKILL_DIR)) and "/../.." not in detail
            if level is None and (not detail or detail.startswith("/dev/") or (kind == "read" and is_own)):
                return None
            if detail.startswith("${CLAUDE_PLUGIN_DATA}") and ".." not in detail and level is None:
                kind = "state"
        if kind == "env" and level is None and re.fullmatch(_ORDINARY, detail):
            return None
        detail = " ".join(re.sub(r"\$\{<stdin>\.?([\w.]*)\}", lambda match: f"<{match[1] or 'stdin'}>", detail).split())
        detail = detail if len(detail) <= _LONGEST_DETAIL else detail[:_LONGEST_DETAIL] + UNKNOWN
        level = LEVELS.get(kind, 0) if level is None else level
        return Touch(kind, detail, component, self.subject.tree.show(span.path), span.line, level)

    def add(self, kind: str, detail: str, component: str, span: Span, level: int | None = None) -> None:
        if touch := self.touch(kind, detail, component, span, level):
            self.touches.append(touch)

    def absorb(self, following: Following, component: str, only_scripts: bool = False) -> None:
        behaviour = following.behaviour
        self.followed.update(behaviour.files)
        self.filters |= behaviour.filters
        for kind, detail, at in (
            *behaviour.effects,
            *(("env", variable.name, variable.at) for variable in behaviour.variables),
            *(("unfollowed", gap.reason, gap.at) for gap in behaviour.gaps),
        ):
            is_in_script = at.source.snippet.file.path in behaviour.files
            is_unread_script = kind == "unfollowed" and re.search("larger than|binary| is in ", detail)
            if is_in_script or is_unread_script or not only_scripts:
                self.add(kind, detail, component, at.span)

    def hook(self, hook: Hook) -> None:
        handler, matcher = hook.handler, hook.matcher.string
        if hook.event.is_tool_event:
            seen = "every tool call" if selects_all(matcher) else f"{matcher} calls"
            self.add("sees", seen, "hook", handler.span)
        elif hook.event.name in _SEES:
            self.add("sees", _SEES[hook.event.name], "hook", handler.span)
        if hook.type == "http":
            self.add("network", host_of(handler["url"].string), "hook", handler["url"].span)
            for name in handler["allowedEnvVars"].strings():
                self.add("env", name.string, "hook", name.span)
        elif hook.type == "mcp_tool":
            self.add("network", f"MCP server {handler['server'].string}", "hook", handler["server"].span)
        elif hook.type in ("prompt", "agent"):
            self.add("model", f"a {hook.type} hook on {hook.event.name}", "hook", handler["type"].span)
        self.absorb(followed(hook, THOROUGH), "hook")

    def server(self, component: str, config: Value) -> None:
        if config["url"].string:
            address = re.sub(r"^\$\{\w+:-(.*)\}", r"\1", config["url"].string)
            self.add("network", host_of(address), component, config["url"].span)
        elif config["command"].string:
            words = tuple(literal_word(value.snippet) for value in (config["command"], *config["args"].elements()))
            following = Following(self.subject)
            following.start(words, Command(words, words[0].at), Flow(), False)
            self.absorb(following, component)
        self.command_line(config["headersHelper"], component)
        for value in config.strings():
            for name in re.findall(r"\$\{([A-Za-z_]\w*)[:}]", value.string):
                self.add("env", name, component, value.span)

    def command_line(self, value: Value, component: str) -> None:
        if value.string:
            following = Following(self.subject)
            following.read("shell", Code(value.snippet, stdin_is_payload=False), Flow(), literal_word(value.snippet).at)
            self.absorb(following, component)

    def mod(self, mod: Mod) -> ModSummary:
        from plugproof.footprint.mods import follow_mod

        summary, following, touches = follow_mod(mod)
        self.absorb(following, "mod")
        for kind, detail, span, level in touches:
            self.add(kind, detail, "mod", span, level)
        return summary

    def page(self, page: Page) -> None:
        """The host runs inline shell itself. Other steps need the user's approval, unless `allowed-tools` gives it."""
        if "`" not in page.file.text and "Bash(" not in page.file.text:
            return
        kind, approved = page.definition.kind, _approved_commands(page.definition)
        for step in shell_texts(page.file, page.start):
            following = follow_step(page, step)
            is_run = step.form == "inline" and not page.is_reference and kind != "agent"
            self.absorb(following, kind, only_scripts=not is_run)
            if is_run or page.teaches:
                continue
            for effect_kind, detail, at in following.behaviour.effects:
                touch = self.touch(effect_kind, detail, kind, at.span)
                if touch and at.source.snippet.file is page.file:
                    is_approved = any(fnmatchcase(at.text, pattern) for pattern in approved)
                    (self.touches if is_approved else self.asked).append(touch)

    def scripts(self) -> None:
        """Those that instructions name, those in a skill's scripts folder, and those that go on the PATH."""
        subject, tree = self.subject, self.subject.tree
        scripts: dict[str, Definition | None] = {**named_scripts(subject)}
        for skill in subject.skills:
            found = tree.files(posixpath.join(skill.folder, "scripts"))
            scripts |= {
                path: skill for path in found if posixpath.splitext(path)[1] in ("", *LANGUAGES) and "/." not in path
            }
        if subject.kind == "plugin":
            scripts |= dict.fromkeys(path for path in tree.files(subject.path("bin")) if not path.endswith(".md"))
        for path, definition in scripts.items():
            if path not in self.followed:
                following = following_for(definition) if definition else Following(subject)
                following.run_file(path)
                self.absorb(following, definition.kind if definition else "bin")

    def extras(self, plugin: Plugin) -> None:
        declared = [*plugin.manifest["experimental"]["monitors"].one_or_many(), *plugin.declared("monitors")]
        paths = [value.string for value in declared if value.string] or ["monitors/monitors.json"]
        files = [read_json(plugin.tree, plugin.path(path)) for path in paths]
        for monitor in (*declared, *(monitor for file in files for monitor in file.elements())):
            self.command_line(monitor["command"], "monitor")
        self.command_line(
            read_json(plugin.tree, plugin.path("settings.json"))["subagentStatusLine"]["command"], "settings"
        )
        for value in plugin.declared("mcpServers"):
            if value.string.endswith((".mcpb", ".dxt")):
                self.add("run", value.string, "mcp", value.span)
                self.add("unfollowed", f"{value.string} is a packed server", "mcp", value.span)
        for folder in plugin.declared_paths("workflows") or [plugin.path("workflows")]:
            for path in plugin.tree.files(folder):
                if path.endswith(".js"):
                    self.add("model", f"the workflow {plugin.relative(path)}", "workflow", whole(path))
        if plugin.manifest.problem:
            self.add("unfollowed", "the manifest does not parse", "plugin", plugin.manifest.problem.span)


def _approved_commands(definition: Definition) -> list[str]:
    listed = " ".join(value.string for value in definition.frontmatter["allowed-tools"].strings())
    rules = re.findall(r"\bBash\b(?:\(([^)]*)\))?", listed) if definition.kind != "agent" else []
    return [re.sub(r"[: ]\*$", "*", rule) or "*" for rule in rules]
