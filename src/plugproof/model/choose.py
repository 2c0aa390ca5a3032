"""Pick the one subject that a command works on."""

from plugproof.errors import PlugproofError
from plugproof.model.discover import discover, none_found
from plugproof.model.plugin import Plugin
from plugproof.model.subject import Subject
from plugproof.source.local import Opened
from plugproof.source.tree import is_under


def one_subject(opened: Opened, kinds: tuple[str, ...] = ("plugin", "skill", "project")) -> Subject:
    """The one at the path itself, or else the only one below it. Earlier kinds go first."""
    tree, focus = opened
    found = [subject for subject in discover(tree) if subject.kind in kinds]
    around = sorted(
        (s for s in found if is_under(focus, s.location)), key=lambda s: (-len(s.location), kinds.index(s.kind))
    )
    below = [subject for subject in found if is_under(subject.location, focus)]
    for candidates in (around[:1], *([s for s in below if s.kind == kind] for kind in kinds)):
        if len(candidates) > 1:
            names = ", ".join(tree.show(subject.location) for subject in candidates[:5])
            raise PlugproofError(
                f"{tree.show(focus)} holds {len(candidates)} {candidates[0].kind}s; name one, such as {names}"
            )
        if candidates:
            return candidates[0]
    raise none_found(opened, " or ".join(kinds))


def one_plugin(opened: Opened) -> Plugin:
    plugin = one_subject(opened, ("plugin",))
    assert isinstance(plugin, Plugin)
    return plugin


def holds_plugin(opened: Opened) -> bool:
    tree, focus = opened
    places = (subject.location for subject in discover(tree) if subject.kind == "plugin")
    return any(is_under(focus, place) or is_under(place, focus) for place in places)


def all_plugins(opened: Opened) -> list[Plugin]:
    """The plugin at the path itself, or else each one below it."""
    tree, focus = opened
    found = [subject for subject in discover(tree) if isinstance(subject, Plugin) and is_under(subject.root, focus)]
    return found if len(found) > 1 and not any(plugin.root == focus for plugin in found) else [one_plugin(opened)]
