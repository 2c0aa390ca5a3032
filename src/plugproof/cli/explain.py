import click

from plugproof.cli.common import format_option, show
from plugproof.report.explain import explain_document, explain_text
from plugproof.report.safe import to_json


@click.command("explain")
@click.argument("name", metavar="[RULE|FACT]", required=False)
@format_option()
def command(name: str | None, output_format: str) -> None:
    """Explain a rule or a fact, with its source and date.

    Without a name, list them all.
    """
    show(to_json(explain_document(name)) if output_format == "json" else explain_text(name))
