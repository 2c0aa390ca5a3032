"""Share work between forked copies of this process, which start with all that it has imported and listed."""

import os
import sys
from collections.abc import Callable
from typing import TypeVar

from plugproof.errors import PlugproofError

_Share = TypeVar("_Share")


def cores() -> int:
    """How many processes to use. Forking is safe and quick on Linux alone."""
    return min(len(os.sched_getaffinity(0)), 8) if sys.platform == "linux" else 1


def in_shares(work: Callable[[int], _Share], count: int) -> list[_Share]:
    """`work(0)` to `work(count - 1)`, side by side. The caller must have no threads."""
    if count == 1:
        return [work(0)]
    import pickle  # multiprocessing would cost more to import than it saves on a few hundred plugins

    children = []
    for index in range(1, count):
        reading, writing = os.pipe()
        if (pid := os.fork()) == 0:
            try:
                os.close(reading)
                with open(writing, "wb") as pipe:
                    pickle.dump(work(index), pipe)
            except Exception:
                sys.excepthook(*sys.exc_info())
            finally:
                os._exit(0)
        os.close(writing)
        children.append((pid, reading))
    shares = [work(0)]
    for pid, reading in children:
        with open(reading, "rb") as answer:
            data = answer.read()
        if os.waitpid(pid, 0)[1] or not data:
            raise PlugproofError("a worker process ended without a result")
        shares.append(pickle.loads(data))
    return shares
