"""Builders for test subjects. In a table of files, a dict or list becomes JSON and a `#!` file gets its run bit."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

MANIFEST = ".claude-plugin/plugin.json"
CATALOG = ".claude-plugin/marketplace.json"
ROOT = "${CLAUDE_PLUGIN_ROOT}"
REPOSITORY = Path(__file__).parent.parent
EXAMPLES = REPOSITORY / "examples"


def lacking(reason):
    """CI has everything, so there nothing is skipped."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        lacking(f"not installed: {', '.join(missing)}")


def write(folder, files):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2)
        data = content.encode() if isinstance(content, str) else content
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith(b"#!") else 0o644)
    return folder


def snapshot(folder="."):
    """Each file's content and mode, by its path in the folder."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): (path.read_bytes(), path.stat().st_mode) for path in files}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def plugin(files=None, **manifest):
    return {MANIFEST: {"name": "demo", **manifest}, **(files or {})}


def skill(body="Do the thing.\n", name="greet", frontmatter="", folder="skills/"):
    head = f"---\nname: {name}\ndescription: Greets the user. Use when the user says hello.\n{frontmatter}"
    return {f"{folder}{name}/SKILL.md": f"{head.rstrip()}\n---\n{body}"}


def hook_table(command, event="PreToolUse", matcher=None, **handler):
    group = {"hooks": [{"type": "command", "command": command, **handler}]}
    return {event: [group if matcher is None else {"matcher": matcher, **group}]}


def hook(command, event="PreToolUse", matcher=None, **handler):
    return {"hooks/hooks.json": {"hooks": hook_table(command, event, matcher, **handler)}}


def mod_files(source, name="m.js"):
    return {"hooks/hooks.json": {"modules": [f"./{name}"]}, f"hooks/{name}": source}


def commit(folder, files, tag=None):
    """Commit files to a repository, which is made if need be. Returns the commit."""

    def git(*arguments):
        identity = ("-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false")
        return subprocess.run(
            ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
        ).stdout

    need("git")
    write(folder, files)
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "change", "--allow-empty")
    if tag:
        git("tag", "-am", tag, tag)
    return git("rev-parse", "HEAD").strip()
