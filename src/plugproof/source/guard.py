"""The last net: when work on a subject fails or does not end, that subject is listed as unread and the run goes on."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from plugproof.errors import PlugproofError
from plugproof.source import limits
from plugproof.source.tree import Tree

DEBUG_VARIABLE = "PLUGPROOF_DEBUG"
_waited = 0.0  # for matchers, which run in other processes and so take none of this one's time


class PastLimitError(PlugproofError):
    """`path` is the file in the tree that is to blame, when one is."""

    def __init__(self, reason: str, path: str = "") -> None:
        super().__init__(reason)
        self.path = path


class OutOfTimeError(PlugproofError):
    """It ends all work on the subject."""


def give_up(tree: Tree, path: str, work: str, error: Exception) -> None:
    """List `path` as unread because `work` raised `error`. Call it while the error is being handled."""
    if isinstance(error, OutOfTimeError):
        raise error
    if isinstance(error, PastLimitError):
        tree.skip(error.path or path, str(error))
    elif isinstance(error, RecursionError):
        tree.skip(path, f"it nests too deeply for {work}")
    elif isinstance(error, MemoryError):
        tree.skip(path, f"{work} ran out of memory")
    elif isinstance(error, OSError):
        tree.skip(path, f"{work} could not finish: {error}")
    elif os.environ.get(DEBUG_VARIABLE):
        raise error
    else:
        advice = f"this is a bug in plugproof, please report it ({DEBUG_VARIABLE}=1 shows where)"
        tree.skip(path, f"{work} failed with {type(error).__name__}; {advice}")


@contextmanager
def attempt(tree: Tree, path: str, work: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        give_up(tree, path, work, error)


@contextmanager
def guarded(tree: Tree, path: str, work: str) -> Iterator[None]:
    """All of one kind of work on the subject at `path`."""
    try:
        with time_limit(), attempt(tree, path, work):
            yield
    except OutOfTimeError as error:
        tree.skip(path, f"{work} stopped: {error}")


@contextmanager
def time_limit() -> Iterator[None]:
    """Processor time, so that a busy machine gives the same result. Only a Unix main thread has such a timer."""
    global _waited
    _waited, is_timed = 0.0, False
    with suppress(AttributeError, ValueError):
        signal.signal(signal.SIGVTALRM, _expire)
        signal.setitimer(signal.ITIMER_VIRTUAL, limits.SUBJECT_SECONDS)
        is_timed = True
    try:
        yield
    finally:
        _waited = 0.0
        if is_timed:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _expire(*_: object) -> None:
    raise OutOfTimeError(f"it took more than the limit of {limits.SUBJECT_SECONDS} seconds")


@contextmanager
def waiting_for_matcher() -> Iterator[None]:
    from time import monotonic

    global _waited
    if _waited >= limits.MATCHER_SECONDS:
        raise PastLimitError(
            f"the matchers backtrack for more than the limit of {limits.MATCHER_SECONDS} seconds in all"
        )
    start = monotonic()
    try:
        yield
    finally:
        _waited += monotonic() - start
