"""The values that are not text."""

from __future__ import annotations

from itertools import count
from typing import Any, Literal, final

from plugproof.analysis.values.frozen import Frozen
from plugproof.analysis.values.text import Text

clock = count()  # orders the births of stores and the forks of a run


class Absence:
    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


@final
class Constant(Frozen):
    """A number, a truth value or nothing. A number that may become an exit code remembers where it was chosen."""

    value: int | float | bool | Absence | None
    place: Any = None


@final
class Many(Frozen):
    """Any number of items of a sequence, none too."""

    values: Values


@final
class Sequence(Frozen):
    """The items of a list or of a command line."""

    items: tuple[Item, ...]

    @property
    def is_exact(self) -> bool:
        return not any(type(item) is Many for item in self.items)


class Store:
    """Named slots that change during a run. Only a `State` reads and writes them."""

    __slots__ = ("born", "slots")

    def __init__(self, slots: dict[str, Values] | None = None) -> None:
        self.slots = {} if slots is None else slots
        self.born = next(clock)

    @property
    def surroundings(self) -> tuple[Store, ...]:
        """The scope whose names it sees."""
        return ()

    def now(self, key: str) -> Values:
        """Without a record that it was read."""
        return self.slots.get(key, ABSENT)


class List(Store):
    """Its one slot holds sequences. `site` is the place in the code that made it."""

    __slots__ = ("site",)

    def __init__(self, sequences: Values, site: object = None) -> None:
        super().__init__({ITEMS: sequences})
        self.site = site


class Record(Store):
    """The slots of a `table` are its entries, and those of an `object` or a `class` are its attributes."""

    __slots__ = ("kind", "parents", "site")

    def __init__(
        self,
        kind: Literal["table", "object", "class"],
        slots: dict[str, Values] | None = None,
        site: object = None,
        parents: Values = (),
    ) -> None:
        super().__init__(slots)
        self.kind, self.site, self.parents = kind, site, parents


class Function(Record):
    """Its `site` is its code, in the terms of its language's reader."""

    __slots__ = ("scope",)

    def __init__(self, code: object, scope: Any = None) -> None:
        super().__init__("object", site=code)
        self.scope = scope

    @property
    def surroundings(self) -> tuple[Store, ...]:
        return (self.scope,) if self.scope else ()


@final
class Bound(Frozen):
    """Something to call, with its receiver or its first arguments given."""

    target: Value
    receiver: Values
    first: tuple[Item, ...] = ()
    keywords: tuple[tuple[str, Values], ...] = ()


@final
class Library(Frozen):
    """A part of a library by its dotted name, with what it was made from, such as the path of an open file."""

    name: str
    held: Values = ()


@final
class Alias(Frozen):
    """A name that another module owns."""

    store: Store
    key: str


Value = Text | Constant | Sequence | List | Record | Bound | Library | Alias
Values = tuple[Value, ...]  # all that an expression may be; an unknown text among them means that there are more
Item = Values | Many

ITEMS = "\0items"
OTHER = "\0other"  # the slot for what was stored under keys that are not known
OTHER_KEYS = "\0keys"
MISSING = Constant(Absence("missing"))  # in a slot that was never written
UNDEFINED = Constant(Absence("undefined"))
NONE, TRUE, FALSE = Constant(None), Constant(True), Constant(False)
ABSENT: Values = (MISSING,)
