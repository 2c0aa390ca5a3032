import sys

import click

from plugproof.cli.common import format_option, show
from plugproof.docwatch.capture import save
from plugproof.docwatch.compare import compare
from plugproof.docwatch.sources import read
from plugproof.report.docs import capture_document, capture_text, diff_document, diff_text
from plugproof.report.safe import to_json


@click.group("docs")
def command() -> None:
    """See what changed in a documentation set, and which facts cite it."""


@command.command()
@click.argument("source")
@click.option("--out", required=True, type=click.Path(dir_okay=False), help="The file to write.")
@click.option("--previous", metavar="CAPTURE", help="Keep this capture's text of the pages that cannot be read now.")
@format_option()
def capture(source: str, out: str, previous: str | None, output_format: str) -> None:
    """Store one read of a documentation set.

    SOURCE is an llms.txt index (URL or file), a folder, PATH@REF, gh:owner/repo/folder@REF or a git URL.
    """
    captured = read(source).after(read(previous)) if previous else read(source)
    save(captured, out)
    show(to_json(capture_document(captured)) if output_format == "json" else capture_text(captured))


@command.command()
@click.argument("old")
@click.argument("new")
@format_option("html")
def diff(old: str, new: str, output_format: str) -> None:
    """Report the pages that changed between two reads.

    OLD and NEW are each a capture, or any source that `docs capture` takes. Exit 1 when pages changed.
    """
    comparison = compare(read(old), read(new))
    if output_format == "html":
        from plugproof.report.docs_html import diff_html

        show(diff_html(comparison))
    else:
        show(to_json(diff_document(comparison)) if output_format == "json" else diff_text(comparison))
    sys.exit(int(bool(comparison.changed)))
