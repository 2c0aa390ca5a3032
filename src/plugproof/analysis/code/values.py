"""What a script's expressions stand for, as far as that is known without a run.

Strings (partly known, paths included), integers, booleans and None stand for themselves. UNKNOWN is anything.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import TYPE_CHECKING, Any, NamedTuple

from plugproof.analysis.syntax import STDIN, UNKNOWN, At, Branch, Source, is_known, payload_field

if TYPE_CHECKING:
    from tree_sitter import Node

Value = Any
Branches = tuple[Branch, ...]
MISSING: Value = object()
_MOST_OPTIONS = 24
_LONGEST_TEXT = 20_000


class Option(NamedTuple):
    """A value, with the conditions under which it arose. `at` is the `return` that gave it."""

    value: Value
    branches: Branches = ()
    at: At | None = None


class Either(NamedTuple):
    options: tuple[Option, ...]


class Field(NamedTuple):
    """The parsed payload, or a part of it."""

    keys: tuple[str, ...]


class Lib(NamedTuple):
    """Something from a library, by its dotted name. `held` is what it was made from, such as an open file's path."""

    name: str
    held: Value = UNKNOWN


class Json(NamedTuple):
    """An object, serialised."""

    data: dict[str, Any]


@dataclass(eq=False)
class Seq:
    """A list, tuple or set. When it is open, it may have further items."""

    items: list[Value]
    open: bool = False


@dataclass(eq=False)
class Obj:
    """A dictionary, object, class, module or scope. Names that it lacks are looked up in `parents`."""

    kind: str = "data"
    parents: tuple[Obj, ...] = ()
    open: bool = False
    slots: dict[str, list[Option]] = field(default_factory=dict)

    def put(self, name: str, value: Value, branches: Branches = ()) -> None:
        held = self.slots.get(name)
        if held and branches and held[0].branches[: len(branches)] != branches:
            held.append(Option(value, branches))
        else:
            self.slots[name] = [Option(value, branches)]

    def get(self, name: str, branches: Branches = ()) -> Value:
        """Every value that may be held in code that runs under `branches`."""
        held = self.slots.get(name)
        if held is None:
            owner = self.owner(name)
            return owner.get(name, branches) if owner else MISSING
        if len(held) == 1:
            return held[0].value
        possible = []
        for option in reversed(held):
            if not exclusive(option.branches, branches):
                possible.append(option)
                if branches[: len(option.branches)] == option.branches:
                    break
        return merged(reversed(possible))

    def owner(self, name: str) -> Obj | None:
        if name in self.slots:
            return self
        for parent in self.parents:
            if found := parent.owner(name):
                return found
        return None

    def values(self) -> list[Value]:
        return [self.get(name) for name in self.slots]


@dataclass(eq=False)
class Module:
    source: Source
    path: str
    scope: Obj
    is_main: bool
    reassigned: frozenset[str]


class Function(NamedTuple):
    node: Node
    scope: Obj
    module: Module
    receiver: Value = MISSING
    decorator: str = ""


def exclusive(one: Branches, other: Branches) -> bool:
    """Whether they take different arms of one condition."""
    for a, b in zip(one, other, strict=False):
        if a != b:
            return a.condition == b.condition
    return False


def options(value: Value) -> tuple[Option, ...]:
    return value.options if type(value) is Either else (Option(value),)


def choices(value: Value) -> list[Value]:
    return [option.value for option in value.options] if type(value) is Either else [value]


def merged(given: Iterable[Option]) -> Value:
    """One of several values. Past a limit, plain ones give way to UNKNOWN; what could be called is kept."""
    kept: list[Option] = []
    for outer in given:
        for value, branches, at in options(outer.value):
            option = Option(value, branches or outer.branches, at or outer.at)
            if len(kept) >= _MOST_OPTIONS and type(value) not in (Function, Lib, Obj):
                option = Option(UNKNOWN)
            if option not in kept:
                kept.append(option)
    if len(kept) > 1:
        return Either(tuple(kept))
    return kept[0].value if kept else UNKNOWN


def either(values: Iterable[Value]) -> Value:
    return merged(Option(value) for value in values)


