"""Open a source, on this machine or not."""

import os
from contextlib import AbstractContextManager

from plugproof.source.local import Opened, open_path


def open_source(spec: str) -> AbstractContextManager[Opened]:
    """A path, or else a source that has to be fetched."""
    if os.path.exists(spec) or not ("@" in spec or ":" in spec):
        return open_path(spec)
    from plugproof.source.remote.opening import open_fetched, resolve

    return open_fetched(resolve(spec))
