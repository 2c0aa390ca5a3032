"""Whatever a real run of Python or JavaScript starts is an effect of that line, or a gap stands there."""

import pytest
from analysis.code_runs import followed, lines_with_gaps, missed, ship, started
from analysis.generated_code import program

SEEDS = range(200)
LANGUAGES = ["py", pytest.param("js", marks=pytest.mark.needs("node"))]
HEADS = {
    "py": "import asyncio, atexit, collections, contextlib, copy, functools, json, os, sys, threading\n"
    "from subprocess import run\nA = os.environ.get('A')\n",
    "js": "const cp = require('child_process'), run = cp.spawnSync, A = process.env.A;\n",
}
PYTHON = [
    "import enum\nclass E(str, enum.Enum): A = 'a'\nif E('a') == E.A: run(['p'])",
    "class B:\n  @classmethod\n  def a(c): run(['p'])\nclass C(B):\n  @classmethod\n  def a(c): super().a()\nC.a()",
    "from dataclasses import dataclass as d\n@d\nclass B: b: str\n@d\nclass C(B): c: str\n@d\nclass D(C): e: str\n"
    "run([D('p', 'q', 'r').e])",
    "if not 'ab'.startswith(('a' if A else 'x', 'y')): run(['p'])",
    "s = set(); s.add('a'); s.add('a')\nif len(s) < 2: run(['x'])",
    "x = {'a': 'p'}; y = x\nx |= {'a': 'q'}\nrun([y['a']])",
    "x = ('a',); y = x\nx += ('b',)\nrun([y[-1]])",
    "x = {'a'}; y = x\nx |= {'b'}\nfor p in y: run([p])",
    "d = collections.defaultdict(list, {'a': ['p']})\nfor v in d.values(): run([v[0]])",
    "class C:\n  def __getattr__(self, n): return lambda: run(['p'])\nC().go()",
    "class C:\n  def __init__(s): s.d = {'a': 'p'}\n  def __setitem__(s, k, v): s.d[k] = v\n"
    "  def __getitem__(s, k): return s.d[k]\nc = C(); c['a'] = 'q'\nrun([c['a']])",
    "class B:\n  all = []\n  def __init_subclass__(c): B.all.append(c)\nclass C(B):\n  def go(s): run(['p'])\n"
    "for c in B.all: c().go()",
    "class B: pass\nclass C(B):\n  def go(s): run(['p'])\nfor c in B.__subclasses__(): c().go()",
    "class B:\n  def check_a(s): run(['p'])\nclass C(B): pass\ngetattr(C(), 'check_' + ('a' + A)[0])()",
    "def cmd_a(): run(['p'])\nlocals()['cmd_a']()",
    "def cmd_a(): run(['p'])\nvars()['cmd_a']()",
    "class B:\n  def go(s): run(['p'])\nclass M:\n  def go(s): super().go()\nclass C(M, B): pass\nC().go()",
    "class C:\n  def go(s): run(['p'])\ntype(C())().go()",
    "class C:\n  def __init__(s, **k): s.x = 'p'; s.__dict__.update(k)\nrun([C(x='q').x])",
    "class C:\n  def __init__(s, **k): s.x = 'p'; vars(s).update(k)\nrun([C(x='q').x])",
    "class C:\n  def __init__(s): s._x = 'p'\n  @property\n  def x(s): return s._x\n  @x.setter\n"
    "  def x(s, v): s._x = v + 'z'\nc = C(); c.x = 'q'\nrun([c.x])",
    "def f(x=[]):\n  x.append('p' if not x else 'q'); return x\nf(); run([f()[-1]])",
    "def f():\n  try: return 'p'\n  finally:\n    global x; x = 'q'\nx = 'z'; f(); run([x])",
    "l = ['p', 'q']; del l[:1]; run([l[0]])",
    "l = collections.deque(['p']); l.extendleft(['q']); run([l[0]])",
    "l = collections.deque(['p', 'q']); l.rotate(); run([l[0]])",
    "l = collections.deque(['p'], maxlen=1); l.append('q'); run([l[0]])",
    "d = {'a': 'p'}; d.update(**json.loads(os.environ['A'][:0] + '{\"a\": \"q\"}')); run([d['a']])",
    "d = {1: 'p'}\nfor k in d:\n  if k == 1: run(['q'])",
    "def p(): run(['p'])\nd = {p: 'x'}\nfor f in d: f()",
    "def p(): run(['p'])\nd = {('a', 'b'): p}\nd['a', 'b']()",
    "import typing\nclass T(typing.NamedTuple):\n  a: str\n  f: object\na, f = T('x', lambda: run(['p'])); f()",
    "class C:\n  def __enter__(s): pass\n  def __exit__(s, *a): return True\nwith C(): raise ValueError()\nrun(['p'])",
    "@contextlib.contextmanager\ndef g():\n  try: yield\n  except ValueError: pass\nwith g(): raise ValueError()\n"
    "run(['p'])",
    "def f(n, c):\n  if n > 2: run([c]); return\n  f(n + 1, c if n < 2 else 'q')\nf(0, 'p')",
    "n = 0\ndef f():\n  global n; n += 1\n  if n > 4: run(['p'])\n  else: f()\nf()",
    "def f():\n  x = 1; x = 2; x = 3; x = 4; x = 5; x = 6\n  for k in d: run([k])\nd = {'p': 1}; f(); d['q'] = 1; f()",
    "os.environ['P'] = 'p'; del os.environ['P']; run([os.environ.get('P', 'q')])",
    "os.environ['P'] = 'p'; os.environ.pop('P'); run([os.environ.get('P', 'q')])",
    "os.environ['P'] = 'p'; os.environ['PQ'[:len(A) * 0 + 1]] = 'q'; run([os.environ['P']])",
    "q = ['a']\nfor x in q:\n  if len(q) < 2: q.append('b')\n  run([x])",
    "a = {'k': 'p'}; b = copy.deepcopy(a); b['k'] = 'q'; run([a['k']])",
    "x = 'p'\ndef g():\n  yield 1\n  run([x])\nfor _ in g(): x = 'q'",
    "x = 'p'\n@contextlib.contextmanager\ndef g():\n  yield\n  run([x])\ndef f():\n  global x\n"
    "  with g(): x = 'q'; return\nf()",
    "x = 'p'; atexit.register(lambda: run([x]))\nif A: sys.exit()\nx = 'q'",
    "async def f(): sys.exit()\nc = f(); run(['p']); asyncio.run(c)",
    "x = 'p'\ndef f():\n  global x; x = 'q'; raise ValueError()\nt = threading.Thread(target=f); t.start(); "
    "t.join(); run([x])",
    "d = {}; d.pop('b', None)\nif A: d['b'] = 1\nrun(['p'])",
    "l, a, b, c = [], 'p', 'p', 'p'\nfor _ in range(5): l = [*l, a]; a, b, c = b, c, 'q'\nrun([l[-1]])",
]
JAVASCRIPT = [
    "const f = async () => {}, pending = A ? f() : null; if (pending) run('p');",
    "if (!new Set().size && ' a'.split(/\\s+/).length === 2) run('p');",
    "let x = 'p'; (async () => { x = 'q'; await 0; x = 'r' })(); run(x);",
    "async function main() {} main().then(() => run('p'));",
    "const f = () => run('p'); (function () { 'use strict'; if (A) { function f() {} } f() })();",
    "const l = ['p']; l.forEach((x, i, all) => { all[i] = 'q' }); run(l[0]);",
    "['p'].forEach(function () { run(this.a || 'z') }, {a: 'q'});",
    "JSON.stringify({get a() { run('p') }});",
    "`${{toString() { run('p'); return '' }}}`;",
    "for (const f of {*[Symbol.iterator]() { yield () => run('p') }}) f();",
    "class C { static go() { run('p') } go() { run('q') } } C.go();",
    "class C { constructor() { return {a: 'p'} } } run(new C().a || 'z');",
    "if (A) { function f() { run('p') } } if (A) f();",
    "const o = null; o?.go(process.exit()); run('p');",
    "if ('abc'.substring(2, 0) === 'ab' && '😀'.length === 2 && 'a'.padStart && {}.toString) run('p');",
    "const s = new Set(['a']); s.add('a'); if ([...s].length === 1) run('p');",
    "const m = new Map([[() => run('p'), 1]]); for (const [f] of m) f();",
    "const m = new Map([[{go() { run('p') }}, 1]]); for (const k of m.keys()) k.go();",
    "const m = new Map([[1, 'p']]); for (const k of m.keys()) if (k === 1) run('p');",
    "const l = ['p']; Array.prototype.push.apply(l, ['q']); run(l[1] || 'z');",
    "const l = ['p']; [].push.call(l, 'q'); run(l[1] || 'z');",
    "function f() { run([].slice.call(arguments)[0] || 'z') } f('p');",
    "const l = ['p']; l['0'] = 'q'; run(l[0]);",
    "const l = [, 'p']; run(l[1] || 'z');",
    "const l = ['p', 'q']; l.copyWithin(0, 1); run(l[0]);",
    "const l = ['p']; Object.assign(l, ['q']); run(l[0]);",
    "const o = {a: 'p'}; Reflect.set(o, 'a', 'q'); run(o.a);",
    "const o = {}; Object.setPrototypeOf(o, {a: 'p'}); if (o.a) run(o.a);",
    "const o = {__proto__: {go() { run('p') }}}; o.go();",
    "function B() {} B.prototype.go = () => run('p'); function C() {} require('util').inherits(C, B); new C().go();",
    "const o = {a: 'p'}; new Proxy(o, {}).a = 'q'; run(o.a);",
    "class B { x = 'p' } class C extends B { x = 'q' } run(new C().x);",
    "class B { constructor() { this.x = 'p' } } class C extends B { x = 'q'; "
    "constructor() { super() } } run(new C().x);",
    "class C {} if (new C() instanceof C && C.name === 'C') run('p');",
    "function f() {} if (f.name) run(f.name);",
    "if (1 !== true && 0 !== false) run('p');",
    "const {a, ...r} = {a: 'p'}; if (!r.a) run('q');",
    "new Promise((_, no) => no(() => run('p'))).catch(f => f());",
    "(async () => { throw {go() { run('p') }} })().catch(e => e.go());",
    "let go; const p = new Promise(ok => { go = ok }); p.then(f => f()); go(() => run('p'));",
    "let n = 0; function t() { if (++n > 5) run('p'); else setTimeout(t) } t();",
    "function t(n) { if (n > 5) run('p'); else setTimeout(() => t(n + 1)) } t(0);",
    "function t(l) { if (!l.length) return; run(l[0]); setTimeout(() => t(l.slice(1))) } t(['a', 'b', 'c', 'd', 'e']);",
    "function t(l) { if (!l.length) return; l[0](); "
    "t(l.slice(1)) } t([() => 1, () => 2, () => 3, () => 4, () => run('p')]);",
    "const wrap = f => (...a) => f(...a); wrap(wrap(wrap(wrap(wrap(wrap(wrap(p => run(p))))))))('p');",
    "const walk = t => { t.go?.(); if (t.next) walk(t.next) }; "
    "walk({next: {next: {next: {next: {go() { run('p') }}}}}});",
    "for (let i = 0; i < 2; i++) setTimeout(() => run(['p', 'q'][i] || 'z'));",
    "const o = {...cp}; o.spawnSync('p');",
    "const o = Object.assign({}, cp); o.spawnSync('p');",
    "const {exec, ...rest} = cp; rest.spawnSync('p');",
    "const o = Object.create(cp); o.spawnSync('p');",
    "Reflect.apply(cp.spawnSync, null, ['p']);",
    "const tag = (s, f) => f(); tag`p${() => run('p')}`;",
    "process.env.P = 'p'; delete process.env.P; run(process.env.P || 'q');",
    "const d = {a: 'p'}; function f() { let x = 1; x = 2; x = 3; x = 4; x = 5; for (const k in d) run(d[k]) } f(); "
    "d.b = 'q'; f();",
    "const o = {a: 'p'}; const l = new Array(); l.push(o); l[0].a = 'q'; run(o.a);",
    "let x = 'p'; ['q', 'r'].some(a => x = a); run(x);",
    "const o = {set a(v) { this.b = v }, b: 'p'}; o.a = 'q'; run(o.b);",
    "let x = 'p'; (async () => { await 0; run(x) })(); x = 'q';",
    "let x = 'p'; Promise.resolve().then(() => { x = 'q' }); run(x);",
    "let x = 'p'; const e = new (require('events'))(); e.on('x', () => { x = 'q' }); x = 'r'; e.emit('x'); run(x);",
]


