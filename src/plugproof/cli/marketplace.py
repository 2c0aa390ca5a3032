import click

from plugproof.cli.common import format_option, show
from plugproof.report.safe import to_json
from plugproof.report.terminal import table
from plugproof.source.remote.registry import add_marketplace, added_marketplaces, remove_marketplace


@click.group("marketplace")
def command() -> None:
    """Name a marketplace or a private catalog, for PLUGIN@NAME."""


@command.command("add")
@click.argument("name")
@click.argument("source")
@click.option("--token-env", metavar="VARIABLE", help="The variable that holds the catalog's bearer token.")
def add(name: str, source: str, token_env: str | None) -> None:
    """SOURCE is a folder, gh:owner/repo, a git URL, or the URL of a .json catalog."""
    add_marketplace(name, source, token_env)


@command.command("remove")
@click.argument("name")
def remove(name: str) -> None:
    """Forget a marketplace. Plugins from it stay installed."""
    remove_marketplace(name)


@command.command("list")
@format_option()
def list_(output_format: str) -> None:
    """List those that were added. Claude Code's own are known without adding."""
    added = added_marketplaces()
    rows = [[name, row["source"], row.get("token_variable", "")] for name, row in added.items()]
    show(
        to_json({"marketplaces": added})
        if output_format == "json"
        else "\n".join(table(["name", "source", "token in"], rows))
    )
