import sys

import click

from plugproof.cli.common import format_option, show
from plugproof.cli.running import claude_option
from plugproof.errors import PlugproofError
from plugproof.live.box import isolation_problem
from plugproof.live.program import claude_version, find_claude
from plugproof.live.verify import choose, exit_code, verify
from plugproof.report.safe import to_json
from plugproof.report.verify import verify_document, verify_text


@click.command("verify")
@click.argument("names", metavar="[FACT]...", nargs=-1)
@claude_option
@format_option()
def command(names: tuple[str, ...], claude: str | None, output_format: str) -> None:
    """Prove the measured facts again on a real Claude Code.

    It runs offline, in bubblewrap. Exit 1 when the program contradicts a fact, or else 2 when a probe could not run.
    """
    facts, program = choose(names), find_claude(claude)
    if problem := isolation_problem():
        raise PlugproofError(f"{problem}, and the probes run only inside it")
    version = claude_version(program)
    verdicts = verify(facts, program, version)
    show(to_json(verify_document(verdicts, version)) if output_format == "json" else verify_text(verdicts, version))
    sys.exit(exit_code(verdicts))
