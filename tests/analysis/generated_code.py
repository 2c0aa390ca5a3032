"""Seeded programs in Python and JavaScript.

A form is text with holes. `<kind>` is filled with a form of that kind, and `<B>` with a block of statements. `<N>` is
a number that is the same throughout one form, `<w>` a new word, and `<k>` one of a few keys. Each start of a program
has a line of its own. No form empties a list or removes the key `a`, so few programs fail.
"""

import random
import re
import textwrap
from itertools import count

PYTHON = {
    "S": ["s0", "s1"],
    "L": ["l0", "l1"],
    "D": ["d0", "d1"],
    "O": ["o0", "o1"],
    "s": [
        *["<w>", "<w>", "<w>", "<S>", "<S>", "<S>", "<L>[0]", "<L>[-1]", "<D>['a']", "<O>.name", "<O>.get()"],
        *[
            "<D>.get(<k>, <w>)",
            "(<s> if <c> else <s>)",
            "f0(<s>)",
            "lib.swap(<s>)",
            "lib.kept",
            "(<D>.get(<k>) or <s>)",
        ],
        *[
            "pick(<s>)",
            "pick(<s>, b=<s>)",
            "pick(*<L>[:2])",
            "pick(**{'a': <s>})",
            "<O>.shown",
            "<D>.setdefault(<k>, <s>)",
        ],
        "next((x for x in <L> if x != <S>), <w>)",
    ],
    "l": [
        *["[<s>]", "[<s>, <s>]", "<L>", "<L>", "<L>[:]", "[*<L>, <s>]", "<L> + [<s>]", "list(<D>.values())"],
        *["[f0(x) for x in <L>[:3]]", "list(reversed(<L>))", "copy.copy(<L>)", "list(map(f0, <L>[:3]))"],
    ],
    "d": ["{'a': <s>}", "{'a': <s>, <k>: <s>}", "<D>", "{**<D>, <k>: <s>}", "dict(<D>, b=<s>)", "copy.deepcopy(<D>)"],
    "c": [
        *[
            "os.environ.get('A')",
            "os.environ.get('B')",
            "os.environ.get('C')",
            "not <c>",
            "(<c> and <c>)",
            "(<c> or <c>)",
        ],
        *["flag", "<S> == <S>", "<S> != 'w1'", "<S> in <L>", "<k> in <D>", "len(<L>) > 1", "n == 1", "n < 2"],
    ],
    "simple": [
        *["subprocess.run([<s>])"] * 6,
        *["subprocess.run(<l>)", "<S> = <s>", "<S> = <s>", "<S> = <s>", "<L> = <l>", "<D> = <d>", "<L>.append(<s>)"],
        *[
            "<L>.insert(0, <s>)",
            "<L>[0] = <s>",
            "<L> += [<s>]",
            "<L>.reverse()",
            "<D>[<k>] = <s>",
            "<D>.pop('b', None)",
        ],
        *["<D>.update(<d>)", "<O>.name = <s>", "<O>.put(<s>)", "<O> = <O>", "<O> = Box(<s>)", "<O> = Crate(<s>)"],
        *["flag = not flag", "flag = bool(<c>)", "n += 1", "s0, s1 = <s>, <s>", "f0(<s>)", "lib.kept = <s>"],
        *["lib.fill(<L>, <s>)", "f0 = lambda a, b=<S>: b", "f0 = lib.constant(<s>)", "if <c>: raise ValueError()"],
        "if <c> and <c>: sys.exit(0)",
    ],
    "in loop": ["if <c>: break", "if <c>: continue"],
    "in function": ["if <c>: return <s>"],
    "compound": [
        "if <c>:\n<B>",
        "if <c>:\n<B>\nelse:\n<B>",
        "for <S> in list(<l>)[:3]:\n<LOOP>",
        "for <S> in [<s>, <s>]:\n<LOOP>\nelse:\n<B>",
        "for _ in range(3):\n<LOOP>",
        "for _, <S> in list(<D>.items()):\n<LOOP>",
        "i<N> = 0\nwhile i<N> < 2 and <c>:\n    i<N> += 1\n<LOOP>",
        "q<N> = [<w>]\nfor <S> in q<N>:\n    if len(q<N>) < 2: q<N>.append(<s>)\n<LOOP>",
        "try:\n<B>\nexcept ValueError:\n<B>",
        "try:\n<B>\nfinally:\n<B>",
        "match <S>:\n    case 'w1' | 'w2':\n        <simple>\n    case _:\n        <simple>",
        "def g<N>(a):\n<DEF>\n    return <s>\n<simple>\n<S> = g<N>(<s>)\n<simple>\ng<N>(<s>)",
        "def g<N>(a):\n<DEF>\n    return a\nfor _ in range(2): <S> = g<N>(<s>)",
        "def g<N>(k, a):\n<DEF>\n    if k: g<N>(k - 1, <s>)\n    subprocess.run([a])\n    return <s>\n"
        "<S> = g<N>(3, <s>)",
        "def g<N>():\n<DEF>\n    return <w>\nt<N> = {'x': g<N>, 'y': lambda: <s>}\n<S> = t<N>['x' if <c> else 'y']()",
        "def g<N>():\n    <G>\n    yield <s>\n    <simple>\n    yield <s>\nfor <S> in g<N>():\n<LOOP>",
        "@contextlib.contextmanager\ndef g<N>():\n    <G>\n    <simple>\n    yield\n    <simple>\nwith g<N>():\n<B>",
        "class W<N>:\n    def __enter__(self): pass\n"
        "    def __exit__(self, *a):\n        <G>\n        <simple>\nwith W<N>():\n<B>",
        "@lib.twice\ndef g<N>(a):\n<DEF>\n    return a\n<S> = g<N>(<s>)",
        "def g<N>():\n<DEF>\natexit.register(g<N>)",
        "def g<N>():\n<DEF>\nt<N> = threading.Thread(target=g<N>)\n<simple>\nt<N>.start(); t<N>.join()",
        "async def g<N>():\n<DEF>\nc<N> = g<N>()\n<simple>\nlib.drive(c<N>)",
    ],
    "main": """\
import atexit, contextlib, copy, os, subprocess, sys, threading
import lib
from lib import Box, Crate, pick
s0, s1, flag, n = <w>, <w>, False, 0
l0, l1, d0, d1 = [<w>], [<w>, <w>], {'a': <w>}, {'a': <w>, 'b': <w>}
o0, o1, f0 = Box(<w>), Crate(<w>), lambda a: a
<BODY>
subprocess.run([s0])
subprocess.run([s1])
subprocess.run(<L>)
subprocess.run([<D>['a']])
subprocess.run([<O>.name])
""",
    "lib": """\
import asyncio, functools
kept = 'kept'
def swap(new):
    global kept
    old, kept = kept, new
    return old
def pick(a, b=None): return b or a
def fill(items, *more): items.extend(more)
def constant(value): return lambda _: value
def drive(coroutine): asyncio.run(coroutine)
def twice(function):
    @functools.wraps(function)
    def wrapper(*given, **named):
        function(*given, **named)
        return function(*given, **named)
    return wrapper
class Box:
    def __init__(self, name): self.name = name
    def get(self): return self.name
    def put(self, name): self.name = name
    @property
    def shown(self): return self.get()
class Crate(Box):
    spare = 'spare'
    def get(self): return self.spare
    def put(self, name):
        self.spare = self.name
        super().put(name)
""",
}

