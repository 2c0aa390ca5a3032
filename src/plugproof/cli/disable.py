import click

from plugproof.cli.common import show
from plugproof.cli.running import claude_option
from plugproof.install.installer import Installer


@click.command("disable")
@click.argument("name")
@claude_option
def command(name: str, claude: str | None) -> None:
    """Turn a plugin off, and keep its files and data."""
    Installer(claude).switch(name, on=False)
    show(f"{name} is disabled.")
