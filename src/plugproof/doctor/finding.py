"""What the doctor says."""

from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


class Finding(NamedTuple):
    """`fact` is a fact's id. The texts hold names and paths, never a value from a setting or a log."""

    name: str
    severity: Severity
    message: str
    help: str
    path: str
    fact: str
