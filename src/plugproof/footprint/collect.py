"""Gather the effects of every component of a subject."""

import posixpath
import re
from fnmatch import fnmatchcase

from plugproof.analysis import components
from plugproof.analysis.behaviour import Behaviour, Started
from plugproof.analysis.files import LANGUAGES
from plugproof.analysis.follow import THOROUGH, Following
from plugproof.analysis.hooks import behaviour_of
from plugproof.analysis.instructions import Page, pages
from plugproof.analysis.markdown import shell_texts
from plugproof.analysis.skill_code import follow_step, following_for, named_scripts
from plugproof.analysis.syntax import At
from plugproof.analysis.values import ELLIPSIS, Text, paths, texts
from plugproof.footprint.condense import condensed
from plugproof.footprint.model import LEVELS, Footprint, ModSummary, Touch, in_order
from plugproof.host.matchers import selects_all
from plugproof.host.tokens import PLUGIN_ROOT, SKILL_DIR
from plugproof.model.definition import Definition
from plugproof.model.hook import Hook, Mod
from plugproof.model.plugin import Plugin
from plugproof.model.subject import Subject
from plugproof.model.value import Value
from plugproof.source.guard import attempt, guarded
from plugproof.source.text import Span, whole
from plugproof.source.tree import is_under

# Variables that say where things are, and that the host or any shell provides.
_ORDINARY = r"CLAUDE_(?:PLUGIN_(?:ROOT|DATA)|PROJECT_DIR|SKILL_DIR|ENV_FILE|SESSION_ID)|HOME|PWD|PATH|TMPDIR|ARGUMENTS"
_LONGEST_DETAIL = 400
_LEAST_SHARE = 4  # while other scripts wait, one gets at most this part of the steps that are left
_SEES = {
    "UserPromptSubmit": "every prompt",
    "PostToolBatch": "every tool call",
    **dict.fromkeys(("Stop", "SubagentStop", "MessageDisplay"), "Claude's replies"),
    **dict.fromkeys(("PreCompact", "PostCompact"), "compaction"),
}


