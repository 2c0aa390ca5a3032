"""Settings out of files. What cannot be read stops the job: a guess about a policy would be worse."""

import copy
import os

from plugproof.errors import PlugproofError
from plugproof.model.hook_shape import shape_faults
from plugproof.model.json_file import read_settings_file
from plugproof.model.policy import DROP_INS, MAIN_FILE, Policy
from plugproof.model.value import Value
from plugproof.policy.settings import MALFORMED_HOOKS, Table, merge_files, table
from plugproof.source.local import shown
from plugproof.source.tree import Tree


def _table(tree: Tree, file: Value) -> Table:
    if file.problem and file.file.text.strip():
        raise PlugproofError(f"{tree.show(file.file.path)}:{file.problem.span.line}: {file.problem.message}")
    if file and not file.is_object:
        raise PlugproofError(f"{tree.show(file.file.path)} holds {file.type_name}, not an object")
    return dict(file.raw or {})


def _open(path: str) -> tuple[Tree, str]:
    if not os.path.exists(path):
        raise PlugproofError(f"{path} does not exist")
    full = os.path.realpath(path)
    folder, name = (full, MAIN_FILE) if os.path.isdir(full) else os.path.split(full)
    folder = os.path.dirname(folder) if os.path.isdir(full) and os.path.basename(folder) == DROP_INS else folder
    return Tree(folder, shown(folder)), name


def _refuse_unread(tree: Tree) -> None:
    for path, reason in tree.unread:
        raise PlugproofError(f"{tree.show(path)} was not read: {reason}")


def read_settings(path: str) -> Table:
    """One file."""
    if os.path.isdir(path):
        raise PlugproofError(f"{path} is a folder, not a settings file")
    tree, name = _open(path)
    settings = _table(tree, read_settings_file(tree, name))
    _refuse_unread(tree)
    return settings


def read_managed(path: str) -> tuple[Table | None, Table | None]:
    """The merged settings and managed-mcp.json, from a file, a policy folder or a drop-in folder."""
    tree, name = _open(path)
    policy = Policy(tree, "", name)
    files, servers = [_table(tree, file) for file in policy.files], policy.managed_mcp
    _refuse_unread(tree)
    if any(fault.fatal for config in policy.hook_configs for fault in shape_faults(config)):
        files.append({MALFORMED_HOOKS: True})
    return merge_files(files) if files else None, None if servers is None else _table(tree, servers)


def require_policy(path: str) -> None:
    """A path that a user calls a policy must hold one: an answer for no policy would pass for theirs."""
    tree, name = _open(path)
    policy = Policy(tree, "", name)
    if policy.misnamed:
        raise PlugproofError(f"{tree.show(policy.misnamed)} is never read by Claude Code. Rename it to {MAIN_FILE}")
    if not policy.files and policy.managed_mcp is None:
        _refuse_unread(tree)
        raise PlugproofError(f"{path} holds no managed settings: no {MAIN_FILE}, and no .json file in {DROP_INS}")


def read_unmerged(path: str) -> tuple[Table, list[Table]]:
    """A copy of the main file to add to, and the drop-ins that will be merged over it."""
    require_policy(path)
    if read_managed(path)[0] is None:
        raise PlugproofError(f"{path} holds no managed settings")
    full = os.path.realpath(path)
    if os.path.basename(full if os.path.isdir(full) else os.path.dirname(full)) == DROP_INS:
        raise PlugproofError(f"give --from the policy folder or its {MAIN_FILE}, not a drop-in")
    tree, name = _open(path)
    files = {file.file.path: table(file.raw) for file in Policy(tree, "", name).files}
    return copy.deepcopy(files.pop(name, {})), list(files.values())
