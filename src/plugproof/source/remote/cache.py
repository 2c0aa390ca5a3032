"""Fetched files, kept by commit or digest. A folder is there whole, or not at all."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from plugproof.source.places import user_folder

_is_quiet = ContextVar("is_quiet", default=False)
_aside: ContextVar[Path | None] = ContextVar("aside", default=None)


def cache_folder() -> Path:
    return user_folder("cache") / "sources"


def cached_at(pin: str) -> Path:
    name, aside = pin.replace(":", "-"), _aside.get()
    return aside / name if aside and not (cache_folder() / name).is_dir() else cache_folder() / name


@contextmanager
def scratch() -> Iterator[Path]:
    """Beside the cache, so that a finished folder can be renamed into it. Private repositories land here too."""
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder(), prefix="partial-") as folder:
        yield Path(folder)


def keep(folder: Path, pin: str) -> Path:
    try:
        folder.rename(cached_at(pin))
    except OSError:
        if not cached_at(pin).is_dir():  # else another process was quicker
            raise
    return cached_at(pin)


@contextmanager
def without_keeping() -> Iterator[Callable[[str], None]]:
    """What is fetched meanwhile is deleted afterwards, unless its pin is passed to the function that this yields."""

    def keep_after_all(pin: str) -> None:
        with suppress(OSError):
            cached_at(pin).rename(cache_folder() / cached_at(pin).name)

    with scratch() as folder:
        token = _aside.set(folder)
        try:
            yield keep_after_all
        finally:
            _aside.reset(token)


@contextmanager
def quietly() -> Iterator[None]:
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function that takes the bytes so far, and the total where it is known."""
    label = "fetching " + printable(label)
    if _is_quiet.get() or not sys.stderr.isatty():
        if not _is_quiet.get():
            print(label, file=sys.stderr)
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
