"""What Python and JavaScript hooks are seen to read, print, write and exit with."""

import itertools
import random

import pytest
from analysis.code_runs import followed, ship

ROOT = "${CLAUDE_PLUGIN_ROOT}/"
PY = "import json, os, sys, subprocess\nfrom pathlib import Path\n"
JS = "const fs = require('fs'), path = require('node:path'), cp = require('child_process');\n"


@pytest.fixture
def read(tmp_path):
    numbers = itertools.count()

    def read(suffix, text, files=None, after=""):
        script = {f"hooks/a.{suffix}": (PY if suffix == "py" else JS) + text}
        return followed(ship(tmp_path / str(next(numbers)), script | (files or {}), after))

    return read


def touched(behaviour, *kinds):
    return {effect.target.shown for effect in behaviour.effects if effect.kind in kinds}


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
def test_payload(read, suffix, text):
    found = read(suffix, text)
    assert {field.keys for field in found.fields} == {("tool_name",)}
    assert [comparison[:2] for comparison in found.comparisons] == [(("tool_name",), ("Bash",))]
    assert not found.gaps
    assert not read(suffix, text, after="< /dev/null").fields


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
def test_exits(read, suffix, text, codes):
    assert {end.code for end in read(suffix, text).exits} == set(codes)
    assert {end.code for end in read(suffix, text, after="; exit 0").exits} == {0}


def test_an_exit_keeps_the_branches_of_its_return(read):
    found = read("py", "def main():\n try: x()\n except OSError: return 1\n return 0\nsys.exit(main())")
    assert [[b.condition.text for b in end.when.branches] for end in found.exits] == [["except OSError"], []]


OUTPUTS = [
    ("py", "def say(o): print(json.dumps(o))\no = {}\no['a'] = {'b': f'x{y()}'}\nsay(o)", [{"a": {"b": "x…"}}]),
    ("py", "json.dump({'a': 'x' if y() else 'z', **y()}, sys.stdout)", [{"a": "x", "…": "…"}, {"a": "z", "…": "…"}]),
    ("py", "print('{\"a\": true}')", [{"a": True}]),
    ("js", "const say = (a, b) => process.stdout.write(JSON.stringify({a, b}) + '\\n'); say(1)", [{"a": 1}]),
    ("js", "console.log(JSON.stringify(x()))", [None]),
]


@pytest.mark.parametrize(("suffix", "text", "data"), OUTPUTS)
def test_printed_objects(read, suffix, text, data):
    assert [output.data for output in read(suffix, text).outputs] == data
    assert not read(suffix, text, after="> /dev/null").outputs


FILES = [
    ("py", "with open(os.environ['CLAUDE_ENV_FILE'], 'a') as f: f.write('A=1')", "${CLAUDE_ENV_FILE}"),
    ("py", "(Path(__file__).resolve().parent.parent / 'x').write_text('A=1')", ROOT + "x"),
    ("js", "fs.appendFileSync(path.join(require('os').tmpdir(), 'x'), 'A=1')", "${TMPDIR}/x"),
    ("mjs", "import {writeFile} from 'fs/promises'; writeFile(new URL('../x', import.meta.url), 'A=1')", ROOT + "x"),
]


@pytest.mark.parametrize(("suffix", "text", "path"), FILES)
def test_writes(read, suffix, text, path):
    found = read(suffix, text)
    assert [(one.kind, one.target.shown) for one in found.effects if one.kind != "env"] == [("write", path)]
    assert [(one.path.shown, one.text.shown) for one in found.written] == [(path, "A=1")]


@pytest.mark.parametrize(
    ("suffix", "text"),
    [("py", "os.getenv('A', 'x'); os.environ.get('B', '')"), ("js", "process.env.A || 'x'; process.env.B ?? ''")],
)
def test_defaults(read, suffix, text):
    assert [(v.name, v.has_default) for v in read(suffix, text).variables[1:]] == [("A", True), ("B", False)]


def test_programs_and_network(read):
    text = "import urllib.request as u\nsubprocess.run(['gh', sys.argv[1]])\nu.urlopen(u.Request('https://a.test'))"
    assert touched(read("py", text, after="pr"), "run", "network") >= {"gh pr", "a.test"}
    found = read("js", "require('util').promisify(cp.exec)('git push'); require('https').get({host: 'a.test'})")
    assert touched(found, "run", "network") >= {"git push", "a.test"}


@pytest.mark.parametrize(
    ("suffix", "text", "name", "library"),
    [
        ("py", "sys.path.insert(0, os.getenv('CLAUDE_PLUGIN_ROOT'))\nfrom lib import b\nb.go(2)", "lib/b.py", "py"),
        ("py", "import b\nb.go(2)", "hooks/b.py", "py"),
        ("js", "require(path.join(__dirname, '..', 'lib', 'b')).go(2)", "lib/b.js", "js"),
        ("ts", "import {go} from './b.js'; go(2)", "hooks/b.ts", "ts"),
    ],
)
def test_own_modules(read, suffix, text, name, library):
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
def test_gaps(read, suffix, text):
    assert read(suffix, text).gaps


def test_lists_that_multiply_use_up_the_steps(read):
    found = read("js", "let l = ['a', 'b'];" + "if (x()) l = l.slice(); l.reverse();" * 40)
    assert [gap.kind for gap in found.gaps] == ["limit"]


def test_harmless_packages_are_no_gap(read):
    assert not read("py", "import yaml\nyaml.safe_load(x)").gaps
    assert not read("js", "require('chalk').red('x')").gaps


def test_mangled_sources_are_read_to_the_end(read):
    chance, samples = random.Random(3), [row[:2] for row in PAYLOADS + EXITS + OUTPUTS + FILES]
    for _ in range(400):
        suffix, text = chance.choice(samples)
        for _ in range(chance.randint(1, 4)):
            other, cut = chance.choice(samples)[1], chance.randrange(len(text) + 1)
            start = chance.randrange(len(other))
            text = text[:cut] + other[start : start + chance.randint(0, 20)] + text[cut + chance.randint(0, 9) :]
        assert f"hooks/a.{suffix}" in read(suffix, text).files, text
