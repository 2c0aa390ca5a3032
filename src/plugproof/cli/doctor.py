import sys
from pathlib import Path

import click

from plugproof.cli.common import format_option, show
from plugproof.doctor.examine import examine
from plugproof.policy.machine import SYSTEMS, Machine
from plugproof.report.doctor import doctor_document, doctor_text
from plugproof.report.safe import to_json

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command("doctor")
@click.option("--home", type=_FOLDER, help="Another home folder than yours.")
@click.option("--root", type=_FOLDER, help="The folder that stands for / or C:\\, for policy and programs.")
@click.option("--system", type=click.Choice(SYSTEMS), help="Whose locations to use. Default: this one's.")
@click.option("--project", type=_FOLDER, help="A project whose settings count. Default, without --home: this folder.")
@format_option()
def command(home: Path | None, root: Path | None, system: str | None, project: Path | None, output_format: str) -> None:
    """Say why something installed on this machine does not work.

    It changes nothing and runs nothing. Exit 1 on an error, a warning, or something that it could not read.
    """
    diagnosis = examine(Machine(home, root, system), project or (None if home else Path.cwd()))
    show(to_json(doctor_document(diagnosis)) if output_format == "json" else doctor_text(diagnosis))
    sys.exit(int(not diagnosis.passes))
