"""`echo` and `printf`."""

import re
import shlex

from plugproof.analysis.process import SUCCESS
from plugproof.analysis.shell.call import Call
from plugproof.analysis.shell.cursor import unescaped
from plugproof.analysis.shell.expand import spaced
from plugproof.analysis.shell.machine import Shell
from plugproof.analysis.shell.variables import store
from plugproof.analysis.values import (
    EMPTY,
    Mask,
    Sequence,
    Text,
    Values,
    after,
    concat,
    concatenated,
    derived,
    elements,
    item_at,
    join,
    literal,
    only,
    texts,
    unknown,
    values_in,
)


def _with_escapes(text: Text) -> Text:
    return concat(*(unescaped(p) if isinstance(p, str) else Text((p,), text.origins) for p in text.parts))


def echo(shell: Shell, call: Call) -> Values:
    words, options = call.arguments, ""
    while words.items and re.fullmatch(r"-[neE]+", word := str(only(values_in(words.items[0])))):
        words, options = after(words, 1), options + word
    printed = [_with_escapes(text) if "e" in options else text for text in texts(spaced(words))]
    shell.print("1", concatenated([printed, [EMPTY if "n" in options else literal("\n")]]), call.at)
    return SUCCESS


def printf(shell: Shell, call: Call) -> Values:
    options, rest = call.without_options("v")
    printed = join(*[_formatted(text, after(rest, 1)) for text in texts(item_at(rest, 0, ()))]) or (EMPTY,)
    if "v" in options:
        store(shell, options["v"], printed, call.at)
    else:
        shell.print("1", printed, call.at)
    return SUCCESS


def _converted(text: Text, conversion: str) -> Text:
    if conversion == "%b":
        return _with_escapes(text)
    if conversion == "%q":
        mask = Mask()
        masked = mask.hide(text)
        return text if re.fullmatch(r"[\w./:=@,+-]+", masked) else mask.reveal(shlex.quote(masked))
    if conversion == "%s" or (conversion == "%d" and (text.known is None or text.known.isdigit())):
        return text
    return unknown(text.sources)


def _formatted(template: Text, arguments: Sequence) -> Values:
    mask = Mask()
    segments = re.split(r"(%[-+ #\d.*]*(?:\([^)]*\))?[a-zA-Z%])", mask.hide(template))
    pieces: list[list[Text]] = []
    used = 0
    while not pieces or (0 < used < len(arguments.items) and len(pieces) < 200):  # the format is used again
        for index, segment in enumerate(segments):
            if index % 2 == 0 or segment == "%%":
                pieces.append([mask.reveal(unescaped(segment[index % 2 :], "'\""))])
                continue
            argument, used = item_at(arguments, used, (EMPTY,)), used + 1
            pieces.append([_converted(text, segment) for text in texts(argument)])
    is_whole = arguments.is_exact and (not used or used >= len(arguments.items))
    return join(concatenated(pieces), () if is_whole else derived(elements((arguments,))))