JAVASCRIPT = {
    **{kind: PYTHON[kind] for kind in "SLDO"},
    "s": [
        *["<w>", "<w>", "<w>", "<S>", "<S>", "<S>", "<L>[0]", "<L>.at(-1)", "<D>.a", "<O>.name", "<O>.get()"],
        *["(<D>[<k>] ?? <w>)", "(<c> ? <s> : <s>)", "f0(<s>)", "lib.swap(<s>)", "lib.kept", "(<D>[<k>] || <s>)"],
        *["pick(<s>)", "pick(<s>, {b: <s>})", "pick(...[<s>])", "pick.call(null, <s>, <D>)", "<O>.shown"],
        *["(<D>[<k>] ??= <s>)", "(<L>.find(x => x !== <S>) || <w>)", "<L>.reduce((a, b) => <c> ? a : b)"],
    ],
    "l": [
        *["[<s>]", "[<s>, <s>]", "<L>", "<L>", "<L>.slice()", "[...<L>, <s>]", "<L>.concat(<s>)", "Object.values(<D>)"],
        *["<L>.map(x => f0(x))", "[...new Set(<L>)]", "<L>.filter(Boolean)", "[<L>, [<s>]].flat()"],
    ],
    "d": [
        "{a: <s>}",
        "{a: <s>, [<k>]: <s>}",
        "<D>",
        "{...<D>, [<k>]: <s>}",
        "Object.assign({}, <D>)",
        "structuredClone(<D>)",
    ],
    "c": [
        *["process.env.A", "process.env.B", "process.env.C", "!(<c>)", "(<c> && <c>)", "(<c> || <c>)", "flag"],
        *["<S> === <S>", "<S> !== 'w1'", "<L>.includes(<S>)", "<k> in <D>", "<L>.length > 1", "n === 1", "n < 2"],
    ],
    "simple": [
        *["cp.spawnSync(<s>);"] * 6,
        *["cp.spawnSync(<w>, <l>);", "<S> = <s>;", "<S> = <s>;", "<S> = <s>;", "<L> = <l>;", "<D> = <d>;"],
        *["<L>.push(<s>);", "<L>.unshift(<s>);", "<L>[0] = <s>;", "<L>.splice(0, 1, <s>);", "<L>.reverse();"],
        *["<D>[<k>] = <s>;", "delete <D>.b;", "Object.assign(<D>, <d>);", "<O>.name = <s>;", "<O>.put(<s>);"],
        *["<O> = <O>;", "<O> = new Box(<s>);", "<O> = new Crate(<s>);", "flag = !flag;", "flag = !!(<c>);", "n++;"],
        *["[s0, s1] = [<s>, <s>];", "({a: s0, b: s1 = <s>} = <D>);", "f0(<s>);", "lib.kept = <s>;", "<O>.shown = <s>;"],
        *["lib.fill(<L>, <s>);", "f0 = lib.constant(<s>);", "f0 = <O>.get.bind(<O>);", "if (<c>) throw new Error();"],
        "if (<c> && <c>) process.exit(0);",
    ],
    "in loop": ["if (<c>) break;", "if (<c>) continue;"],
    "in function": ["if (<c>) return <s>;"],
    "in async": ["await null;", "await lib.sleep();", "<S> = await Promise.resolve(<s>);"],
    "compound": [
        "if (<c>) {\n<B>\n}",
        "if (<c>) {\n<B>\n} else {\n<B>\n}",
        "for (<S> of <l>.slice(0, 3)) {\n<LOOP>\n}",
        "for (let i = 0; i < 3; i++) {\n<LOOP>\n}",
        "for (const key in {...<D>}) {\n<S> = <D>[key] || <w>;\n<LOOP>\n}",
        "let i<N> = 0;\ndo {\n<LOOP>\n} while (i<N>++ < 2 && <c>);",
        "const q<N> = [<w>];\nfor (<S> of q<N>) {\nif (q<N>.length < 2) q<N>.push(<s>);\n<LOOP>\n}",
        "const q<N> = [];\nfor (let i = 0, a = <s>; i < 2; i++, a = <s>) q<N>.push(() => a);\n<S> = q<N>[0]();",
        "try {\n<B>\n} catch {\n<B>\n}",
        "try {\n<B>\n} finally {\n<B>\n}",
        "switch (<S>) {\ncase 'w1':\n<simple>\ncase 'w2':\n<simple>\nbreak;\ndefault:\n<simple>\n}",
        "function g<N>(a) {\n<DEF>\nreturn <s>;\n}\n<S> = g<N>(<s>);\n<simple>\ng<N>(<s>);",
        "function g<N>(k, a) {\n<DEF>\nif (k) g<N>(k - 1, <s>);\ncp.spawnSync(a);\nreturn <s>;\n}\n<S> = g<N>(3, <s>);",
        "const t<N> = {x() {\n<DEF>\nreturn <w>;\n}, y: () => <s>};\n<S> = t<N>[<c> ? 'x' : 'y']();",
        "function* g<N>() {\nyield <s>;\n<simple>\nyield <s>;\n}\nfor (<S> of g<N>()) {\n<LOOP>\n}",
        "<l>.slice(0, 3).forEach(a => {\n<S> = a;\n<DEF>\n});",
        "[<s>, <s>].some(a => {\n<S> = a;\n<DEF>\nreturn <c>;\n});",
        "setTimeout(() => {\n<DEF>\n}, 0);",
        "const e<N> = new EventEmitter();\ne<N>.on('x', () => {\n<DEF>\n});\n<simple>\ne<N>.emit('x');",
        "(async () => {\n<ASYNC>\n})().catch(() => {});",
        "(async () => {\n<ASYNC>\n})().then(() => {\n<DEF>\n});",
        "Promise.resolve(<s>).then(a => {\n<DEF>\nreturn a;\n}).then(a => {\ncp.spawnSync(a);\n});",
        "new Promise(done => setTimeout(() => done(<s>), 0)).then(a => {\n<S> = a;\n<DEF>\n});",
    ],
    "main": """\
const cp = require('child_process'), {EventEmitter} = require('events'), lib = require('./lib');
const {Box, Crate, pick} = lib;
let s0 = <w>, s1 = <w>, flag = false, n = 0;
let l0 = [<w>], l1 = [<w>, <w>], d0 = {a: <w>}, d1 = {a: <w>, b: <w>};
let o0 = new Box(<w>), o1 = new Crate(<w>), f0 = a => a;
<BODY>
cp.spawnSync(s0);
cp.spawnSync(s1);
cp.spawnSync(<w>, <L>);
cp.spawnSync(<D>.a);
cp.spawnSync(<O>.name);
""",
    "lib": """\
exports.kept = 'kept';
exports.swap = next => { const old = exports.kept; exports.kept = next; return old; };
exports.pick = (a, {b = a} = {}) => b;
exports.fill = (items, ...more) => items.push(...more);
exports.constant = value => () => value;
exports.sleep = () => new Promise(done => setTimeout(done, 0));
class Box {
  constructor(name) { this.name = name; }
  get() { return this.name; }
  put(name) { this.name = name; }
  get shown() { return this.get(); }
  set shown(name) { this.put(name); }
}
class Crate extends Box {
  spare = 'spare';
  get() { return this.spare; }
  put(name) { this.spare = this.name; super.put(name); }
}
Object.assign(exports, {Box, Crate});
""",
}
FORMS = {"py": PYTHON, "js": JAVASCRIPT}
GLOBALS = "global s0, s1, l0, l1, d0, d1, o0, o1, f0, flag, n"


