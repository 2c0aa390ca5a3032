import click

from plugproof.cli.common import show
from plugproof.cli.running import claude_option
from plugproof.install.installer import Installer


@click.command("uninstall")
@click.argument("name")
@click.option("--delete-data", is_flag=True, help="Also delete what the plugin stored in its data folder.")
@claude_option
def command(name: str, delete_data: bool, claude: str | None) -> None:
    """Remove a plugin that plugproof installed."""
    Installer(claude).uninstall(name, keep_data=not delete_data)
    show(f"{name} is uninstalled. Its data is {'deleted' if delete_data else 'kept'}.")
