import sys
from typing import Any

import click

from plugproof.checker.config import Config, find_config, read_config
from plugproof.checker.parallel import cores
from plugproof.checker.run import check_paths
from plugproof.cli.common import format_option, show
from plugproof.host.surfaces import DEPLOYMENTS, SURFACES
from plugproof.report.check_json import check_document
from plugproof.report.check_text import check_text
from plugproof.report.safe import to_json


@click.command("check")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--surface", "surfaces", multiple=True, metavar="S", help=f"Judge on S: all, {', '.join(SURFACES)}.")
@click.option("--deployment", type=click.Choice(DEPLOYMENTS), help="third-party: Desktop on another model provider.")
@click.option("--claude-code", metavar="VERSION", default="", help="The oldest Claude Code to support.")
@click.option("--desktop", metavar="VERSION", default="", help="The oldest Claude Desktop to support.")
@click.option("--config", "config_file", type=click.Path(), help="Use this file instead of the nearest plugproof.toml.")
@click.option("--strict", is_flag=True, help="Exit 1 on a warning or an unread file too.")
@click.option("--notes", is_flag=True, help="Show notes instead of counting them.")
@click.option("--verbose", "-v", is_flag=True, help="Show notes, every repeat and every subject.")
@click.option("--fix", is_flag=True, help="Apply the fixes that have one right answer, then report what remains.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and write nothing. Exit 1 if there is any.")
@click.option("--unsafe-fixes", is_flag=True, help="Include the fixes that start code which never ran before.")
@format_option()
def command(
    paths: tuple[str, ...],
    surfaces: tuple[str, ...],
    deployment: str | None,
    claude_code: str,
    desktop: str,
    config_file: str | None,
    strict: bool,
    notes: bool,
    verbose: bool,
    fix: bool,
    diff: bool,
    unsafe_fixes: bool,
    output_format: str,
) -> None:
    """Say on which surfaces a plugin works, and why not.

    PATH is a plugin, marketplace, skill, project, policy, archive, or a tree that holds several. The default targets
    are cli, cowork-local and cowork-cloud. None of the plugin's code is run.
    """
    if unsafe_fixes and not (fix or diff):
        raise click.UsageError("--unsafe-fixes needs --fix or --diff")
    paths = paths or (".",)
    config = (read_config(config_file) if config_file else find_config(paths[0])).override(
        surfaces=surfaces, deployment=deployment or "", claude_code=claude_code, desktop=desktop
    )
    as_json = output_format == "json"
    repair = _repair(paths, config, unsafe=unsafe_fixes, write=not diff, as_json=as_json) if fix or diff else {}
    if as_json or not diff:
        result = check_paths(paths, config, cores())
        show(to_json(check_document(result) | repair) if as_json else check_text(result, notes=notes, verbose=verbose))
    sys.exit(int(bool(repair["changed"]) if diff else result.failed(strict)))


def _repair(paths: tuple[str, ...], config: Config, *, unsafe: bool, write: bool, as_json: bool) -> dict[str, Any]:
    """Fix or preview, say so unless JSON is wanted, and return the keys that it adds to the JSON."""
    from plugproof.checker.fix import fix_paths
    from plugproof.report.check_fix import fixed_lines, repair_document, repair_summary, safe_diff

    repair = fix_paths(paths, config, unsafe=unsafe, write=write, processes=cores())
    if write and not as_json:
        show("\n".join([*fixed_lines(repair), repair_summary(repair, write), ""]))
    elif not as_json:
        if repair.diff:
            show(safe_diff(repair.diff))
        click.echo(repair_summary(repair, write), err=True)
    return repair_document(repair, write)
