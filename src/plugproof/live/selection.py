"""Whether the host would run a hook for a payload, and if not, why."""

import posixpath
from typing import Any

from plugproof.analysis.mod import scan_mod
from plugproof.analysis.shell.outline import written_commands
from plugproof.host import mod_api
from plugproof.host.conditions import holds
from plugproof.host.events import Event
from plugproof.host.matchers import BadMatcher, parse_condition, selected
from plugproof.host.setting_values import SETTINGS
from plugproof.host.tool_names import as_bash
from plugproof.model.hook import Hook, Mod
from plugproof.model.hook_shape import shape_faults
from plugproof.model.subject import Subject
from plugproof.source.text import File

_MOD_NOUNS = {"UserPromptSubmit": "prompt.submit", "PreCompact": "session.compact", "Stop": "turn.complete"}


def not_loaded(subject: Subject) -> dict[Hook, str]:
    """The hooks that the host drops on loading, each with the cause."""
    dropped: dict[Hook, str] = {}
    for config in subject.hook_configs:
        if config.origin == "file" and config.document.file.bom:
            dropped |= dict.fromkeys(config.hooks, "its file starts with a byte order mark")
        if subject.kind == "project" and config.origin == "settings" and config.document.is_object:
            for wrong in SETTINGS(config.document.raw, ()):
                dropped |= dict.fromkeys(config.hooks, f"{wrong.field} {wrong.problem}, so its whole file is dropped")
        for fault in shape_faults(config):
            takes_plugin = fault.fatal and config.origin in ("file", "manifest")
            cause = f"{fault.problem}, so the whole plugin fails to load" if takes_plugin else fault.problem
            for hook in subject.hooks if takes_plugin else config.hooks:
                is_inside = hook.handler.route[: len(fault.entry.route)] == fault.entry.route
                if fault.fatal or (is_inside and fault.entry is not config.document):
                    dropped[hook] = cause
    return dropped


def payload_for(hook: Hook, payload: dict[str, Any], home: str) -> dict[str, Any] | str:
    """What the hook is given or, as text, why it is not run."""
    event, matcher, text = hook.event, hook.matcher.string, hook.handler["if"].string
    value = _matched_value(event, payload)
    try:
        given = next((view for view in _views(payload) if _selects(event, matcher, _matched_value(event, view))), None)
    except BadMatcher as problem:
        return f'the matcher "{matcher}" selects nothing: {problem}'
    if given is None:
        return f'the matcher "{matcher}" does not select {value}'
    if not text:
        return given
    if not event.is_tool_event:
        return f'{event.name} has no tool call for "if" to filter'
    condition = parse_condition(text)
    if condition and any(holds(condition, view, home, simple_commands) for view in _views(given)):
        return given
    return f'"if": "{text}" does not hold for this {value} call'


def is_selected(hook: Hook, payload: dict[str, Any], home: str) -> bool:
    return not isinstance(payload_for(hook, payload, home), str)


def _views(payload: dict[str, Any]) -> list[dict[str, Any]]:
    return [payload, other] if (other := as_bash(payload)) else [payload]


def _matched_value(event: Event, payload: dict[str, Any]) -> str:
    value = str(payload.get(event.matches, ""))
    return posixpath.basename(value) if event.name == "FileChanged" else value


def _selects(event: Event, matcher: str, value: str) -> bool:
    if not event.matches or selected(matcher, [value]):
        return True
    return event.name == "FileChanged" and value in matcher.split("|")


def simple_commands(line: str) -> list[list[str]] | None:
    """Each as its words were typed, with those in substitutions, but none from the text of `eval` or `sh -c`.

    None when the line does not parse.
    """
    commands = written_commands(File("", line).snippet())
    return None if commands is None else [[word.text for word in one.words] for one in commands if one.words]


def mod_has_a_say(mod: Mod, event: Event) -> bool:
    """Whether it hooks the event, or the same moment under the mods' own name for it."""
    noun = "tool." if event.is_tool_event else _MOD_NOUNS.get(event.name)
    names = [f"classic.{event.name}", *(name for name in mod_api.EVENTS if noun and name.startswith(noun))]
    patterns = mod_events(mod) or ["*"]  # it could not be read
    return any(mod_api.selects(pattern, name) for pattern in patterns for name in names)


def mod_events(mod: Mod) -> list[str]:
    """The patterns that a mod passes to `on`."""
    return list(scan_mod(mod).events)
