import click

from plugproof.cli.common import format_option, show
from plugproof.migrate.run import plan_migration
from plugproof.report.migrate import migration_document, migration_text
from plugproof.report.safe import to_json
from plugproof.source.local import open_path


@click.command("migrate")
@click.argument("path", type=click.Path())
@click.option("--write", is_flag=True, help="Make the changes. Without it, they are only shown.")
@format_option()
def command(path: str, write: bool, output_format: str) -> None:
    """Turn files that Claude Code never read into the real format.

    PATH is a plugin, project, skill or catalog. Scripts written for $TOOL_ARGS and "exit 1 blocks" stay as they are,
    and run through a small adapter that needs python3.
    """
    with open_path(path) as opened:
        plan = plan_migration(opened)
        report = to_json(migration_document(plan, write)) if output_format == "json" else migration_text(plan, write)
        if write:
            plan.write()
    show(report)
