"""What the commands that run a plugin share."""

import signal
import sys

import click

claude_option = click.option(
    "--claude", metavar="PATH", help='The Claude Code program. The default is claude on PATH, then the extra "live".'
)
isolation_option = click.option(
    "--no-isolation",
    is_flag=True,
    help="Run without bubblewrap: the plugin's code can then use this machine and the network.",
)


def once(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> str | None:
    """The callback of an option with `multiple`. Left to itself, click keeps the last value and drops the others."""
    if len(values) > 1:
        raise click.BadParameter("it can be given only once")
    return values[0] if values else None


def clean_up_on_signals() -> None:
    """Leave through the normal exit, so that scratch folders and processes go."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
