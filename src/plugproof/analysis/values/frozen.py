"""A named tuple that the type checker sees as a plain class.

Named tuples are the quickest records to define, make and hash. But mypy compares them by structure, which for types
that hold each other does not end in useful time.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self, dataclass_transform

if TYPE_CHECKING:

    @dataclass_transform()
    class Frozen:
        def _replace(self, **changes: Any) -> Self: ...
        def __iter__(self) -> Iterator[Any]: ...

else:
    Frozen = NamedTuple
