"""Plugins that are missing or out of Cowork's sight, and names that two things share."""

from collections.abc import Iterator

from plugproof.doctor.finding import Finding
from plugproof.doctor.inventory import Inventory, Named
from plugproof.policy.settings import enabled_plugins
from plugproof.rules.base import Severity


def absent_plugins(found: Inventory) -> Iterator[Finding]:
    for key in found.absent:
        path = next(source.path for source in found.sources if enabled_plugins(source.content).get(key))
        message, fix = f"{key} is enabled, but its files are not on this machine", "install it, or remove the entry"
        yield Finding("plugin-not-installed", "warning", message, fix, path, "installed-plugin-records")


def hidden_from_cowork(found: Inventory) -> Iterator[Finding]:
    in_account = {copy.plugin.name for copy in found.copies if copy.candidate.origin == "synced"}
    ids = [c.id for c in found.active if c.candidate.origin == "installed-plugin" and c.plugin.name not in in_account]
    if ids:
        yield Finding(
            "not-in-cowork",
            "note",
            f"Cowork and Chat do not see what the command line installed: {', '.join(ids)}",
            "to use one there, add it in Claude Desktop under Customize > Plugins",
            str(found.machine.plugins_dir / "installed_plugins.json"),
            "cli-installs-not-in-cowork",
        )


def shadowed_plugins(found: Inventory) -> Iterator[Finding]:
    for copy in found.allowed:
        if (first := found.first_named(copy)) is not copy:
            loss = (
                "its hooks, and its skills of the same name, are lost" if copy in found.active else "it does not load"
            )
            message = f"{copy.id} has the same name as {first.id} in {first.path}, so {loss}"
            fix = "keep one of the two enabled, or rename one"
            severity: Severity = "note" if copy.candidate.origin == "synced" else "warning"
            yield Finding("plugin-shadowed", severity, message, fix, copy.path, "plugin-name-precedence")


def colliding_commands(found: Inventory) -> Iterator[Finding]:
    """Between two copies of a plugin, `shadowed_plugins` has said it."""
    firsts: dict[str, Named] = {}
    for named in found.named:
        first = firsts.setdefault(named.name, named)
        in_plugins = "@" in first.owner and "@" in named.owner
        if first is named or (in_plugins and first.owner != named.owner) or _is_same(first, named):
            continue
        if in_plugins and first.definition.flag("disable-model-invocation"):
            continue
        message = f"/{named.name} is taken by {first.path}, so this {named.definition.kind} is never used"
        fact = "definition-name-clash" if in_plugins else "command-name-precedence"
        yield Finding("command-collision", "warning", message, "rename or remove one of the two", named.path, fact)


def _is_same(one: Named, other: Named) -> bool:
    return one.definition.file.text == other.definition.file.text
