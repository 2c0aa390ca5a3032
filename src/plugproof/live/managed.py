"""Running under a managed policy."""

import json
import os
from pathlib import Path

from plugproof.errors import PlugproofError
from plugproof.live.box import Box, Mount
from plugproof.live.lanes import Lane
from plugproof.live.program import run_claude
from plugproof.model.json_file import read_settings_file
from plugproof.model.plugin import Plugin
from plugproof.policy.settings import is_on
from plugproof.source.tree import Tree

_MARKETPLACE = "plugproof-test"


def apply_policy(box: Box, managed: str) -> bool:
    """Says whether it bars sideloading. The marketplaces that it keeps in folders of this machine come along."""
    box.set_policy(managed)
    tree, bars_sideloading = Tree(str(box.private / "policy")), False
    for path in tree.files():
        settings = read_settings_file(tree, path)
        bars_sideloading = bars_sideloading or is_on(settings["disableSideloadFlags"].raw)
        for _, marketplace in settings["extraKnownMarketplaces"].items():
            folder = marketplace["source"]["path"].string
            if os.path.isabs(folder) and os.path.isdir(os.path.join(folder, ".claude-plugin")):
                copy = box.copy_folder(Tree(folder, folder), "", box.private / f"marketplace{len(box.mounts)}")
                box.mounts.append(Mount(copy, folder))
    return bars_sideloading


def install_instead(box: Box, claude: Path, plugin: Plugin, lane: Lane) -> None:
    """Install the cli lane's copy from a marketplace around it, in place of --plugin-dir. It is read where it lies."""
    copy = Path(lane.plugin)
    entry = {"name": plugin.name, "source": f"./{copy.name}"}
    catalogue = {"name": _MARKETPLACE, "owner": {"name": "plugproof"}, "plugins": [entry]}
    (copy.parent / ".claude-plugin").mkdir()
    (copy.parent / ".claude-plugin/marketplace.json").write_text(json.dumps(catalogue), "ascii")
    for arguments in (("marketplace", "add", str(copy.parent)), ("install", f"{plugin.name}@{_MARKETPLACE}")):
        if (ran := run_claude(box, claude, "plugin", *arguments)).code != 0:
            said = " ".join((ran.stderr or ran.stdout).split())[:400]
            raise PlugproofError(
                f"the policy bars --plugin-dir, and installing from a local marketplace failed: {said}"
            )
    lane.setup.marketplace = _MARKETPLACE