def each(value: Value, change: Callable[[Value], Value]) -> Value:
    if type(value) is not Either:
        return change(value)
    return merged([Option(change(o.value), o.branches, o.at) for o in value.options])


def text(value: Value) -> str:
    kind = type(value)
    if kind is str or kind is int:
        return str(value)
    if kind is Field:
        return payload_field(*value.keys)
    if kind is Either:
        found = texts(value)
        return found[0] if len(found) == 1 else UNKNOWN
    return "{" + UNKNOWN + "}" if kind is Json else UNKNOWN


def texts(value: Value) -> list[str]:
    found = choices(value)
    return list(dict.fromkeys(text(choice) for choice in found if choice is not None)) or [UNKNOWN]


def combinations(values: Sequence[Value]) -> list[tuple[str, ...]]:
    """The ways to pick one text for each value. When there are many, the uncertain ones are UNKNOWN."""
    found = list(islice(product(*map(texts, values)), 13))
    return found if len(found) <= 12 else [tuple(map(text, values))]


def concatenated(parts: Sequence[Value]) -> Value:
    solid = [part for part in parts if type(part) is not str or part.strip()]
    if len(solid) == 1 and any(type(choice) is Json for choice in choices(solid[0])):
        return solid[0]
    joined = ("".join(picked).replace(UNKNOWN * 2, UNKNOWN) for picked in combinations(parts))
    return either(one if len(one) <= _LONGEST_TEXT else one[:200] + UNKNOWN for one in joined)


def joined_path(parts: Sequence[Value], restart: bool = True) -> Value:
    """With `restart`, an absolute part discards those before it."""

    def join(picked: tuple[str, ...]) -> str:
        start = max((i for i, part in enumerate(picked) if restart and part.startswith(("/", "${CLAUDE_"))), default=0)
        return normal_path("/".join(filter(None, picked[start:]))[:_LONGEST_TEXT])

    return either(map(join, combinations(parts)))


def normal_path(path: str) -> str:
    """A leading variable is never cancelled by `..`."""
    head, slash, rest = path.partition("/")
    if is_known(head):
        return posixpath.normpath(path)
    rest = posixpath.normpath(rest.lstrip("/"))
    return head if rest == "." else head + slash + rest


def parent_path(path: Value, levels: int = 1) -> Value:
    return joined_path([path, *[".."] * levels])


def element(value: Value) -> Value:
    """Any one of the things that a loop over it yields."""

    def one(source: Value) -> Value:
        if type(source) is Seq:
            return either(source.items or [UNKNOWN])
        if type(source) is Obj and source.kind == "data":
            return either([*source.slots, *[UNKNOWN] * source.open])
        return STDIN if source == STDIN or (type(source) is Lib and source.name == "stdin") else UNKNOWN

    return each(value, one)


def truth(value: Value) -> bool | None:
    if value is None or type(value) in (bool, int) or (type(value) is str and is_known(value)):
        return bool(value)
    return None


def as_data(value: Value, branches: Branches, depth: int = 0) -> list[Any]:
    """The JSON documents that a value may serialise to."""
    if type(value) is Either:
        found = [data for choice in choices(value) for data in as_data(choice, branches, depth)]
        unique = [data for i, data in enumerate(found) if data not in found[:i]]
        return unique if len(unique) <= 8 else [UNKNOWN]
    if type(value) is Obj and value.kind == "data" and depth < 4:
        names = [n for n, held in value.slots.items() if not all(exclusive(o.branches, branches) for o in held)]
        columns = [as_data(value.get(name, branches), branches, depth + 1) for name in names[:40]]
        rest = {UNKNOWN: UNKNOWN} if value.open or len(names) > 40 else {}
        return [
            {name: column[min(i, len(column) - 1)] for name, column in zip(names, columns, strict=False)} | rest
            for i in range(max(map(len, columns), default=1))
        ]
    if type(value) is Seq and depth < 4:
        return [[as_data(item, branches, depth + 2)[0] for item in value.items[:20]] + [UNKNOWN] * value.open]
    return [value if value is None or type(value) in (bool, int) else text(value)]
