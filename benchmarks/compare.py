"""Run two commits over real repositories, and show each finding, effect and gap that came or went.

    python benchmarks/compare.py OLD NEW REPOSITORY... [--only findings] [--keep FOLDER]

OLD and NEW are git refs; `.` is the working tree. Both run in this environment, on every surface. With `--keep`, a
commit's results are stored in FOLDER and used again.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KINDS = {"findings": "check", "unread": "check", "verdicts": "check", "effects": "footprint", "gaps": "footprint"}


def git(*arguments):
    return subprocess.run(["git", "-C", ROOT, *arguments], check=True, capture_output=True).stdout


class Version:
    def __init__(self, ref, folder):
        self.folder = None
        self.source = ROOT / "src"
        if ref != ".":
            commit = git("rev-parse", "--verify", f"{ref}^{{commit}}").decode().strip()
            self.folder = folder / commit
            self.source = self.folder / "src"
            self.folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(["tar", "-xC", self.folder], input=git("archive", commit, "src"), check=True)

    def report(self, command, repository):
        kept = self.folder and self.folder / f"{command}-{repository.name}.json"
        if kept and kept.exists():
            return json.loads(kept.read_text())
        options = ["--surface", "all"] if command == "check" else []
        done = subprocess.run(
            [sys.executable, "-m", "plugproof", command, ".", "--format", "json", *options],
            cwd=repository,
            env={**os.environ, "PYTHONPATH": str(self.source), "PYTHONSAFEPATH": "1"},
            capture_output=True,
            text=True,
        )
        if not done.stdout:
            print(f"! {repository.name}: {command} exited {done.returncode}: {done.stderr.strip()[-300:]}")
        if kept:
            kept.write_text(done.stdout or "{}")
        return json.loads(done.stdout or "{}")


def items(kind, report):
    """What to show of each item, by what makes it the same item. A reworded finding is still the same."""
    if kind == "findings":
        return {
            (f["rule"], f["path"], f["line"], f["severity"]): f"{f['path']}:{f['line']} {f['severity']}: {f['message']}"
            for f in report.get("findings", [])
        }
    if kind == "unread":
        return {("unread", item["path"]): f"{item['path']}: {item['reason']}" for item in report.get("unread", [])}
    if kind == "verdicts":
        return {(s["verdicts"]["cli"], s["path"], s["name"]): f"{s['path']} on cli" for s in report.get("subjects", [])}
    found = {}
    for plugin in report.get("plugins", []):
        for touch in plugin["effects" if kind == "effects" else "unfollowed"]:
            label = touch.get("gap") or touch["kind"]
            found.setdefault(
                (label, plugin["path"], touch["detail"]), f"{touch['path']}:{touch['line']} {touch['detail']}"
            )
    return found


def compare(old, new, repositories, kinds):
    totals = Counter()
    for repository in repositories:
        reports = {
            command: (old.report(command, repository), new.report(command, repository))
            for command in dict.fromkeys(KINDS[kind] for kind in kinds)
        }
        for kind in kinds:
            before, after = (items(kind, report) for report in reports[KINDS[kind]])
            for sign, one, other in (("-", before, after), ("+", after, before)):
                for key in sorted(one.keys() - other.keys()):
                    totals[kind, key[0], sign] += 1
                    print(f"{sign} {kind} {key[0]} {repository.name}/{ascii(one[key])[1:-1]}")
    print()
    for kind, label in sorted({key[:2] for key in totals}):
        print(f"{kind:9} {label:42} -{totals[kind, label, '-']:<6} +{totals[kind, label, '+']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("repositories", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", action="append", choices=KINDS)
    parser.add_argument("--keep", type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        old, new = (Version(ref, options.keep or Path(scratch)) for ref in (options.old, options.new))
        compare(old, new, options.repositories, options.only or list(KINDS))


main()
