"""Shell text as the commands that it would run."""

from plugproof.analysis.shell.reader import parse_shell
from plugproof.analysis.shell.script import Command, Redirect, Script, Use, Word, literal_word

__all__ = ["Command", "Redirect", "Script", "Use", "Word", "literal_word", "parse_shell"]
