"""Files out of git, without a checkout: no hook, filter or attribute of the repository comes into play."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from plugproof.errors import PlugproofError
from plugproof.source.archive import check_size, make_links, place
from plugproof.source.ignored import LOCATING_VARIABLES
from plugproof.source.programs import find_program

_PROTOCOLS = "https:ssh:git:file"
_WITH_HTTP = _PROTOCOLS + ":http"


def git(folder: str, *arguments: str, stdin: bytes = b"", timeout: float = 600, protocols: str = _WITH_HTTP) -> bytes:
    if (program := find_program("git")) is None:
        raise PlugproofError("this needs git, which is not on the PATH")
    env = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    env |= {"GIT_ALLOW_PROTOCOL": protocols, "GIT_TERMINAL_PROMPT": "0"}
    command = [program, "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=env, input=stdin, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise PlugproofError(f"git {arguments[0]} took more than {timeout:g} seconds") from None
    if done.returncode:
        said = re.sub(r"://[^/\s]*@", "://", done.stderr.decode(errors="replace"))
        lines = said.strip().splitlines() or ["failed"]
        raise PlugproofError(f"git: {next((line for line in lines if line.startswith('fatal:')), lines[-1])}")
    return done.stdout


def git_remote(folder: str, command: Sequence[str], url: str, *refs: str, timeout: float = 600) -> bytes:
    """git follows a redirect to any protocol that is allowed, so http is allowed only where it starts with that."""
    rewritten = git(folder, "ls-remote", "--get-url", "--", url)  # by the user's insteadOf
    protocols = _WITH_HTTP if rewritten.startswith(b"http:") else _PROTOCOLS
    return git(folder, *command, "--", url, *refs, timeout=timeout, protocols=protocols)


def read_blobs(folder: str, blobs: Sequence[tuple[bytes, int]]) -> Iterator[bytes]:
    """The content of each blob, given its id and size, from one run of git."""
    data, offset = git(folder, "cat-file", "--batch=", stdin=b"".join(oid + b"\n" for oid, _ in blobs)), 1
    for _, size in blobs:
        yield data[offset : offset + size]
        offset += size + 2  # a line feed after the content, and the next one's empty header


def export(folder: str, revision: str, into: str, label: str) -> dict[str, str]:
    """Write the files of `revision` that lie under `folder`. Returns the commit of each submodule, left empty."""
    rows = [
        row.split(b"\t", 1) for row in git(folder, "ls-tree", "-rzl", "--end-of-options", revision).split(b"\0") if row
    ]
    blobs = [(fields.split(), os.fsdecode(name)) for fields, name in rows if b" blob " in fields]
    if not all(size.isdigit() for (*_, size), _ in blobs):
        raise PlugproofError(f"{label} lacks the content of some files")
    check_size(label, len(rows), sum(int(size) for (*_, size), _ in blobs))
    contents = read_blobs(folder, [(oid, int(size)) for (_, _, oid, size), _ in blobs])
    links: list[tuple[Path, str]] = []
    for ((mode, *_), name), content in zip(blobs, contents, strict=True):
        if _is_gits_own(name):
            continue
        target = place(into, name, label)
        target.parent.mkdir(parents=True, exist_ok=True)
        if mode == b"120000":
            links.append((target, os.fsdecode(content)))
        else:
            target.write_bytes(content)
            target.chmod(0o755 if mode == b"100755" else 0o644)
    pins = {os.fsdecode(name): fields.split()[2].decode() for fields, name in rows if b" commit " in fields}
    pins = {name: pin for name, pin in pins.items() if not _is_gits_own(name)}
    for name in pins:
        place(into, name, label).mkdir(parents=True, exist_ok=True)
    make_links(links)
    return pins


def _is_gits_own(name: str) -> bool:
    return ".git" in name.lower().split("/")
