import click

from plugproof.cli.check import command as check


@click.command("lint-skill")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option("--strict", is_flag=True, help="Exit 1 on a warning or an unread file too.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_context
def command(context: click.Context, paths: tuple[str, ...], strict: bool, as_json: bool) -> None:
    """Check for local Cowork on every Desktop version.

    The same as: check --surface cowork-local --desktop 0
    """
    output_format = "json" if as_json else "text"
    context.invoke(
        check, paths=paths, surfaces=("cowork-local",), desktop="0", strict=strict, output_format=output_format
    )
