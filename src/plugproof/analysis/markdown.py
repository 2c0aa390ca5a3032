"""The shell text and the links in a Markdown file. Ask only after a cheap test on its text: most files need neither."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from plugproof.source.text import File, Snippet, Span

SHELL_LANGUAGES = frozenset({"bash", "sh", "shell", "zsh", "console", "shell-session"})


class Code(NamedTuple):
    """`language` is the first word after a fence's opening mark."""

    form: Literal["fence", "span"]
    language: str
    snippet: Snippet


class ShellText(NamedTuple):
    """The host runs `inline` text itself when it expands the file. The other forms ask the model to."""

    form: Literal["fence", "inline", "directive"]
    snippet: Snippet


class Link(NamedTuple):
    target: str
    span: Span


class Markdown(NamedTuple):
    code: list[Code]
    links: list[Link]


@lru_cache(maxsize=64)
def parse_markdown(file: File, start: int = 0) -> Markdown:
    """Read the file from offset `start`, which is past its frontmatter."""
    import pyromark

    text = file.text[start:]
    data = text.encode()
    last = [0, start]  # offsets only grow, so each byte is decoded once

    def offset(byte: int) -> int:
        last[:] = byte, last[1] + len(data[last[0] : byte].decode())
        return last[1]

    found = Markdown([], [])
    event: Any
    for event, where in pyromark.events_with_range(text):
        match event:
            case {"Code": _}:
                begin, end = offset(where["start"]), offset(where["end"])
                ticks = end - begin - len(file.text[begin:end].lstrip("`"))
                found.code.append(Code("span", "", file.snippet(begin + ticks, end - ticks)))
            case {"Start": {"CodeBlock": {"Fenced": info}}}:
                begin, end = offset(where["start"]), offset(where["end"])
                first = file.text.find("\n", begin, end) + 1 or end
                closing = re.compile(r"(?m)^[ \t>]*(?:`{3,}|~{3,})[ \t]*\Z").search(file.text, first, end)
                language = next(iter(info.lower().split()), "")
                found.code.append(Code("fence", language, file.snippet(first, closing.start() if closing else end)))
            case {"Start": {"Link": {"dest_url": target}}}:
                begin = offset(where["start"])
                found.links.append(
                    Link(target, file.span(begin, begin + len(data[where["start"] : where["end"]].decode())))
                )
    return found


def shell_texts(file: File, start: int = 0) -> Iterator[ShellText]:
    for code in parse_markdown(file, start).code:
        begin = code.snippet.locate(0)
        if code.language == "!" or (
            code.form == "span" and re.search(r"(?:^|\s)!`$", file.text[max(0, begin - 3) : begin])
        ):
            yield ShellText("inline", code.snippet)
        elif code.language in SHELL_LANGUAGES:
            yield ShellText("fence", code.snippet)
    for match in re.compile(r"\bBash\((?:command[=:] ?)?(['\"`]?)(.+?)\1\)(?![\w\"'/])").finditer(file.text, start):
        yield ShellText("directive", file.snippet(*match.span(2)))
