import json
import sys
from typing import Any

import click

from plugproof.cli.common import format_option, show
from plugproof.cli.running import clean_up_on_signals, isolation_option
from plugproof.host.outcomes import STRONGEST_FIRST
from plugproof.live.fire import Shot, fire
from plugproof.model.choose import one_subject
from plugproof.report.live import fire_document, fire_text
from plugproof.report.safe import to_json
from plugproof.source.anywhere import open_source


def _json_object(context: click.Context, parameter: click.Parameter, text: str | None) -> dict[str, Any] | None:
    try:
        value = None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON: {error}") from None
    if text is not None and not isinstance(value, dict):
        raise click.BadParameter("it must be a JSON object")
    return value


@click.command("fire")
@click.argument("event")
@click.argument("path", default=".", type=click.Path())
@click.option("--tool", default="Bash", metavar="NAME", help="The tool of a tool event. The default is Bash.")
@click.option("--input", "tool_input", metavar="JSON", callback=_json_object, help="The tool's input.")
@click.option("--prompt", default="Say hello", help="The text of a prompt event.")
@click.option("--payload", metavar="JSON", callback=_json_object, help="Fields to set in the payload, such as source.")
@click.option("--skill", "skills", multiple=True, metavar="NAME", help="Count this skill's own hooks as registered.")
@click.option("--surface", type=click.Choice(["cli", "desktop-code", "cowork-local", "cowork-cloud"]), default="cli")
@click.option("--expect", type=click.Choice(STRONGEST_FIRST), help="Exit 1 unless this is the decision.")
@isolation_option
@format_option()
def command(
    event: str,
    path: str,
    tool: str,
    tool_input: dict[str, Any] | None,
    prompt: str,
    payload: dict[str, Any] | None,
    skills: tuple[str, ...],
    surface: str,
    expect: str | None,
    no_isolation: bool,
    output_format: str,
) -> None:
    """Fire one event at a plugin's hooks, without Claude Code.

    The hooks really run, in a sandbox with a scratch home and no network.
    """
    clean_up_on_signals()
    with open_source(path) as opened:
        fired = fire(
            one_subject(opened), Shot(event, tool, tool_input, prompt, surface, payload, skills), not no_isolation
        )
    show(to_json(fire_document(fired)) if output_format == "json" else fire_text(fired))
    if expect not in (None, fired.decision):
        click.echo(f"expected {expect}, but the decision is {fired.decision}", err=True)
        sys.exit(1)
