"""Bring the hooks of a hooks file, manifest or settings file into the real shape and place."""

import json
from collections.abc import Iterable
from typing import Any

from plugproof.analysis import adapter
from plugproof.host.events import EVENTS, GUARD_EVENTS, LOOKALIKE_EVENTS
from plugproof.migrate.hook_commands import Commands
from plugproof.migrate.hook_tables import Entry, entries, is_switched_off, real_event, real_matcher
from plugproof.migrate.plan import Awakened, Plan
from plugproof.model.subject import Subject
from plugproof.source import limits

_STRICT_KEYS = ("strict", "strictMode", "strict_mode")
_STRICT = 'there is no strict mode; the nearest is "onFailure": "block" on a hook'


def migrate_hooks(plan: Plan, owner: Subject, path: str, dormant: bool = False) -> None:
    """In place. `dormant` says that none of the file was loaded."""
    old = _read(plan, path)
    document, found = _split(old, is_read=True)
    if not found and "hooks" not in document and (old or owner.kind != "plugin"):
        return
    written = old.get("hooks") if isinstance(old, dict) else None
    written = written if isinstance(written, dict) else {}
    dormant = dormant or any(e.name in GUARD_EVENTS and (e.reshaped or not e.is_group) for e in found)
    document["hooks"] = {name: [] for name, value in written.items() if name in EVENTS and isinstance(value, list)}
    _add(plan, Commands(plan, owner, path), path, document["hooks"], found, dormant)
    for name, values in _left_over(found).items():
        if name in written and name not in EVENTS:
            is_untouched = not any(entry.is_group for entry in found if entry.name == name)
            document["hooks"][name] = written[name] if is_untouched else values
            plan.leave(path, f"{_why(name)}; left in place")
        else:
            _park(plan, path, document, name, values, _why(name))
    if any(key in document for key in _STRICT_KEYS):
        plan.leave(path, f"{_STRICT}; left in place")
    if document != old:
        plan.put_json(path, document)


def move_hooks(plan: Plan, owner: Subject, source: str, target: str) -> None:
    """From a file that is never read into one that is."""
    rest, found = _split(_read(plan, source), is_read=False)
    if is_switched_off(rest):
        plan.leave(source, "it says that it is switched off; left in place")
        return
    if (found or rest.keys() - {"hooks"}) and not any(entry.is_group for entry in found):
        plan.leave(source, "none of its hooks has an equivalent; left in place")
        return
    document = plan.table(target)
    if not isinstance(document.setdefault("hooks", {}), dict):
        raise plan.refuse(target, '"hooks" is not an object')
    _add(plan, Commands(plan, owner, source), target, document["hooks"], found, True)
    for name, values in _left_over(found).items():
        _park(plan, target, document, name, values, _why(name))
    for key, value in rest.items():
        if key != "hooks":
            why = _STRICT if key in _STRICT_KEYS else f'"{key}" of {owner.relative(source)} has no equivalent'
            _park(plan, target, document, key, value, why)
    if document != plan.table(target):
        plan.put_json(target, document, source)
    plan.delete(source)


def _read(plan: Plan, path: str) -> Any:
    data = plan.data(path)
    if json.dumps(data).count('"command":') > limits.HOOKS:
        raise plan.refuse(path, f"it has more than the limit of {limits.HOOKS:,} hooks")
    return data


def _split(data: Any, is_read: bool) -> tuple[dict[str, Any], list[Entry]]:
    """The document without the events that stand outside "hooks", and all of its entries."""
    if not isinstance(data, dict):
        data = {"hooks": data}
    outside = {name: value for name, value in data.items() if name in EVENTS or name in LOOKALIKE_EVENTS}
    found = [] if data.get("hooks") is None else list(entries(data["hooks"]))
    found += [entry._replace(reshaped=True) for entry in entries(outside)]
    found = [
        e._replace(is_group=False) if is_switched_off(e.value) and (e.reshaped or not is_read) else e for e in found
    ]
    return {key: value for key, value in data.items() if key not in outside}, found


def _left_over(found: Iterable[Entry]) -> dict[str, list[Any]]:
    left: dict[str, list[Any]] = {}
    for entry in found:
        if not entry.is_group:
            left.setdefault(entry.name, []).append(entry.value)
    return left


def _park(plan: Plan, path: str, document: dict[str, Any], name: str, value: Any, why: str) -> None:
    """As JSON text, since Claude Code refuses a file with anything shaped like hooks outside "hooks"."""
    kept = json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
    plan.park(path, document, f"hooks-{name or 'other'}", kept, why)


def _why(name: str) -> str:
    if name in _STRICT_KEYS:
        return _STRICT
    if name and not real_event(name):
        return f'"{name}" is not a known event'
    return f"{f'an entry of {name}' if name else 'a hook'} has an event, condition or action with no equivalent"


def _add(plan: Plan, commands: Commands, path: str, table: dict[str, Any], found: list[Entry], dormant: bool) -> None:
    present = {event: list(groups) for event, groups in table.items() if isinstance(groups, list)}
    for entry in found:
        event = real_event(entry.name)
        if not entry.is_group or event is None:
            continue
        group, matcher = dict(entry.value), entry.value.get("matcher")
        if isinstance(matcher, str) and EVENTS[event].is_tool_event:
            group["matcher"] = real_matcher(matcher, entry.reshaped)
        was_off = dormant or entry.reshaped or group != entry.value
        lookalike = entry.name in LOOKALIKE_EVENTS
        group["hooks"] = [commands.migrated(event, one, dormant=was_off, lookalike=lookalike) for one in group["hooks"]]
        if group in present.get(event, ()):
            continue
        table.setdefault(event, []).append(group)
        for old, new in zip(entry.value["hooks"], group["hooks"], strict=True):
            if isinstance(old, dict) and (was_off or old != new):
                label = str(old.get("command") or old.get("url") or old.get("prompt") or old.get("tool"))
                adapted = adapter.NAME in str(new.get("command"))
                plan.awakened.append(
                    Awakened(plan.tree.show(path), event, str(group.get("matcher") or ""), label, adapted)
                )
