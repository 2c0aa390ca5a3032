"""What reading a shell script yields."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING, NamedTuple

from plugproof.analysis.syntax import At, Branch, Source, Stream
from plugproof.source.text import Snippet, Span

if TYPE_CHECKING:
    from tree_sitter import Node


class Use(NamedTuple):
    """One `$NAME` or `${NAME...}`. `operator` is such as `:-`. `assigned`: the script has set it by then."""

    name: str
    braced: bool
    operator: str
    quoted: bool
    assigned: bool
    at: At


class Word(NamedTuple):
    """`values` are the strings that it may expand to, the likeliest first. `uses` are the variables written in it."""

    values: tuple[str, ...]
    at: At
    uses: tuple[Use, ...] = ()

    @property
    def value(self) -> str:
        return self.values[0]

    @property
    def text(self) -> str:
        """As typed."""
        return self.at.text

    @property
    def span(self) -> Span:
        return self.at.span

    @property
    def snippet(self) -> Snippet:
        """The value as code for another parser. Its lines are exact; columns drift where something was expanded."""
        source, text, value = self.at.source, self.text, self.value
        start = source.offset(self.at.start) + (text != value and text.startswith(("'", '"')))
        lines = [0, *(index + 1 for index, character in enumerate(text) if character == "\n")]

        def locate(offset: int) -> int:
            line = min(value.count("\n", 0, offset), len(lines) - 1)
            column = offset - value.rfind("\n", 0, offset) - 1
            inside = min(lines[line] + column, lines[line + 1] - 1 if line + 1 < len(lines) else len(text))
            return source.snippet.locate(
                min(start + inside - (line > 0 and text[0] in "'\""), len(source.snippet.text))
            )

        return Snippet(value, source.snippet.file, locate)


def literal_word(snippet: Snippet) -> Word:
    """An argument that no shell reads, as in exec form or a server's `args`."""
    source = Source(snippet)
    return Word((snippet.text,), At(source, 0, len(source.data)))


class Redirect(NamedTuple):
    """`operator` is without its descriptor: `>`, `>>`, `<`, `>&`, `&>`, and `<<` for any here-text."""

    descriptor: str
    operator: str
    target: Word

    @property
    def writes_file(self) -> bool:
        return ">" in self.operator and self.operator != ">&" and not self.target.value.startswith("/dev/")


class Command(NamedTuple):
    """A simple command. Tests in brackets are commands named `[` or `[[`; a bare redirection has no words."""

    words: tuple[Word, ...]
    at: At
    redirects: tuple[Redirect, ...] = ()
    stdout: Stream = "stdout"
    branches: tuple[Branch, ...] = ()
    piped_from: Command | None = None
    has_fallback: bool = False  # its failure is handled: `x || y`, or it is a condition
    in_subshell: bool = False
    directory: str = ""  # where an earlier `cd` went
    environment: tuple[str, ...] = ()  # names set for it alone, as in `A=1 x`
    output_file: str = ""  # where stdout goes, when that is "file"

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0].value) if self.words else ""

    @property
    def arguments(self) -> list[str]:
        return [word.value for word in self.words[1:]]

    @property
    def stdin(self) -> Word | None:
        return next((redirect.target for redirect in self.redirects if redirect.operator == "<<"), None)


class Assignment(NamedTuple):
    name: str
    word: Word
    exported: bool


class Script(NamedTuple):
    """All in the order of a run. Functions are followed where they are called, so one that nobody calls is absent."""

    commands: list[Command]
    uses: list[Use]
    assignments: list[Assignment]
    cases: list[tuple[Word, list[Word]]]  # each `case` statement's subject and patterns
    sources: list[tuple[Source, Node]]  # the text itself and each file that it sources, with their syntax trees
    gaps: list[tuple[At, str]]  # what was not read, and why
