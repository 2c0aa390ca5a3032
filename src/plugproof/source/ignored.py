"""Which files git leaves out, asked of git itself so that force-added files count as shipped."""

import os


def ignored_paths(root: str) -> frozenset[str]:
    """Ignored, untracked files and folders under `root`. Without git, nothing is ignored."""
    if _in_work_tree(root):
        return _ask_git(root, [])
    if not os.path.isfile(os.path.join(root, ".gitignore")):
        return frozenset()
    import tempfile

    with tempfile.TemporaryDirectory(prefix="plugproof-") as empty:  # the least that git accepts as a repository
        os.mkdir(os.path.join(empty, "objects"))
        os.mkdir(os.path.join(empty, "refs"))
        with open(os.path.join(empty, "HEAD"), "w", encoding="ascii") as head:
            head.write("ref: refs/heads/main\n")
        return _ask_git(root, ["--git-dir", empty, "--work-tree", root])


def _in_work_tree(folder: str) -> bool:
    parent = os.path.dirname(folder)
    return os.path.exists(os.path.join(folder, ".git")) or (parent != folder and _in_work_tree(parent))


def _ask_git(root: str, options: list[str]) -> frozenset[str]:
    import subprocess

    # core.fsmonitor names a program, and the repository's configuration is not ours to trust.
    command = ["git", "-c", "core.fsmonitor=false", *options, "ls-files", "-zoi", "--exclude-standard", "--directory"]
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    try:
        listed = subprocess.run(command, cwd=root, env=env, capture_output=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return frozenset()
    paths = frozenset(os.fsdecode(path).rstrip("/") for path in listed.split(b"\0") if path)
    return frozenset() if "." in paths else paths  # the user asked for an ignored folder by name
