"""Where the work runs: on this machine's cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from plugproof.errors import PlugproofError


@contextmanager
def executor(scheduler: str | None, jobs: int | None) -> Iterator[Executor]:
    if scheduler is None:
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), initializer=_live_with_parent)
        try:
            yield pool
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in multiprocessing.active_children():
                worker.terminate()
        return
    try:
        from distributed import Client
    except ImportError:
        raise PlugproofError('--scheduler needs plugproof\'s extra "cluster"') from None
    with Client(scheduler, timeout=10) as client:  # type: ignore[no-untyped-call]
        yield client.get_executor(pure=False)  # the scheduler gives a lost worker's tasks to another


def _live_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
