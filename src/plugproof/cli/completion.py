from collections.abc import Callable, Iterable

import click
from click.shell_completion import BashComplete, CompletionItem, FishComplete, ZshComplete

from plugproof.host.fact import fact, fact_ids
from plugproof.host.surfaces import SURFACES
from plugproof.rules.registry import all_rules

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}
# For values that a command checks itself, to give a better message than a list of choices.
_WORDS: dict[tuple[str | None, str | None], Callable[[], Iterable[str]]] = {
    ("check", "surfaces"): lambda: ["all", *SURFACES],
    ("pack", "surfaces"): lambda: ["all", *SURFACES],
    ("explain", "name"): lambda: sorted({*all_rules(), *fact_ids()}),
    ("verify", "names"): lambda: [name for name in fact_ids() if fact(name).evidence == "measured"],
}


class _Word(click.types.StringParamType):
    def __init__(self, words: Callable[[], Iterable[str]]) -> None:
        self.words = words

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        return [CompletionItem(word) for word in self.words() if word.startswith(incomplete)]


def offer_words(completed: click.Command) -> None:
    for parameter in completed.params:
        if words := _WORDS.get((completed.name, parameter.name)):
            parameter.type = _Word(words)


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the completion script for bash, zsh or fish.

    \b
    In ~/.bashrc:                  eval "$(plugproof completion bash)"
    In ~/.zshrc, after compinit:   eval "$(plugproof completion zsh)"
    In ~/.config/fish/config.fish: plugproof completion fish | source
    """
    click.echo(_SHELLS[shell](context.find_root().command, {}, "plugproof", "_PLUGPROOF_COMPLETE").source())
