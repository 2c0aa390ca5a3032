"""The command group, and the one place that turns errors into messages and exit codes."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from plugproof import __version__
from plugproof.errors import PlugproofError

# Each command with an example, under the question that it answers. Its module is imported only when it runs.
SECTIONS = {
    "Where does it work?": {
        "check": "./my-plugin --surface all",
        "fire": """PreToolUse ./my-plugin --input '{"command": "git push --force"}'""",
        "test": "./my-plugin --scenario push.yaml",
        "pack": "./my-plugin --out dist/my-plugin.zip",
        "doctor": "--project .",
        "migrate": "./old-plugin --write",
        "lint-skill": "--strict skills/report",
        "explain": "hook-script-missing",
        "verify": "--claude ./claude hook-exit-codes",
        "docs": "diff last.json https://code.claude.com/docs/llms.txt",
    },
    "What can it touch?": {
        "footprint": "./my-plugin --against v1.0.0",
        "trace": "./my-plugin",
        "install": "gh:owner/repo@v1.0.0 --max-level 2",
        "update": "--all",
        "list": "",
        "enable": "my-plugin",
        "disable": "my-plugin",
        "uninstall": "my-plugin",
        "cache": "clear",
        "scan": "gh:acme/plugins --out catalogue",
        "marketplace": "add acme https://example.com/catalog.json --token-env ACME_TOKEN",
    },
    "What does our policy do to it?": {
        "policy": "explain --managed managed-settings.json --plugin ./my-plugin",
    },
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"plugproof.cli.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, examples in SECTIONS.items():
            formatter.write(f"\n{title}\n")
            for name, example in examples.items():
                command = self.get_command(ctx, name)
                formatter.write(f"  {name:<12}{command.get_short_help_str(80) if command else ''}\n")
                formatter.write(f"  {'':<12}  plugproof {name} {example}".rstrip() + "\n")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails again
            ctx.exit(2)
        except (PlugproofError, OSError) as error:
            from plugproof.report.safe import safe

            click.echo("plugproof: " + "\n".join(map(safe, str(error).split("\n"))), err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="plugproof")
def main() -> None:
    """Where a Claude plugin works, what it can touch, and what a policy does to it.

    Exit codes: 0 fine, 1 something was found, 2 the job could not be done.
    """
