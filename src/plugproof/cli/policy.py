import click

from plugproof.cli.policy_explain import command as explain


@click.group("policy")
def command() -> None:
    """Explain what a managed policy does, or write one."""


command.add_command(explain)
