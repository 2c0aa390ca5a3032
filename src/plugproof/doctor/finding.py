"""What the doctor says."""

from typing import NamedTuple

from plugproof.rules.base import Severity


class Finding(NamedTuple):
    """`fact` is a fact's id. The texts hold names and paths, never a value from a setting or a log."""

    name: str
    severity: Severity
    message: str
    help: str
    path: str
    fact: str
