import sys

import click

from plugproof.cli.common import format_option, show
from plugproof.cli.running import claude_option
from plugproof.install.installer import Installer
from plugproof.report.install import installed_document, list_text
from plugproof.report.safe import to_json


@click.command("list")
@claude_option
@format_option()
def command(claude: str | None, output_format: str) -> None:
    """List what plugproof installed, and whether its files changed since.

    Exit 1 when some did.
    """
    plugins = Installer(claude).listing()
    document = {"plugins": [installed_document(plugin) for plugin in plugins]}
    show(to_json(document) if output_format == "json" else list_text(plugins))
    sys.exit(int(any(plugin.changed for plugin in plugins)))
