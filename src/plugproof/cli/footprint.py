import sys
from typing import Any

import click

from plugproof.cli.common import format_option, show
from plugproof.footprint.collect import footprints
from plugproof.footprint.earlier import earlier_footprints
from plugproof.footprint.model import Footprint, difference
from plugproof.report.footprint import change_text, footprint_document, footprint_text, reach, touch_document
from plugproof.report.safe import safe, to_json
from plugproof.source.local import open_source


@click.command("footprint")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--against", metavar="OLD", help="A folder, archive or git ref. Exit 1 when something was added since.")
@click.option("--max-level", type=click.IntRange(0, 3), help="Exit 1 above this reach, or when code was not followed.")
@click.option("--verbose", "-v", is_flag=True, help="List every effect in full.")
@format_option()
def command(
    paths: tuple[str, ...], against: str | None, max_level: int | None, verbose: bool, output_format: str
) -> None:
    """Say what a plugin can touch, without running it.

    Reach is its widest effect: 0 draws and remembers, 1 reads, 2 writes, runs programs or drives Claude, 3 reaches
    the network.
    """
    found: list[Footprint] = []
    for path in paths or (".",):
        with open_source(path) as opened:
            found += footprints(opened)
    document: dict[str, Any] = {"plugins": list(map(footprint_document, found))}
    blocks = [footprint_text(footprint, verbose) for footprint in found]
    if against:
        added, removed = difference(earlier_footprints(against, list(paths or ".")), found)
        document |= {"added": list(map(touch_document, added)), "removed": list(map(touch_document, removed))}
        blocks.append(f"Against {safe(against)}:\n{change_text(added, removed)}")
    show(to_json(document) if output_format == "json" else "\n\n".join(blocks))
    failing = [footprint for footprint in found if max_level is not None and not footprint.passes(max_level)]
    for footprint in failing:
        why = reach(footprint.level, True) if footprint.complete else "some of its code was not followed"
        click.echo(f"{safe(footprint.name)} does not pass --max-level {max_level}: {why}", err=True)
    sys.exit(int(bool(failing or document.get("added"))))
