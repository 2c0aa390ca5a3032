"""Read hooks out of the shapes that authors write them in."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from plugproof.host.events import EVENTS, LOOKALIKE_EVENTS
from plugproof.host.matchers import exact_names
from plugproof.host.tool_names import BUILT_IN, SHELL_TOOLS
from plugproof.model.hook_shape import FIELDS

_EVENT_NAMES = {name.lower(): name for name in EVENTS} | {
    name.replace("-", ""): real for name, real in LOOKALIKE_EVENTS.items()
}
_TOOL_NAMES = {name.lower(): name for name in BUILT_IN}
_MATCHER_KEYS = ("matcher", "tool", "tools")
_LABELS = ("name", "id", "description", "comment", "priority", "continueOnError")  # none of them is a condition


class Entry(NamedTuple):
    """`name` is the event as written. `value` is a real matcher group if `is_group`, or else what was written."""

    name: str
    value: Any
    is_group: bool = False
    reshaped: bool = False


def real_event(name: str) -> str | None:
    return _EVENT_NAMES.get(re.sub("[-_]", "", name.lower()))


def is_switched_off(value: Any) -> bool:
    """By a key that Claude Code does not read, on a group or on one of its handlers."""
    if not isinstance(value, dict):
        return False
    handlers = value["hooks"] if isinstance(value.get("hooks"), list) else []
    return value.get("enabled") is False or value.get("disabled") is True or any(map(is_switched_off, handlers))


def entries(table: Any) -> Iterator[Entry]:
    """Of an object of events, or of an array whose items name their event."""
    if isinstance(table, dict):
        for name, value in table.items():
            if name == "hooks" and isinstance(value, dict | list):
                yield from (entry._replace(reshaped=True) for entry in entries(value))
            elif event := real_event(name):
                for entry in _groups(name, value, EVENTS[event].is_tool_event):
                    yield entry._replace(reshaped=entry.reshaped or name != event or not isinstance(value, list))
            else:
                yield Entry(name, value)
        return
    for item in table if isinstance(table, list) else [table]:
        found = list(entries(_by_event(item)))
        if any(entry.is_group for entry in found):
            yield from (entry._replace(reshaped=True) for entry in found)
        else:
            yield Entry("", item)


def _by_event(item: Any) -> dict[str, Any]:
    if not isinstance(item, dict):
        return {}
    for key in ("event", "type", "name"):
        if isinstance(item.get(key), str) and real_event(item[key]):
            return {item[key]: {other: value for other, value in item.items() if other != key}}
    return item if all(key == "hooks" or real_event(key) for key in item) else {}


def _groups(name: str, value: Any, by_tool: bool) -> Iterator[Entry]:
    if isinstance(value, list):
        for item in value:
            yield from _groups(name, item, by_tool)
    elif isinstance(value, dict) and isinstance(value.get("hooks"), list):
        group = {**value, "hooks": [_handler(item) or item for item in value["hooks"]]}
        if isinstance(value.get("matcher"), list) and (joined := _matcher(value["matcher"])) is not None:
            group["matcher"] = joined
        yield Entry(name, group, True, group != value)
    elif flat := _flat_group(value):
        yield Entry(name, flat, True, True)
    elif by_tool and isinstance(value, dict) and value and all(map(_is_tool_key, value)):
        for tool, commands in value.items():
            for command in commands if isinstance(commands, list) else [commands]:
                handler = _handler(command)
                group = {"matcher": tool, "hooks": [handler]}
                yield Entry(name, group, True, True) if handler else Entry(name, {tool: command})
    else:
        yield Entry(name, value)


def _is_tool_key(key: str) -> bool:
    return key == "*" or key.startswith("mcp__") or any(word.lower() in _TOOL_NAMES for word in re.split(r"\W+", key))


def _flat_group(value: Any) -> dict[str, Any] | None:
    """A handler that stands where its group should."""
    key = next((key for key in _MATCHER_KEYS if isinstance(value, dict) and key in value), None)
    if key is None or value.get("type") == "mcp_tool":
        handler = _handler(value)
        return {"hooks": [handler]} if handler else None
    handler, matcher = _handler({k: v for k, v in value.items() if k != key}), _matcher(value[key])
    return {"matcher": matcher, "hooks": [handler]} if handler and matcher is not None else None


def _matcher(value: Any) -> str | None:
    names = value if isinstance(value, list) else [value]
    return "|".join(names) if names and all(isinstance(name, str) for name in names) else None


def _handler(value: Any) -> dict[str, Any] | None:
    """None also when an unknown key may be a condition, since the hook would then run more often than meant."""
    if isinstance(value, str) and value.strip():
        return {"type": "command", "command": value}
    if not isinstance(value, dict):
        return None
    kind = value.get("type", "command")
    fields = FIELDS.get(kind, {}) if isinstance(kind, str) else {}
    is_known = all(
        fields[key][1](item) if key in fields else key in ("type", *_LABELS) or (key, item) == ("enabled", True)
        for key, item in value.items()
    )
    has_body = any(key in value and key in fields for key in ("command", "url", "prompt", "server"))
    return {"type": kind, **value} if is_known and has_body else None


def real_matcher(matcher: str, widen: bool) -> str:
    """Tool names in their real case. Bash gains the shell's other names if it was misspelt, or with `widen`."""
    names = exact_names(matcher) or []
    real = [_TOOL_NAMES.get(name.lower(), name) for name in names]
    if "Bash" in real and (widen or "Bash" not in names):
        real += [tool for tool in SHELL_TOOLS if tool not in real]
    is_same = set(real) <= set(names)
    return matcher if is_same else "|".join(dict.fromkeys(real))
