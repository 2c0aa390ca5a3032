"""The version to compare with: any source, or a git ref of the same place."""

import os
import tempfile

from plugproof.errors import PlugproofError
from plugproof.footprint.collect import footprints
from plugproof.footprint.model import Footprint
from plugproof.model.discover import discover
from plugproof.source.git import export, git
from plugproof.source.local import Opened, open_path, open_source
from plugproof.source.tree import Tree


def earlier_footprints(old: str, paths: list[str]) -> list[Footprint]:
    if os.path.exists(old) or ":" in old:  # no git ref has a colon
        with open_source(old) as opened:
            return footprints(opened)
    found = []
    for path in paths:
        with open_path(path) as (tree, focus), tempfile.TemporaryDirectory(prefix="plugproof-") as scratch:
            try:
                commit = git(tree.root, "rev-parse", "--verify", "--end-of-options", old + "^{commit}").decode().strip()
            except PlugproofError:
                raise PlugproofError(f"{old} is neither a path nor a git ref of {path}") from None
            os.mkdir(folder := os.path.join(scratch, os.path.basename(tree.root)))
            export(tree.root, commit, folder, old)
            then = Tree(folder, tree.label, packed=True)
            found += footprints(Opened(then, focus)) if any(discover(then)) else []  # new since then: all is added
    return found
