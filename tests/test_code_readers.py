import random

import pytest

from plugproof.analysis.behaviour import Behaviour, Code, Flow, Gap
from plugproof.analysis.code import read_javascript, read_python
from plugproof.source.text import File

ROOT = "${CLAUDE_PLUGIN_ROOT}/"
PY = "import json, os, sys, subprocess\nfrom pathlib import Path\n"
JS = "const fs = require('fs'), path = require('node:path'), cp = require('child_process');\n"


class Follower:
    def __init__(self, files):
        self.behaviour = Behaviour()
        self.steps_left = 250_000
        self.files = {ROOT + name: text for name, text in files.items()}
        self.started, self.reached = [], []

    def is_file(self, path):
        return path in self.files

    def load(self, path, at):
        if path in self.files:
            return File(path, self.files[path]).snippet()
        self.behaviour.gaps.append(Gap("missing", at))
        return None

    def run(self, argv, at, flow):
        self.started.append((argv, flow.stdout))

    run_shell = run

    def reach(self, address, at):
        self.reached.append(address)


def follow(suffix, text, files=None, flow=None, **code):
    follower, name = Follower(files or {}), f"hooks/a.{suffix}"
    reader, head = (read_python, PY) if suffix == "py" else (read_javascript, JS)
    reader(Code(File(name, head + text).snippet(), ROOT + name, **code), follower, flow or Flow())
    return follower


def read(*arguments, **keywords):
    return follow(*arguments, **keywords).behaviour


PAYLOADS = [
    ("py", "d = json.load(sys.stdin)\nif d.get('tool_name', '') in ('Bash',): pass"),
    ("py", "try: d = json.loads(sys.stdin.read() or '{}')\nexcept Exception: d = {}\nd['tool_name'] != 'Bash'"),
    ("py", "def f(d):\n match d['tool_name']:\n  case 'Bash': pass\nf(json.loads(sys.stdin.buffer.read().decode()))"),
    ("py", "class A:\n def __init__(s, d): s.d = d\n def go(s): s.d['tool_name']=='Bash'\nA(json.load(open(0))).go()"),
    ("js", "const {tool_name: t = ''} = JSON.parse(fs.readFileSync(0, 'utf8')); new Set(['Bash']).has(t)"),
    ("js", "let s=''; process.stdin.on('data', c => s += c).on('end', () => JSON.parse(s)?.tool_name === 'Bash')"),
    (
        "js",
        "const c=[]; for await (const x of process.stdin) c.push(x); JSON.parse(Buffer.concat(c)).tool_name=='Bash'",
    ),
    (
        "js",
        "const r = () => new Promise(ok => {let s=''; process.stdin.on('data', c => {s += c});"
        "process.stdin.on('end', () => ok(s))}); r().then(JSON.parse).then(d => ['Bash'].includes(d.tool_name))",
    ),
    ("ts", "const d = (await Bun.stdin.json()) as X; function f(d: X) {switch (d.tool_name!) {case 'Bash':}} f(d)"),
]


@pytest.mark.parametrize(("suffix", "text"), PAYLOADS)
def test_payload(suffix, text):
    found = read(suffix, text)
    assert {field.keys for field in found.fields} == {("tool_name",)}
    assert [comparison[:2] for comparison in found.comparisons] == [(("tool_name",), ("Bash",))]
    assert not found.gaps
    assert not read(suffix, text, stdin_is_payload=False).fields


EXITS = [
    ("py", "def main():\n if x(): return 2\n return 0\nif __name__ == '__main__': sys.exit(main())", [2, 0]),
    ("py", "sys.exit('no')\nsys.exit(2)", [1]),
    ("py", "raise SystemExit(2)", [2]),
    ("py", "sys.exit(x())", [None]),
    ("py", "def unused(): sys.exit(1)\n# sys.exit(1)\nprint('sys.exit(1)')", []),
    ("py", "def end(block=False):\n if block: sys.exit(2)\n sys.exit()\nend()", [0]),
    ("py", "seen = False\nfor a in b:\n if seen: sys.exit(2)\n seen = True\nelse: sys.exit(3)", [2, 3]),
    ("py", "def cmd_a(): sys.exit(2)\nglobals()['cmd_' + x()]()", [2]),
    ("js", "process.exitCode = 2; process.exit()", [2]),
    ("js", "let seen; a.forEach(() => { if (seen) process.exit(2); seen = true })", [2]),
    ("js", "async function main() { process.exit(x() ? 2 : 0) } main().catch(() => process.exit(1))", [2, 0, 1]),
]


@pytest.mark.parametrize(("suffix", "text", "codes"), EXITS)
def test_exits(suffix, text, codes):
    assert [end.code for end in read(suffix, text).exits] == codes
    assert not read(suffix, text, flow=Flow(ends_hook=False)).exits


def test_an_exit_keeps_the_branches_of_its_return():
    found = read("py", "def main():\n try: x()\n except OSError: return 1\n return 0\nsys.exit(main())")
    assert [[b.condition.text for b in end.branches] for end in found.exits] == [["except OSError"], []]


