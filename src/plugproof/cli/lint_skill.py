import click

from plugproof.cli.check import command as check
from plugproof.cli.common import allow_unread_option


@click.command("lint-skill")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too, any unread file, and code not followed.")
@allow_unread_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_context
def command(context: click.Context, /, paths: tuple[str, ...], as_json: bool, **options: bool) -> None:
    """Check for local Cowork on every Desktop version.

    The same as: check --surface cowork-local --desktop 0
    """
    output_format = "json" if as_json else "text"
    context.invoke(check, paths=paths, surfaces=("cowork-local",), desktop="0", output_format=output_format, **options)
