"""Print a seeded random sample of errors and warnings, to be labelled true or false by reading.

    python benchmarks/sample.py REPOSITORY... --seed N

The targets are the default ones. Findings with the same rule, message and source line count once, since repositories
hold many copies of one file. A finding is true only if what its message says would happen to a user of the plugin.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from plugproof.checker.config import Config
from plugproof.checker.run import check_paths
from plugproof.report.safe import safe


def distinct(findings):
    first = {}
    for finding in sorted(findings, key=lambda f: (f.path, f.line, f.column, f.rule, f.message)):
        first.setdefault((finding.rule, finding.message, finding.source_line.strip()), finding)
    return list(first.values())


def totals(findings):
    counts = Counter(finding.severity for finding in findings)
    return f"{counts['error']} errors and {counts['warning']} warnings"


def describe(finding, context):
    yield f"{finding.severity} {finding.rule} {finding.path}:{finding.line}"
    yield f"  {finding.message} (help: {finding.help})"
    if Path(finding.path).is_file():
        lines = Path(finding.path).read_text(encoding="utf-8", errors="replace").split("\n")
        for number in range(max(finding.line - context, 1), min(finding.line + context, len(lines)) + 1):
            start = max(finding.column - 100, 0) if number == finding.line else 0
            yield f"  {'>' if number == finding.line else '|'} {lines[number - 1][start : start + 200]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="+", metavar="REPOSITORY")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--context", type=int, default=3, help="lines before and after")
    options = parser.parse_args()
    found = [f for path in options.repositories for f in check_paths([path], Config()).findings if f.severity != "note"]
    pool = distinct(found)
    sample = random.Random(options.seed).sample(pool, min(options.size, len(pool)))
    print(f"found: {totals(found)}; distinct: {totals(pool)}; sample: {totals(sample)}")
    for number, finding in enumerate(sorted(sample, key=lambda f: (f.rule, f.path, f.line)), 1):
        print(f"\n{number}.", "\n".join(map(safe, describe(finding, options.context))))


if __name__ == "__main__":
    main()
