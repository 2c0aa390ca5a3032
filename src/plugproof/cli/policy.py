import click

from plugproof.cli.policy_explain import command as explain
from plugproof.cli.policy_init import command as init


@click.group("policy")
def command() -> None:
    """Explain what a managed policy does, or write one."""


command.add_command(explain)
command.add_command(init)
