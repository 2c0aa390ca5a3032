"""The options at the start of a command line whose words may each have several values."""

from collections.abc import Iterator

from plugproof.analysis.values import Item, Many, Mask, Text, Values, gather, has_hole, join, texts

Options = dict[str, Values]
Items = tuple[Item, ...]
_MOST_READINGS = 64


class TooManyReadings(Exception):
    pass


def leading_options(items: Items, valued: set[str], last: set[str]) -> list[tuple[Options, Items]]:
    """Each way to read it: the options by name, and the rest. Nothing after an option of `last` is an option."""
    found: list[tuple[Options, Items]] = []
    waiting: list[tuple[Options, Items]] = [({}, items)]
    for _ in range(_MOST_READINGS + len(items)):
        if not waiting:
            return found
        options, rest = waiting.pop()
        if not rest or options.keys() & last or "-" in options:
            found.append((options, rest))
        else:
            for more, after in _next(rest, valued):
                if more is None:
                    found.append((options, after))
                else:
                    waiting.append(({**options, **{n: join(options.get(n, ()), v) for n, v in more.items()}}, after))
    raise TooManyReadings


def _next(items: Items, valued: set[str]) -> Iterator[tuple[Options | None, Items]]:
    first, rest = items[0], items[1:]
    words = texts(first.values if isinstance(first, Many) else first)
    operands = gather([word for word in words if not _is_option(word)])
    if operands:
        yield None, (operands, *items) if isinstance(first, Many) else (operands, *rest)
    if isinstance(first, Many):
        yield {}, rest
    for word in filter(_is_option, words):
        options, needs = _read(word, valued)
        if needs and isinstance(first, Many):
            yield {**options, needs: first.values}, rest
        elif needs and rest:
            value = rest[0]
            yield {**options, needs: value.values if isinstance(value, Many) else value}, rest[1:]
        else:
            yield options, rest


def _is_option(word: Text) -> bool:
    return word.head.startswith("-") and word.known != "-"


def _read(word: Text, valued: set[str]) -> tuple[Options, str]:
    """The options in one word, and the name of one that takes the next word."""
    mask = Mask()
    masked = mask.hide(word)
    if masked == "--":
        return {"-": ()}, ""
    name, has_value, value = masked.lstrip("-").partition("=")
    if masked.startswith("--") or (len(name) > 2 and name[0].isupper() and name[1:3].islower() and len(name) > 3):
        if has_value:
            return {name: (mask.reveal(value),)}, ""
        return ({}, name) if name in valued else ({name: ()}, "")
    options: Options = {}
    for index, letter in enumerate(masked[1:], 2):
        if letter in valued:
            attached = masked[index:]
            if attached and not (letter == "p" and attached == "e" and "e" in valued):
                return {**options, letter: (mask.reveal(attached),)}, ""
            return options, letter
        if not has_hole(letter):
            options[letter] = ()
    return options, ""
