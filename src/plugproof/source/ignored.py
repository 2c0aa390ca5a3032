"""Which files git leaves out, asked of git itself so that force-added files count as shipped."""

import os
from collections.abc import Callable

from plugproof.source import limits

# These would point git at another repository, as they do inside a git hook.
LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


Answer = Callable[[], frozenset[str] | None]


def ask_for_ignored(root: str, complain: Callable[[str], None]) -> Answer:
    """Start git. The result waits for the ignored, untracked files and folders under `root`, or None if git fails."""
    if _in_work_tree(root):
        return _start_git(root, [], complain)
    if not os.path.isfile(os.path.join(root, ".gitignore")):
        return frozenset
    import tempfile

    with tempfile.TemporaryDirectory(prefix="plugproof-") as empty:  # the least that git accepts as a repository
        os.mkdir(os.path.join(empty, "objects"))
        os.mkdir(os.path.join(empty, "refs"))
        with open(os.path.join(empty, "HEAD"), "w", encoding="ascii") as head:
            head.write("ref: refs/heads/main\n")
        paths = _start_git(root, ["--git-dir", empty, "--work-tree", root], complain)()
    return lambda: paths


def _in_work_tree(folder: str) -> bool:
    parent = os.path.dirname(folder)
    return os.path.exists(os.path.join(folder, ".git")) or (parent != folder and _in_work_tree(parent))


def _start_git(root: str, options: list[str], complain: Callable[[str], None]) -> Answer:
    from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

    # core.fsmonitor names a program, and the repository's configuration is not ours to trust.
    command = ["git", "-c", "core.fsmonitor=false", *options, "ls-files", "-zoi", "--exclude-standard", "--directory"]
    env = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    try:
        git = Popen(command, cwd=root, env=env, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)
    except OSError:
        return lambda: None

    def wait() -> frozenset[str] | None:
        with git:
            try:
                listed = git.communicate(timeout=limits.GIT_SECONDS)[0]
            except TimeoutExpired:
                git.kill()
                complain(f"git did not list the ignored files in {limits.GIT_SECONDS} seconds; is a .gitignore a pipe?")
                return None
        if git.returncode:
            return None
        paths = frozenset(os.fsdecode(path).rstrip("/") for path in listed.split(b"\0") if path)
        return frozenset() if "." in paths else paths  # the user asked for an ignored folder by name

    return wait
