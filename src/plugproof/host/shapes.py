"""A small vocabulary for saying what a JSON value must look like, and where a value departs from that."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

Trail = tuple[str | int, ...]


class Fault(NamedTuple):
    """`problem` completes a sentence that starts with the field's name. `known` lists what would be accepted."""

    trail: Trail
    problem: str
    known: Sequence[str] = ()

    @property
    def field(self) -> str:
        """The trail as an author would write it: `plugins[2].source`."""
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.trail).lstrip(".")


Shape = Callable[[Any, Trail], Iterator[Fault]]

_KINDS: dict[type, str] = {
    str: "a string",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    list: "a list",
    dict: "an object",
    type(None): "null",
}


def anything(value: Any, trail: Trail) -> Iterator[Fault]:
    yield from ()


def either(shapes: Mapping[type, Shape]) -> Shape:
    """The value has one of these JSON types, and then the shape given for that type."""
    wanted = " or ".join(dict.fromkeys(_KINDS[kind] for kind in shapes))

    def check(value: Any, trail: Trail) -> Iterator[Fault]:
        if shape := shapes.get(type(value)):
            yield from shape(value, trail)
        else:
            yield Fault(trail, f"must be {wanted}, not {_KINDS[type(value)]}")

    return check


STRING = either({str: anything})
BOOLEAN = either({bool: anything})
NUMBER = either({int: anything, float: anything})
OBJECT = either({dict: anything})


def number(*, least: float = -math.inf, above: float = -math.inf, most: float = math.inf, whole: bool = False) -> Shape:
    def check(value: float, trail: Trail) -> Iterator[Fault]:
        if whole and value % 1:
            yield Fault(trail, "must be a whole number")
        elif value < least:
            yield Fault(trail, f"must be at least {least}")
        elif value <= above:
            yield Fault(trail, f"must be above {above}")
        elif value > most:
            yield Fault(trail, f"must be at most {most}")

    return either({int: check, float: check})


def or_null(shape: Shape) -> Shape:
    def check(value: Any, trail: Trail) -> Iterator[Fault]:
        if value is not None:
            yield from shape(value, trail)

    return check


def each(shape: Shape, keys: str) -> dict[str, Shape]:
    """The same shape for several fields, named with spaces between."""
    return dict.fromkeys(keys.split(), shape)


def text(*demands: tuple[str, str]) -> Shape:
    """A string that matches each pattern from its start. The first pattern that it misses names the problem."""

    def check(value: str, trail: Trail) -> Iterator[Fault]:
        for pattern, problem in demands:
            if not re.match(pattern, value, re.DOTALL):
                yield Fault(trail, problem)
                return

    return either({str: check})


def one_of(*words: str) -> Shape:
    def check(value: Any, trail: Trail) -> Iterator[Fault]:
        if value not in words:
            yield Fault(trail, f"must be one of {', '.join(words)}", words)

    return check


def array(item: Shape) -> Shape:
    def check(value: list[Any], trail: Trail) -> Iterator[Fault]:
        for index, element in enumerate(value):
            yield from item(element, (*trail, index))

    return either({list: check})


def table(item: Shape, key: Shape = anything) -> Shape:
    """An object whose keys the author chooses."""

    def check(value: dict[str, Any], trail: Trail) -> Iterator[Fault]:
        for name, element in value.items():
            yield from key(name, (*trail, name))
            yield from item(element, (*trail, name))

    return either({dict: check})


def record(fields: Mapping[str, Shape], required: Sequence[str] = (), closed: bool = False) -> Shape:
    """An object with known keys. Other keys are ignored, unless it is `closed`."""

    def check(value: dict[str, Any], trail: Trail) -> Iterator[Fault]:
        for name in required:
            if name not in value:
                yield Fault((*trail, name), "is missing")
        for name, element in value.items():
            if name in fields:
                yield from fields[name](element, (*trail, name))
            elif closed:
                yield Fault((*trail, name), "is not a known key", tuple(fields))

    return either({dict: check})


def refined(shape: Shape, further: Shape) -> Shape:
    """`further` is asked only about a value that already has `shape`."""

    def check(value: Any, trail: Trail) -> Iterator[Fault]:
        yield from list(shape(value, trail)) or further(value, trail)

    return check


def tagged(tag: str, shapes: Mapping[str, Shape], default: str = "") -> Shape:
    """An object whose shape depends on the word under the key `tag`."""

    def check(value: dict[str, Any], trail: Trail) -> Iterator[Fault]:
        word = value.get(tag, default)
        yield from list(one_of(*shapes)(word, (*trail, tag))) or shapes[word](value, trail)

    return either({dict: check})


def holding(shape: Shape, test: Callable[[Any], object], problem: str) -> Shape:
    """A value that has `shape` and passes `test`."""

    def check(value: Any, trail: Trail) -> Iterator[Fault]:
        if not test(value):
            yield Fault(trail, problem)

    return refined(shape, check)


def filled(shape: Shape) -> Shape:
    return holding(shape, len, "must not be empty")


def is_url(text: str) -> bool:
    """Whether JavaScript's URL class takes it. That asks for a scheme, and for a host only after a web scheme."""
    scheme, colon, rest = text.strip().partition(":")
    if not colon or not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*", scheme):
        return False
    is_web = scheme.lower() in ("http", "https", "ws", "wss", "ftp")
    if not is_web and not rest.startswith("//"):
        return True
    authority = re.split(r"[/\\?#]", rest.lstrip("/\\") if is_web else rest[2:])[0]
    place = re.fullmatch(r"(\[[0-9A-Fa-f:.]+\]|[^\s:<>\[\]^|]*)(?::0*([0-9]{0,5}))?", authority.rpartition("@")[2])
    return place is not None and (not is_web or _is_host(place[1].removesuffix("."))) and int(place[2] or 0) <= 65535


def _is_host(name: str) -> bool:
    """One that ends in a number must be an IPv4 address, in any of its old spellings."""
    if not re.fullmatch(r"[0-9]+", name.rpartition(".")[2]):
        return bool(name)
    import socket

    try:
        return bool(socket.inet_aton(name))
    except (OSError, ValueError):
        return False


STRINGS = array(STRING)
FILLED = filled(STRING)
POSITIVE = number(above=0, whole=True)
URL = holding(STRING, is_url, "must be a full URL")


def url(scheme: str, problem: str) -> Shape:
    """A URL whose scheme matches a pattern."""
    return refined(URL, text((rf"(?i)\s*{scheme}://", problem)))