OUTPUTS = [
    ("py", "def say(o): print(json.dumps(o))\no = {}\no['a'] = {'b': f'x{y()}'}\nsay(o)", [{"a": {"b": "x…"}}]),
    ("py", "json.dump({'a': 'x' if y() else 'z', **y()}, sys.stdout)", [{"a": "x", "…": "…"}, {"a": "z", "…": "…"}]),
    ("py", "print('{\"a\": true}')", [{"a": True}]),
    ("js", "const say = (a, b) => process.stdout.write(JSON.stringify({a, b}) + '\\n'); say(1)", [{"a": 1}]),
    ("js", "console.log(JSON.stringify(x()))", [None]),
]


@pytest.mark.parametrize(("suffix", "text", "data"), OUTPUTS)
def test_printed_objects(suffix, text, data):
    assert [output.data for output in read(suffix, text).outputs] == data
    assert not read(suffix, text, flow=Flow(stdout="captured")).outputs


FILES = [
    ("py", "with open(os.environ['CLAUDE_ENV_FILE'], 'a') as f: f.write('A=1')", "${CLAUDE_ENV_FILE}"),
    ("py", "(Path(__file__).resolve().parent.parent / 'x').write_text('A=1')", ROOT + "x"),
    ("js", "fs.appendFileSync(path.join(require('os').tmpdir(), 'x'), 'A=1')", "${TMPDIR}/x"),
    ("mjs", "import {writeFile} from 'fs/promises'; writeFile(new URL('../x', import.meta.url), 'A=1')", ROOT + "x"),
]


@pytest.mark.parametrize(("suffix", "text", "path"), FILES)
def test_writes(suffix, text, path):
    found = read(suffix, text)
    assert [effect[:2] for effect in found.effects] == [("write", path)]
    assert [written[:2] for written in found.written] == [(path, "A=1")]


@pytest.mark.parametrize(
    ("suffix", "text"),
    [("py", "os.getenv('A', 'x'); os.environ.get('B', '')"), ("js", "process.env.A || 'x'; process.env.B ?? ''")],
)
def test_defaults(suffix, text):
    assert [(v.name, v.has_default) for v in read(suffix, text).variables] == [("A", True), ("B", False)]


def test_programs_and_network():
    text = "import urllib.request as u\nsubprocess.run(['gh', sys.argv[1]])\nu.urlopen(u.Request('https://a.test'))"
    found = follow("py", text, arguments=("pr",))
    assert (found.started, found.reached) == ([(["gh", "pr"], "stdout")], ["https://a.test"])
    found = follow("js", "require('util').promisify(cp.exec)('git push'); require('https').get({host: 'a.test'})")
    assert (found.started, found.reached) == ([("git push", "captured")], ["a.test"])


@pytest.mark.parametrize(
    ("suffix", "text", "name", "library"),
    [
        ("py", "sys.path.insert(0, os.getenv('CLAUDE_PLUGIN_ROOT'))\nfrom lib import b\nb.go(2)", "lib/b.py", "py"),
        ("py", "import b\nb.go(2)", "hooks/b.py", "py"),
        ("js", "require(path.join(__dirname, '..', 'lib', 'b')).go(2)", "lib/b.js", "js"),
        ("ts", "import {go} from './b.js'; go(2)", "hooks/b.ts", "ts"),
    ],
)
def test_own_modules(suffix, text, name, library):
    sources = {
        "py": "import sys\ndef go(n): sys.exit(n)\nif __name__ == '__main__': go(1)",
        "js": "function go(n) { process.exit(n) } module.exports = {go}; if (require.main === module) go(1)",
        "ts": "export function go(n: number): never { process.exit(n) }",
    }
    found = read(suffix, text, {name: sources[library]})
    assert ([end.code for end in found.exits], found.gaps) == ([2], [])


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        *[("py", t) for t in ("exec(x)", "import boto3", "__import__(x())", "getattr(os, x())()", "map(os.system, x)")],
        *[("js", t) for t in ("new Function(x)", "require(x())", "cp[x()]()", "x.map(cp.exec)", "globalThis[x()]()")],
        ("py", "def ("),
        pytest.param("js", "[" * 5000 + "]" * 5000, id="deep"),
        pytest.param("js", "a;" * 250_000, id="large"),
    ],
)
def test_gaps(suffix, text):
    assert read(suffix, text).gaps


def test_harmless_packages_are_no_gap():
    assert not read("py", "import yaml\nyaml.safe_load(x)").gaps
    assert not read("js", "require('chalk').red('x')").gaps


def test_mangled_sources_are_read_to_the_end():
    chance, samples = random.Random(3), [row[:2] for row in PAYLOADS + EXITS + OUTPUTS + FILES]
    for _ in range(1000):
        suffix, text = chance.choice(samples)
        for _ in range(chance.randint(1, 4)):
            other, cut = chance.choice(samples)[1], chance.randrange(len(text) + 1)
            start = chance.randrange(len(other))
            text = text[:cut] + other[start : start + chance.randint(0, 20)] + text[cut + chance.randint(0, 9) :]
        assert "it could not be read to the end" not in [gap.reason for gap in read(suffix, text).gaps], text
