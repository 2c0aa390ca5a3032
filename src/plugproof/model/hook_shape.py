"""The entries of a hook table that Claude Code refuses to load."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from plugproof.host.events import ALL_HANDLERS, EVENTS, GUARD_EVENTS
from plugproof.host.shapes import is_url
from plugproof.model.hook import HookConfig
from plugproof.model.value import Value

GROUP = '[{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}]'
_REQUIRED = {
    "command": ("command",),
    "http": ("url",),
    "mcp_tool": ("server", "tool"),
    "prompt": ("prompt",),
    "agent": ("prompt",),
}
_Type = tuple[str, Callable[[Any], bool]]
_TEXT: _Type = ("a string", lambda raw: isinstance(raw, str))
_FILLED: _Type = ("a string that is not empty", lambda raw: isinstance(raw, str) and bool(raw))
_FLAG: _Type = ("true or false", lambda raw: isinstance(raw, bool))
_TEXTS: _Type = ("a list of strings", lambda raw: isinstance(raw, list) and all(isinstance(x, str) for x in raw))
_OBJECT: _Type = ("an object", lambda raw: isinstance(raw, dict))
_URL: _Type = ("a full URL, such as https://example.com/hook", lambda raw: isinstance(raw, str) and is_url(raw))
_HEADERS: _Type = ("an object of strings", lambda raw: isinstance(raw, dict) and _TEXTS[1](list(raw.values())))
_ON_FAILURE: _Type = ('"block" or "continue"', lambda raw: raw in ("block", "continue"))
_COMMON: dict[str, _Type] = {
    "if": _TEXT,
    "timeout": ("a number of seconds above 0", lambda raw: type(raw) in (int, float) and raw > 0),
    "statusMessage": _TEXT,
    "once": _FLAG,
}
FIELDS: dict[str, dict[str, _Type]] = {
    "command": {
        **_COMMON,
        "command": _TEXT,
        "args": _TEXTS,
        "shell": ('"bash" or "powershell"', lambda raw: raw in ("bash", "powershell")),
        "async": _FLAG,
        "asyncRewake": _FLAG,
        "rewakeMessage": _FILLED,
        "rewakeSummary": _FILLED,
        "onFailure": _ON_FAILURE,
    },
    "http": {**_COMMON, "url": _URL, "headers": _HEADERS, "allowedEnvVars": _TEXTS, "onFailure": _ON_FAILURE},
    "mcp_tool": {**_COMMON, "server": _TEXT, "tool": _TEXT, "input": _OBJECT},
    "prompt": {**_COMMON, "prompt": _TEXT, "model": _TEXT, "continueOnBlock": _FLAG},
    "agent": {**_COMMON, "prompt": _TEXT, "model": _TEXT},
}


class Fault(NamedTuple):
    """`entry` is what is dropped. When `fatal`, the whole plugin, settings file or frontmatter table goes with it."""

    entry: Value
    at: Value
    problem: str
    help: str
    fatal: bool = False


def shape_faults(config: HookConfig) -> Iterator[Fault]:
    document, events = config.document, config.events
    if config.origin == "file" and document:
        stray = [name for name, _ in document.items() if name in EVENTS]
        if stray:
            problem = f'{", ".join(stray)} stand{"s" * (len(stray) == 1)} outside the "hooks" object'
            help = 'wrap the events: {"hooks": {"' + stray[0] + '": [...]}}'
            yield Fault(document[stray[0]], document[stray[0]], problem, help, _holds_guard(document))
        elif not events and "modules" not in document:
            problem = (
                'the file has neither "hooks" nor "modules"'
                if document.is_object
                else f"the file is {document.type_name}"
            )
            yield Fault(
                document, document, problem, 'write {"hooks": {"EVENT": ' + GROUP + "}}", _holds_guard(document)
            )
        else:
            for name, value in document.items():
                if name not in ("hooks", "modules") and _may_hide_guard(value.raw):
                    problem = f'"{name}" holds hooks outside the "hooks" object'
                    yield Fault(value, value, problem, 'move them into "hooks", or out of this file', True)
        if events.is_object and (description := document["description"]) and not isinstance(description.raw, str):
            problem = f"the file's description is {description.type_name}, not a string"
            yield Fault(events, description, problem, "write a string, or leave it out", _holds_guard(events))
    if events and not events.is_object and not (config.origin == "frontmatter" and events.raw is None):
        fatal = config.origin == "file" and events.is_list
        yield Fault(
            events, events, f'"hooks" is {events.type_name}, not an object', 'write {"EVENT": ' + GROUP + "}", fatal
        )
    for name, groups in events.items():
        if name in EVENTS:
            yield from (fault._replace(fatal=name in GUARD_EVENTS) for fault in _event_faults(name, groups))
        elif any(key in EVENTS for key, _ in groups.items()):
            problem = f'the events are nested under "{name}", which is no event'
            yield Fault(groups, groups, problem, "move them one level up", _holds_guard(groups))


def _holds_guard(value: Value) -> bool:
    return any(event in table for table in value.one_or_many() for event in GUARD_EVENTS)


def _may_hide_guard(raw: Any) -> bool:
    """Whether data holds, at any depth, an event of guards or a group of hooks that is under no other event."""
    pending = [raw]
    for item in pending:  # grows with what each item holds
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict):
            if any(map(item.get, GUARD_EVENTS)) or (isinstance(item.get("hooks"), list) and item["hooks"]):
                return True
            pending += (value for key, value in item.items() if key not in EVENTS)
    return False


def _event_faults(name: str, groups: Value) -> Iterator[Fault]:
    if not groups.is_list and groups.raw is not None:
        yield Fault(groups, groups, f"{name} is {groups.type_name}, not a list of matcher groups", f"write {GROUP}")
    for group in groups.elements():
        if not group["hooks"].is_list:
            yield Fault(group, group, f'a {name} entry has no "hooks" list', f"write {GROUP[1:-1]}")
        elif group["matcher"] and not isinstance(group["matcher"].raw, str):
            problem = f"the matcher is {group['matcher'].type_name}, not a string"
            yield Fault(group, group["matcher"], problem, 'write one string such as "Edit|Write", or leave it out')
        for handler in group["hooks"].elements():
            yield from _handler_faults(handler)


def _handler_faults(handler: Value) -> Iterator[Fault]:
    kind = handler["type"].string
    if not handler.is_object:
        yield Fault(handler, handler, f"a hook is {handler.type_name}", 'write {"type": "command", "command": "..."}')
    elif not handler["type"]:
        yield Fault(handler, handler, 'a hook has no "type"', f'add "type": "{implied_type(handler)}"')
    elif kind not in FIELDS:
        yield Fault(
            handler,
            handler["type"],
            f"{handler['type'].raw} is not a hook type",
            f"use one of {', '.join(ALL_HANDLERS)}",
        )
    else:
        for key in _REQUIRED[kind]:
            if key not in handler:
                yield Fault(handler, handler, f'a {kind} hook has no "{key}"', f'add "{key}"')
        for key, (expected, accepts) in FIELDS[kind].items():
            if key in handler and not accepts(handler[key].raw):
                yield Fault(handler, handler[key], f'"{key}" is not {expected}', f"write {expected}")


def implied_type(handler: Value) -> str:
    return next((kind for kind, keys in _REQUIRED.items() if keys[0] in handler), "command")