class Generator:
    def __init__(self, suffix, seed):
        self.forms, self.chance = FORMS[suffix], random.Random(seed)
        self.words, self.numbers = count(1), count()

    def fill(self, form, depth=0, places=()):
        number = str(next(self.numbers))
        return re.sub(r"<(\w+)>", lambda hole: number if hole[1] == "N" else self.hole(hole[1], depth, places), form)

    def hole(self, kind, depth, places):
        if kind == "w":
            return f"'w{next(self.words)}'"
        if kind == "k":
            return self.chance.choice(["'a'", "'b'", "'c'"])
        if kind == "G":
            return GLOBALS
        if kind == "BODY":
            return self.block(self.chance.randint(2, 5), 0, ())
        inside = {
            "B": places,
            "LOOP": (*places, "in loop"),
            "DEF": ("in function",),
            "ASYNC": ("in function", "in async", "in async"),
        }
        if kind not in inside:
            return self.fill(self.chance.choice(self.forms[kind]), depth, places)
        block = self.block(self.chance.randint(1, 3) + 2 * (kind == "ASYNC"), depth + 1, inside[kind])
        if kind == "DEF" and self.forms is PYTHON:
            block = f"{GLOBALS}\n{block}"
        return textwrap.indent(block, "    ")

    def block(self, length, depth, places):
        kinds = ["simple"] * 3 + ["compound"] * (3, 1, 0)[depth] + list(places)
        return "\n".join(self.hole(self.chance.choice(kinds), depth, places) for _ in range(length))


def program(suffix, seed):
    """Its files by name."""
    forms = FORMS[suffix]
    return {f"main.{suffix}": Generator(suffix, seed).fill(forms["main"]), f"lib.{suffix}": forms["lib"]}
