"""A policy as Claude Code merges it, and the way back from a merged value to its place in a file."""

from collections.abc import Iterator

from plugproof.model.policy import DROP_INS, Policy
from plugproof.model.value import Value
from plugproof.policy.settings import ALIASES, Table, enabled_plugins, merge_files
from plugproof.source.tree import is_under


def merged(policy: Policy) -> Table:
    return merge_files(file.raw for file in policy.files if file.is_object)


def is_whole(policy: Policy) -> bool:
    """Whether a key that seems absent is absent. Otherwise it may stand in a file that was not read."""
    parsed, places = all(file.is_object for file in policy.files), (policy.path(policy.main), policy.path(DROP_INS))
    return parsed and not any(is_under(path, place) for path, _ in policy.tree.unread for place in places)


def written(policy: Policy, key: str) -> list[Value]:
    """The key in each file that has it, under either of its names."""
    names = (key, *(alias for alias, name in ALIASES.items() if name == key))
    found = (next((file[name] for name in names if name in file), None) for file in policy.files)
    return [value for value in found if value is not None]


def last(policy: Policy, key: str) -> Value:
    """Where a key that the policy has is set last."""
    return written(policy, key)[-1]


def members(policy: Policy, key: str) -> dict[str, Value]:
    return {name: member for value in written(policy, key) for name, member in value.items()}


def elements(policy: Policy, key: str) -> list[Value]:
    return [element for value in written(policy, key) for element in value.elements()]


def forced(policy: Policy) -> Iterator[tuple[str, str, Value]]:
    """The name, marketplace and entry of each force-enabled plugin."""
    entries = members(policy, "enabledPlugins")
    for plugin_id, enabled in enabled_plugins(merged(policy)).items():
        name, at, marketplace = plugin_id.rpartition("@")
        if enabled and at and name and marketplace:
            yield name, marketplace, entries[plugin_id]