@pytest.mark.parametrize("suffix", LANGUAGES)
def test_generated_programs(suffix, tmp_path):
    programs = [program(suffix, seed) for seed in SEEDS]
    folders = [ship(tmp_path / str(seed), files) for seed, files in zip(SEEDS, programs, strict=True)]
    telling = 0
    for files, folder, runs in zip(programs, folders, started(suffix, folders), strict=True):
        behaviour = followed(folder)
        assert not missed(behaviour, runs), files[f"main.{suffix}"]
        telling += bool(runs) and not lines_with_gaps(behaviour)
    assert telling > 0.8 * len(SEEDS)


@pytest.mark.parametrize("suffix", LANGUAGES)
def test_programs_that_are_easy_to_get_wrong(suffix, tmp_path):
    texts = PYTHON if suffix == "py" else JAVASCRIPT
    folders = [ship(tmp_path / str(n), {f"main.{suffix}": HEADS[suffix] + text}) for n, text in enumerate(texts)]
    runs = dict(zip(texts, started(suffix, folders), strict=True))
    assert all(runs.values()), [text for text in texts if not runs[text]]
    assert not [text for text, folder in zip(texts, folders, strict=True) if missed(followed(folder), runs[text])]


def test_the_comparison_sees_a_miss(tmp_path):
    behaviour = followed(ship(tmp_path, {"main.py": "import subprocess\nsubprocess.run(['p', 'a'])\n"}))
    assert not missed(behaviour, {(2, ("p", "a"))})
    others = {(1, ("p", "a")), (2, ("q", "a")), (2, ("p", "b"))}
    assert set(missed(behaviour, others)) == others
