import sys
from contextlib import ExitStack
from typing import Any

import click

from plugproof.cli.common import allow_unread_option, format_option, show
from plugproof.host.surfaces import DEPLOYMENTS
from plugproof.model.choose import one_plugin
from plugproof.model.plugin import Plugin
from plugproof.policy.evaluate import POLICY_SURFACES
from plugproof.policy.explain import changes, edits, explain
from plugproof.policy.load import read_managed, read_settings, require_policy
from plugproof.policy.settings import Settings
from plugproof.report.policy import changes_text, edit_document, policy_text
from plugproof.report.safe import safe, to_json
from plugproof.source.anywhere import open_source
from plugproof.source.tree import Unread


@click.command("explain")
@click.option("--managed", required=True, metavar="FILE", help="Managed settings, or their folder. Drop-ins count.")
@click.option(
    "--against", metavar="OLD", help="Show what changed since these managed settings; exit 1 if anything did."
)
@click.option(
    "--plugin", "paths", multiple=True, metavar="PATH", help="Explain this plugin's own hooks, mod and servers."
)
@click.option("--surface", "surfaces", multiple=True, type=click.Choice([*POLICY_SURFACES, "cli-windows", "all"]))
@click.option("--user", metavar="FILE", help="The user's settings.")
@click.option("--project", metavar="FILE", help="A project's settings.")
@click.option("--local", metavar="FILE", help="A project's settings.local.json.")
@click.option("--server", metavar="FILE", help="Server-managed settings.")
@click.option("--os-policy", metavar="FILE", help="Settings that MDM or the registry delivers, as JSON.")
@click.option("--desktop-config", "desktop", metavar="FILE", help="Claude Desktop's own managed configuration.")
@click.option("--ssh-host", metavar="FILE", help="The managed settings of an SSH host.")
@click.option(
    "--deployment", type=click.Choice(DEPLOYMENTS), help="Without it, a cell where the two differ is unknown."
)
@allow_unread_option
@format_option()
def command(
    managed: str,
    against: str | None,
    paths: tuple[str, ...],
    surfaces: tuple[str, ...],
    deployment: str | None,
    allow_unread: bool,
    output_format: str,
    **scopes: str | None,
) -> None:
    """Say which hooks, mods and servers run on each surface, and which key decides."""
    others: dict[str, Any] = {name: read_settings(path) for name, path in scopes.items() if path}
    with ExitStack() as stack:
        plugins = [one_plugin(stack.enter_context(open_source(path))) for path in paths]

        def settings_of(path: str) -> Settings:
            require_policy(path)
            policy, servers = read_managed(path)
            return Settings(policy, managed_mcp=servers, deployment=deployment or "", **others)

        surfaces = surfaces if surfaces and "all" not in surfaces else POLICY_SURFACES
        new, old = settings_of(managed), settings_of(against) if against else None
        rows = explain(new, surfaces, plugins)
        changed = changes(explain(old, surfaces, plugins), rows) if old else []
        edited = edits(old, new) if old else []
    unread = sorted({(plugin.tree.show(path), why) for plugin in plugins for path, why in _unread(plugin)})
    for path, why in unread:
        click.echo(safe(f"unread: {path}: {why}"), err=True)
    document: dict[str, Any] = {"rows": [row._asdict() for row in rows]}
    document["unread"] = [{"path": path, "reason": why} for path, why in unread]
    if against:
        document["changes"] = [{**change.row._asdict(), "was": change.was} for change in changed]
        document["edits"] = [edit_document(edit) for edit in edited]
    text = changes_text(changed, edited) if against else policy_text(rows)
    show(to_json(document) if output_format == "json" else text)
    sys.exit(int(bool(changed or edited or (unread and not allow_unread))))


def _unread(plugin: Plugin) -> list[Unread]:
    """A file that does not parse gives no rows either."""
    documents = [plugin.manifest, *(one.document for one in plugin.hook_configs if one.origin != "frontmatter")]
    documents += [one.value for one in plugin.mcp_configs]
    problems = [document.problem for document in documents if document.problem]
    return [*plugin.tree.unread, *(Unread(one.span.path, f"line {one.span.line}: {one.message}") for one in problems)]
