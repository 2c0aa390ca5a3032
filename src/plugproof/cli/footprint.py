import sys
from typing import Any

import click

from plugproof.cli.common import allow_unread_option, format_option, show
from plugproof.footprint.earlier import earlier_surveys
from plugproof.footprint.model import Touch, difference
from plugproof.footprint.survey import Survey, newly_unread, survey
from plugproof.report.footprint import (
    change_text,
    footprint_document,
    footprint_text,
    reach,
    uncovered_text,
)
from plugproof.report.safe import safe, to_json
from plugproof.source.anywhere import open_source


@click.command("footprint")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--against", metavar="OLD", help="A folder, archive or git ref. Exit 1 when something was added since.")
@click.option("--max-level", type=click.IntRange(0, 3), help="Exit 1 above this reach, or when code was not followed.")
@allow_unread_option
@click.option("--verbose", "-v", is_flag=True, help="List every effect in full.")
@format_option()
def command(
    paths: tuple[str, ...],
    against: str | None,
    max_level: int | None,
    allow_unread: bool,
    verbose: bool,
    output_format: str,
) -> None:
    """Say what a plugin can touch, without running it.

    Reach is its widest effect: 0 draws and remembers, 1 reads, 2 writes, runs programs or drives Claude, 3 uses
    the network.
    """
    surveys: list[Survey] = []
    for path in paths or (".",):
        with open_source(path) as opened:
            surveys.append(survey(opened))
    found = [footprint for one in surveys for footprint in one.footprints]
    unread = [item for one in surveys for item in one.unread]
    left_out = [project for one in surveys for project in one.left_out]
    document: dict[str, Any] = {
        "plugins": list(map(footprint_document, found)),
        "unread": [item._asdict() for item in unread],
        "left_out": left_out,
    }
    blocks = [footprint_text(footprint, verbose) for footprint in found]
    if unread or left_out:
        blocks.append(uncovered_text(unread, left_out, verbose))
    if against:
        earlier = earlier_surveys(against, list(paths or "."))
        added, removed = difference([footprint for one in earlier for footprint in one.footprints], found)
        added += [] if allow_unread else newly_unread(earlier, surveys)
        document |= {"added": list(map(Touch.document, added)), "removed": list(map(Touch.document, removed))}
        blocks.append(f"Against {safe(against)}:\n{change_text(added, removed)}")
    show(to_json(document) if output_format == "json" else "\n\n".join(blocks))
    failing = [footprint for footprint in found if max_level is not None and not footprint.passes(max_level)]
    for footprint in failing:
        why = reach(footprint.level, True) if footprint.complete else footprint.shortfall
        click.echo(f"{safe(footprint.name)} does not pass --max-level {max_level}: {why}", err=True)
    fails_unread = max_level is not None and bool(unread) and not allow_unread
    if fails_unread:
        click.echo("What was not read does not pass --max-level. To accept it, pass --allow-unread.", err=True)
    sys.exit(int(bool(failing or fails_unread or document.get("added"))))
