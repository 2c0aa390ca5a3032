"""Scan 10,000 generated plugins without the validator, then scan them again. Linux only."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = sorted((Path(__file__).parent.parent / "examples").glob("*/broken"))
COUNT = 10_000


def family_megabytes(pid):
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    except OSError:
        return 0
    return own + sum(map(family_megabytes, children))


def timed(folder):
    """Seconds, and the most that all of its processes held together."""
    command = [Path(sys.executable).with_name("plugproof"), "scan", "plugins", "--out", "out", "--no-validator"]
    start, peak = time.perf_counter(), 0
    env = {**os.environ, "XDG_CACHE_HOME": f"{folder}/cache"}
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, family_megabytes(process.pid))
            time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - start, peak


with tempfile.TemporaryDirectory() as folder:
    for number in range(COUNT):
        plugin = shutil.copytree(EXAMPLES[number % len(EXAMPLES)], Path(folder, "plugins", f"p{number}"))
        (plugin / ".claude-plugin/plugin.json").write_text(json.dumps({"name": f"plugin-{number}"}))
    (first, megabytes), (second, _) = timed(folder), timed(folder)
    print(f"{COUNT:,} plugins: {first:.1f} s, {megabytes:.0f} MB; again: {second:.1f} s; ratio {first / second:.1f}")
