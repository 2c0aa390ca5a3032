"""A project's settings."""

from collections.abc import Iterator

from plugproof.host.permissions import fields
from plugproof.host.settings import MANAGED_ONLY
from plugproof.host.shapes import record
from plugproof.model.project import Project
from plugproof.rules._faults import faults
from plugproof.rules.base import Finding, error, rule, warning


@rule(fact="managed-only-keys")
def setting_needs_policy(project: Project) -> Iterator[Finding]:
    """A project's settings have a key that counts only in managed settings.

    Bad:  "allowManagedHooksOnly": true in .claude/settings.json
    """
    for file in project.settings:
        locks = (
            file["sandbox"]["network"]["allowManagedDomainsOnly"],
            file["sandbox"]["filesystem"]["allowManagedReadPathsOnly"],
        )
        for value in (*(value for key, value in file.items() if key in MANAGED_ONLY), *filter(None, locks)):
            if value.raw is not False:
                message = f"{value.route[-1]} is read only from managed settings, so here it does nothing"
                yield warning(value.key_span, message, help="move it to managed-settings.json")


@rule(fact="project-settings-values")
def setting_value_drops_file(project: Project) -> Iterator[Finding]:
    """A value under `permissions` or `sandbox` has the wrong type, so the whole settings file is dropped.

    Bad:  "sandbox": {"enabled": "true"}
    Good: "sandbox": {"enabled": true}
    """
    for file in project.settings:
        for span, problem, help in faults(record(fields("")), file) if file.is_object else ():
            yield error(span, f"{problem}, so none of this file applies", help=help)
