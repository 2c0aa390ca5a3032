"""A repair to one file, as plain data. checker/fix.py applies it."""

from typing import Literal, NamedTuple


class Edit(NamedTuple):
    """Put `text` in place of a range of `File.text`, which has LF line ends and no byte order mark."""

    start: int
    end: int
    text: str


class Fix(NamedTuple):
    """`risk` says what it starts that never ran before, and is empty for a safe fix."""

    title: str
    risk: str
    path: str
    edits: tuple[Edit, ...] = ()
    action: Literal["edit", "set-run-bit", "use-lf", "drop-bom"] = "edit"
