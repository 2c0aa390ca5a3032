import sys

import click

from plugproof.cli.common import show
from plugproof.cli.running import claude_option
from plugproof.cli.vetting import refuse
from plugproof.install.installer import Installer


@click.command("enable")
@click.argument("name")
@claude_option
def command(name: str, claude: str | None) -> None:
    """Turn a plugin on, if the policy admits it and its files are as vetted."""
    if reasons := Installer(claude).switch(name, on=True):
        refuse(name, reasons)
        sys.exit(1)
    show(f"{name} is enabled.")
