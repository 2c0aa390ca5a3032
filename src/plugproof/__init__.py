"""Where a Claude plugin works, what it can touch, and what a policy does to it."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike, fspath
from typing import TYPE_CHECKING

from plugproof.errors import PlugproofError
from plugproof.version import VERSION

if TYPE_CHECKING:
    from plugproof.checker.result import Result

__all__ = ["PlugproofError", "check"]
__version__ = VERSION


def check(path: str | PathLike[str], *, surfaces: Iterable[str] = (), allow_unread: bool = False) -> Result:
    """Check everything under `path`, as `plugproof check` does, with the plugproof.toml that applies there.

    Raises PlugproofError when the path cannot be read or holds nothing to check.
    """
    from plugproof.checker.baseline import apply_baseline
    from plugproof.checker.config import find_config
    from plugproof.checker.run import check_paths

    config = find_config(fspath(path)).override(surfaces=surfaces, allow_unread=allow_unread)
    result = check_paths([fspath(path)], config)
    return apply_baseline(result, config.baseline) if config.baseline else result
