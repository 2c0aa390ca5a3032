"""Which plugproof this is. A stored footprint or verdict is compared only with one that the same code worked out."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def build_digest() -> str:
    """Of the package's code and facts, so that no change to them can go without a new value."""
    digest, package = hashlib.sha256(), Path(__file__).parent
    names = (file.relative_to(package).as_posix() for suffix in ("py", "toml") for file in package.rglob(f"*.{suffix}"))
    for name in sorted(names):
        digest.update(f"\0{name}\0".encode() + (package / name).read_bytes())
    return digest.hexdigest()[:12]
