"""A small vocabulary for saying what a JSON value must look like, and where a value departs from that."""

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
