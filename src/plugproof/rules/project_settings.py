"""A project's settings."""

from collections.abc import Iterator

from plugproof.host.settings import MANAGED_ONLY
from plugproof.model.project import Project
from plugproof.rules.base import Finding, rule, warning


@rule(fact="managed-only-keys")
def setting_needs_policy(project: Project) -> Iterator[Finding]:
    """A project's settings have a key that counts only in managed settings.

    Bad:  "allowManagedHooksOnly": true in .claude/settings.json
    """
    for file in project.settings:
        for key, value in file.items():
            if key in MANAGED_ONLY and value.raw is not False:
                message = f"{key} is read only from managed settings, so here it does nothing"
                yield warning(value.key_span, message, help="move it to managed-settings.json")
