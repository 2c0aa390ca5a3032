"""Paths as GitHub wants them, in SARIF and annotations."""

import os
from pathlib import Path


def repository_top() -> Path:
    """Of the working directory, or else that directory itself."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def from_top(path: str, top: Path) -> Path:
    """GitHub finds a file by its path from the top of the repository, with no link in it. Others stay absolute."""
    real = Path(os.path.realpath(path))
    return real.relative_to(top) if real.is_relative_to(top) else real