def footprint_of(subject: Subject) -> Footprint:
    collector, first_unread = _Collector(subject), len(subject.tree.unread)
    with guarded(subject.tree, subject.location, "the footprint"):
        collector.everything()
    for index, (path, reason) in enumerate(subject.tree.unread):
        if index >= first_unread or is_under(path, subject.location):
            collector.gap("syntax", f"{subject.relative(path)}: {reason}", "plugin", whole(path))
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
        self.optional: list[Touch] = []  # files that are used only if they are there, as they are once it writes them
        self.targets: dict[tuple[str, str, At], dict[object, Text]] = {}  # by kind, component and place
        self.followed: set[str] = set()
        self.started: dict[str, Definition] = {}  # by a step, which shows only one way to call them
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
        for command in components.commands_of(subject):
            self.absorb(components.followed(subject, command.value, THOROUGH), command.component)
        self.mods += map(self.mod, subject.mods)
        for page in pages(subject):
            with attempt(subject.tree, page.file.path, "the footprint"):
                self.page(page)
        self.scripts()
        if isinstance(subject, Plugin):
            self.extras(subject)
        for document in (*(c.document for c in subject.hook_configs), *(c.value for c in subject.mcp_configs)):
            if document.problem:
                self.gap("syntax", "a configuration file does not parse", "plugin", document.problem.span)
        for (kind, component, at), targets in self.targets.items():
            span = at.span
            for target in condensed(kind, list(targets.values())):
                self.add(kind, target.shown, component, span)
        if any(touch.kind == "write" and touch.detail.startswith((PLUGIN_ROOT, SKILL_DIR)) for touch in self.touches):
            self.touches += self.optional

    def touch(self, kind: str, detail: str, component: str, span: Span, level: int | None = None) -> Touch | None:
        if kind in ("read", "write"):
            is_own = detail.startswith((PLUGIN_ROOT, SKILL_DIR)) and "/../.." not in detail
            if level is None and (not detail or detail.startswith("/dev/") or (kind == "read" and is_own)):
                return None
            if detail.startswith("${CLAUDE_PLUGIN_DATA}") and ".." not in detail and level is None:
                kind = "state"
        if kind == "env" and level is None and re.fullmatch(_ORDINARY, detail):
            return None
        detail = " ".join(detail.split())
        detail = detail if len(detail) <= _LONGEST_DETAIL else detail[:_LONGEST_DETAIL] + ELLIPSIS
        level = LEVELS.get(kind, 0) if level is None else level
        return Touch(kind, detail, component, self.subject.tree.show(span.path), span.line, level)

    def add(self, kind: str, detail: str, component: str, span: Span, level: int | None = None) -> None:
        if touch := self.touch(kind, detail, component, span, level):
            self.touches.append(touch)

    def gap(self, kind: str, reason: str, component: str, span: Span, into: list[Touch] | None = None) -> None:
        if touch := self.touch("unfollowed", reason, component, span):
            (self.touches if into is None else into).append(touch._replace(gap=kind))

    def absorb(self, behaviour: Behaviour, component: str) -> None:
        self.followed.update(behaviour.files)
        self.filters.update(trait.detail for trait in behaviour.traits("filter"))
        for effect in behaviour.effects:
            self.targets.setdefault((effect.kind, component, effect.at), {})[effect.target.parts] = effect.target
        for name, at in {(variable.name, variable.at) for variable in behaviour.variables}:
            self.add("env", name, component, at.span)
        for gap in behaviour.gaps:
            self.gap(gap.kind, gap.reason, component, gap.at.span, self.optional if gap.is_tested else None)

    def contact(self, address: Value, component: str) -> None:
        for option in texts(components.expanded(address.string)):
            self.add("network", paths.host_of(option).shown, component, address.span)

    def hook(self, hook: Hook) -> None:
        handler, matcher = hook.handler, hook.matcher.string
        if hook.event.is_tool_event:
            seen = "every tool call" if selects_all(matcher) else f"{matcher} calls"
            self.add("sees", seen, "hook", handler.span)
        elif hook.event.name in _SEES:
            self.add("sees", _SEES[hook.event.name], "hook", handler.span)
        if hook.type == "http":
            self.contact(handler["url"], "hook")
            for name in handler["allowedEnvVars"].strings():
                self.add("env", name.string, "hook", name.span)
        elif hook.type == "mcp_tool":
            self.add("network", f"MCP server {handler['server'].string}", "hook", handler["server"].span)
        elif hook.type in ("prompt", "agent"):
            self.add("model", f"a {hook.type} hook on {hook.event.name}", "hook", handler["type"].span)
        self.absorb(behaviour_of(hook, THOROUGH), "hook")

    def server(self, component: str, config: Value) -> None:
        if config["url"].string:
            self.contact(config["url"], component)
        for value in config.strings():
            for name in re.findall(r"\$\{([A-Za-z_]\w*)[:}]", value.string):
                self.add("env", name, component, value.span)

    def mod(self, mod: Mod) -> ModSummary:
        from plugproof.footprint import mods

        for behaviour in mods.behaviours_of(mod):
            self.absorb(behaviour, "mod")
        for kind, detail, span, level in mods.touches_of(mod):
            self.add(kind, detail, "mod", span, level)
        return mods.summary_of(mod)

    def page(self, page: Page) -> None:
        """The host runs inline shell itself. Other steps need the user's approval, unless `allowed-tools` gives it."""
        if "`" not in page.file.text and "Bash(" not in page.file.text:
            return
        kind, approved = page.definition.kind, _approved_commands(page.definition)
        files = following_for(page.definition, THOROUGH).files
        for step in shell_texts(page.file, page.start):
            is_run = step.form == "inline" and not page.is_reference and kind != "agent"
            if is_run:
                self.absorb(follow_step(page, step, THOROUGH), kind)
                continue
            behaviour = follow_step(page, step, THOROUGH, into_scripts=False)
            located = (files.locate(started.script) for started in behaviour.all(Started))
            self.started |= {path: page.definition for path in located if path and files.is_shipped(path)}
            for effect in behaviour.effects if not page.teaches else ():
                if touch := self.touch(effect.kind, effect.target.shown, kind, effect.at.span):
                    (self.touches if _is_approved(effect.at.text, approved) else self.asked).append(touch)
            for gap in behaviour.gaps if not page.teaches else ():
                if gap.kind in ("program", "package") and _is_approved(gap.at.text, approved):
                    self.gap(gap.kind, gap.reason, kind, gap.at.span)

    def scripts(self) -> None:
        """Those that instructions name, those in a skill's scripts folder, and those that go on the PATH."""
        subject, tree = self.subject, self.subject.tree
        scripts: dict[str, Definition | None] = {**self.started, **named_scripts(subject)}
        for skill in subject.skills:
            found = tree.files(posixpath.join(skill.folder, "scripts"))
            scripts |= {
                path: skill for path in found if posixpath.splitext(path)[1] in ("", *LANGUAGES) and "/." not in path
            }
        if subject.kind == "plugin":
            scripts |= dict.fromkeys(path for path in tree.files(subject.path("bin")) if not path.endswith(".md"))
        for number, path in enumerate(sorted(scripts, key=lambda path: (path not in self.started, path))):
            if path not in self.followed or path in self.started:
                definition = scripts[path]
                following = following_for(definition, THOROUGH) if definition else Following(subject, THOROUGH)
                following.sharing = min(len(scripts) - number, _LEAST_SHARE)
                self.absorb(following.script(path), definition.kind if definition else "bin")

    def extras(self, plugin: Plugin) -> None:
        for value in plugin.packed_servers:
            self.add("run", value.string, "mcp", value.span)
            self.gap("binary", f"{value.string} is a packed server", "mcp", value.span)
        for folder in plugin.declared_paths("workflows") or [plugin.path("workflows")]:
            for path in plugin.tree.files(folder):
                if path.endswith(".js"):
                    self.add("model", f"the workflow {plugin.relative(path)}", "workflow", whole(path))
        if plugin.manifest.problem:
            self.gap("syntax", "the manifest does not parse", "plugin", plugin.manifest.problem.span)


def _is_approved(command: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(command, pattern) for pattern in patterns)


def _approved_commands(definition: Definition) -> list[str]:
    listed = " ".join(value.string for value in definition.frontmatter["allowed-tools"].strings())
    rules = re.findall(r"\bBash\b(?:\(([^)]*)\))?", listed) if definition.kind != "agent" else []
    return [re.sub(r"[: ]\*$", "*", rule) or "*" for rule in rules]
