"""Make one hook's command run: root its scripts, and put the adapter in front where it is needed."""

import json
import posixpath
import re
import shlex
from typing import Any

from plugproof.analysis import adapter
from plugproof.analysis.files import is_installed_later
from plugproof.analysis.hooks import behaviour_of, command_line, started_files
from plugproof.analysis.knowledge.launchers import SHELLS
from plugproof.host.events import EVENTS
from plugproof.migrate.plan import Plan
from plugproof.model.hook import Hook, HookOrigin
from plugproof.model.json_file import parse_json
from plugproof.model.subject import Subject
from plugproof.rules.hook_guards import guard_exit_code
from plugproof.rules.hook_input import hook_reads_unset_variable
from plugproof.source.text import File
from plugproof.source.tree import is_under, join

_GATES = ("PreToolUse", "UserPromptSubmit")
_PLAIN_WORDS = r'(?:[\w./ -]|"\$\{CLAUDE_\w+\}[\w./ -]*")+'
_TESTED_TOOL = r"""(?m)(?:["'|]|== ?|= |^\s*|\bin )(?:{})(?:["'|)]| \])"""


class Commands:
    """The commands of the hooks in the file at `path`."""

    def __init__(self, plan: Plan, owner: Subject, path: str) -> None:
        self.plan, self.owner, self.path = plan, owner, path
        is_plugin = owner.kind == "plugin"
        self.token = "${CLAUDE_PLUGIN_ROOT}" if is_plugin else "${CLAUDE_PROJECT_DIR}"
        self.adapter = owner.path("hooks" if is_plugin else ".claude", adapter.NAME)

    def migrated(self, event: str, handler: Any, *, dormant: bool, lookalike: bool) -> Any:
        """`lookalike` says that it stood under an event of that format, where exit 1 blocks."""
        hook = self._hook(event, handler)
        if not hook.is_posix_shell or not hook.command.string or adapter.NAME in hook.command.string:
            return handler
        handler = {**handler, "command": self._rooted(hook, dormant)}
        dormant = dormant or handler["command"] != hook.command.string
        hook = self._hook(event, handler)
        blocks = event in _GATES and not hook.is_async and _blocks_with_exit_1(hook, lookalike)
        if blocks or _needs_variables(hook, dormant):
            dormant, handler = True, self._adapted(hook, handler, blocks, lookalike)
        if dormant:
            self._make_startable(hook)
        return handler

    def _hook(self, event: str, handler: Any) -> Hook:
        group = parse_json(File(self.path, json.dumps({"handler": handler})))
        origin: HookOrigin = "file" if self.owner.kind == "plugin" else "settings"
        return Hook(self.owner, origin, EVENTS[event], group, group["handler"])

    def _quoted(self, path: str) -> str:
        return f'"{self.token}/' + re.sub(r'[\\"$`]', r"\\\g<0>", self.owner.relative(path)) + '"'

    def _rooted(self, hook: Hook, dormant: bool) -> str:
        command, edits = hook.command.string, {}
        for started in started_files(hook):
            at, value = started.word.at, started.value
            if at.source.snippet.text != command or is_installed_later(value):
                continue
            path = started.path if dormant and re.fullmatch(r"\$\{?\w+\}?[\w./-]+", at.text) else None
            if not value.startswith(("/", "$")) and not started.command.has_moved:
                path = self._find(value)
                if path is None and dormant:
                    self.plan.note(self.path, f"{value} is not here, so it is looked for where Claude is working")
            if path is not None:
                edits[at.source.offset(at.start), at.source.offset(at.end)] = self._quoted(path)
        for (start, end), text in sorted(edits.items(), reverse=True):
            command = command[:start] + text + command[end:]
        return command

    def _find(self, value: str) -> str | None:
        folders = (self.owner.root, posixpath.dirname(self.path), posixpath.dirname(self.adapter))
        names = (value, join(value).removeprefix(".claude/"))
        paths = (join(folder, name) for name in names for folder in folders)
        return next((path for path in paths if is_under(path, self.owner.root) and self.plan.tree.is_file(path)), None)

    def _make_startable(self, hook: Hook) -> None:
        """A script that never ran may lack its run bit, or have line ends that its shell cannot read."""
        tree = self.plan.tree
        for started in started_files(hook):
            path, by_shell = started.path, started.launcher in SHELLS
            if not path or not tree.is_file(path) or not (started.is_direct or by_shell):
                continue
            file, needs_bit = self.plan.read(path), started.is_direct and not tree.is_executable(path)
            if file and (needs_bit or file.crlf or file.bom):
                self.plan.put(path, file.text, executable=started.is_direct or None)

    def _adapted(self, hook: Hook, handler: dict[str, Any], blocks: bool, lookalike: bool) -> dict[str, Any]:
        self._ship_adapter()
        command = handler["command"]
        is_plain = re.fullmatch(_PLAIN_WORDS, command) and len(command_line(hook)) == 1
        words = [adapter.INTERPRETER, "-I", self._quoted(self.adapter)]
        if blocks:
            words.append(adapter.EXIT_1_BLOCKS)
        if _expects_lowercase(hook, lookalike):
            words.append(adapter.LOWERCASE)
        words.append(command if is_plain else f"sh -c {shlex.quote(command)}")
        if hook.event.name != "PreToolUse" or hook.is_async:
            return {**handler, "command": " ".join(words)}
        return {**handler, "command": " ".join(words) + " || exit 2"}

    def _ship_adapter(self) -> None:
        plan = self.plan
        if not plan.tree.kind(self.adapter):
            plan.put(self.adapter, adapter.source())
        elif plan.file(self.adapter).text != adapter.source():
            raise plan.refuse(self.adapter, "another file has the adapter's name; move it away")
        if plan.tree.show(self.adapter) not in plan.adapters:
            plan.adapters.append(plan.tree.show(self.adapter))


def _mentions(hook: Hook, pattern: str) -> bool:
    """In its text, for what a script of the other format was written to expect."""
    return any(
        re.search(pattern, text) for text in (hook.label, *(one.text for one in behaviour_of(hook).files.values()))
    )


def _needs_variables(hook: Hook, dormant: bool) -> bool:
    behaviour = behaviour_of(hook)
    if any(variable.name in adapter.VARIABLES for variable in behaviour.variables):
        return dormant or any(hook_reads_unset_variable(hook))
    return dormant and not behaviour.is_whole and _mentions(hook, "|".join(adapter.VARIABLES))


def _blocks_with_exit_1(hook: Hook, lookalike: bool) -> bool:
    """Under `pre-tool` any failure blocks. A prompt is held only by a written exit 1, never by a logger's mishap."""
    behaviour = behaviour_of(hook)
    codes = {exit.code for exit in behaviour.exits}
    if not lookalike:
        return 1 in codes and any(guard_exit_code(hook))
    if hook.event.name != "PreToolUse":
        return 1 in codes
    may_end_in_test = 2 not in codes and _mentions(hook, r"\b(?:grep|false|test|jq|raise|throw|assert)\b|\[ |set -\w*e")
    return bool(codes - {0, 2} or not behaviour.is_whole or may_end_in_test)


def _expects_lowercase(hook: Hook, lookalike: bool) -> bool:
    """The format names tools in lower case, but some of its scripts test for the real names."""
    if not _mentions(hook, "TOOL_NAME") or _mentions(hook, _TESTED_TOOL.format("Bash|Write|Edit|Read")):
        return False
    return lookalike or _mentions(hook, _TESTED_TOOL.format("bash|write|edit|read"))
