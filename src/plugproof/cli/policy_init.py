import sys
from pathlib import Path
from typing import Any

import click

from plugproof.checker.config import Config
from plugproof.checker.result import Result
from plugproof.checker.run import check_paths
from plugproof.cli.common import format_option, show
from plugproof.host.settings import POLICY_FOLDERS
from plugproof.model.policy import MAIN_FILE
from plugproof.policy.aims import Aims, plan
from plugproof.policy.deploy import write_new
from plugproof.policy.gate import HIGHEST_REACH
from plugproof.report.policy_init import plan_document, plan_text
from plugproof.report.safe import to_json


@click.command("init")
@click.option("--out", required=True, metavar="DIR", help="The folder to write into. Nothing in it is replaced.")
@click.option(
    "--hook", metavar="COMMAND", help="Run this hook for every user. A local script is copied, with its needs."
)
@click.option(
    "--with", "hook_files", multiple=True, metavar="PATH", help="Copy this file or folder along with the hook."
)
@click.option("--event", metavar="EVENT", help="The hook's event. Default: PreToolUse.")
@click.option("--matcher", metavar="MATCHER", help="The hook's matcher. Default: everything.")
@click.option("--require-plugin", "plugins", multiple=True, metavar="NAME@MARKETPLACE", help="Force this plugin on.")
@click.option("--marketplace", metavar="SOURCE", help="Its marketplace: OWNER/REPO[#REF], a URL or an absolute folder.")
@click.option("--no-user-hooks", is_flag=True, help="Turn off users' own hooks and mods.")
@click.option(
    "--max-mod-level",
    type=click.IntRange(0, HIGHEST_REACH),
    metavar="N",
    help="Admit only mods up to this reach: 0 draws, 1 reads, 2 writes or runs, 3 uses the network.",
)
@click.option("--deny-call", "denied_calls", multiple=True, metavar="MEMBER", help="Refuse mods that make this call.")
@click.option("--from", "existing", metavar="EXISTING", help="Add to these managed settings, or their folder.")
@click.option(
    "--os",
    "system",
    type=click.Choice(list(POLICY_FOLDERS)),
    default={"darwin": "macos", "win32": "windows"}.get(sys.platform, "linux"),
    help="The system that paths in the policy are for. Default: this one.",
)
@format_option()
def command(out: str, existing: str | None, output_format: str, **options: Any) -> None:
    """Write a managed policy for one or more aims.

    Exit 1 when the hook, as it was written, has an error.
    """
    aims = Aims(**{name: value for name, value in options.items() if value is not None})
    if aims.hook is None and (options["event"] or options["matcher"] or aims.hook_files):
        raise click.UsageError("--event, --matcher and --with go with --hook")
    if aims.marketplace is not None and not aims.plugins:
        raise click.UsageError("--marketplace goes with --require-plugin")
    if aims.hook is None and not (aims.plugins or aims.no_user_hooks or aims.wants_gate):
        raise click.UsageError("give an aim: --hook, --require-plugin, --no-user-hooks, --max-mod-level or --deny-call")
    planned = plan(aims, existing)
    write_new(Path(out), planned.files)
    checked = _check_hooks(out, aims.system)
    show(to_json(plan_document(planned, out, checked)) if output_format == "json" else plan_text(planned, out, checked))
    sys.exit(int(checked.failed() or bool(planned.problems)))


def _check_hooks(out: str, system: str) -> Result:
    """The rules on a policy as a whole are left out, since its drop-ins and older scripts are not in this folder."""
    config = Config().override(surfaces=("cli-windows", "cowork-local") if system == "windows" else ())
    result = check_paths([str(Path(out, MAIN_FILE))], config)
    findings = [
        f for f in result.findings if f.severity != "note" and not f.rule.startswith(("policy-", "permission-"))
    ]
    # In a plugin a missing helper is a warning. Here the hook blocks when it fails, so it would block every call.
    findings = [f._replace(severity="error") if f.rule == "hook-helper-missing" else f for f in findings]
    return result._replace(findings=findings)
