import shutil

import click

from plugproof.cli.common import show
from plugproof.cli.running import claude_option
from plugproof.install.installer import Installer
from plugproof.report.safe import safe
from plugproof.source.remote.cache import cache_folder


@click.group("cache")
def command() -> None:
    """Manage what plugproof has fetched."""


@command.command()
@claude_option
def clear(claude: str | None) -> None:
    """Delete fetched sources and replaced versions. Installed plugins stay."""
    if (folder := cache_folder()).exists():
        shutil.rmtree(folder)
    Installer(claude).drop_old_versions()
    show(safe(f"Cleared {folder}."))
