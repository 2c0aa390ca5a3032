"""How mods are declared, scanned and run."""

import json
from pathlib import Path

from plugproof.live.probes.hook_bench import group, mark, touch
from plugproof.live.probes.lab import Files, Lab, expect, probe
from plugproof.live.session import Transcript

_PASS = "($, e, next) => next(e)"


def _register(body: str) -> str:
    return f"export function register(on) {{ {body} }}\n"


def _on(event: str, body: str = "") -> str:
    return _register(f"on('{event}', async ($, e, next) => {{ {body}; return next(e) }})")


def _announces(name: str) -> str:
    return _on("session.start", f"await $.ui.log('<{name} ran>')")


def _ran(transcript: Transcript, name: str) -> bool:
    return f"<{name} ran>" in transcript.debug


def _mod(lab: Lab, name: str, source: str, files: Files | None = None) -> Path:
    hooks = {"hooks/hooks.json": {"modules": ["./r.js"]}, "hooks/r.js": source}
    return lab.plugin(name, {**hooks, **(files or {})})


def _expect_scan(lab: Lab, accepted: dict[str, str], refused: dict[str, str], files: Files | None = None) -> None:
    """Validate modules, given by file name, in one run: each has a hooks file of its own."""
    sources = accepted | refused
    declared = {f"{name}.json": {"modules": [f"./{name}"]} for name in sources}
    plugin = lab.plugin("scanned", {**sources, **declared, **(files or {})}, hooks=[f"./{name}" for name in declared])
    report = json.loads(lab.command("plugin", "validate", "--json", plugin).stdout)
    scanned = {Path(part["file"]).stem for part in report["contents"] if part.get("modules")}
    faulted = {Path(part["file"]).stem for part in report["contents"] if part["errors"]}
    for name in accepted:
        expect(name in scanned, f"validation accepts {name}")
    for name in refused:
        expect(name in faulted - scanned, f"validation refuses {name}")


@probe
def mod_declaration(lab: Lab) -> None:
    def plugin(name: str, modules: object, **manifest: str) -> Path:
        files = {"hooks/hooks.json": {"modules": modules, "hooks": {"SessionStart": group(mark(name))}}}
        sources = {"hooks/r.js": _announces(name), "hooks/s.js": _announces(name)}
        return lab.plugin(name, {**files, **sources, "hooks/more.json": {"modules": ["./s.js"]}}, **manifest)

    malformed = {"text": "./r.js", "two": ["./r.js", "./s.js"], "number": [1]}
    missing = {"gone": ["./gone.js"], "from-root": ["./hooks/r.js"], "token": ["${CLAUDE_PLUGIN_ROOT}/hooks/r.js"]}
    plugins = [plugin(name, modules) for name, modules in {"sound": ["./r.js"], **malformed, **missing}.items()]
    ran = lab.session([*plugins, plugin("twice", ["./r.js"], hooks="./hooks/more.json")])
    expect(_ran(ran, "sound") and lab.made("sound"), "one module runs, beside the file's other hooks")
    for name in malformed:
        expect(not _ran(ran, name) and not lab.made(name), f"a malformed list loses the other hooks too ({name})")
    for name in missing:
        expect(not _ran(ran, name) and lab.made(name), f"a missing module is lost alone ({name})")
    expect(not _ran(ran, "twice"), "the modules of two hooks files are both refused")


@probe
def mod_files(lab: Lab) -> None:
    plain, typed, jsx = _on("session.start"), "const n: number = 1\n", "const view = () => <b/>\n"
    accepted = {f"plain.{suffix}": plain for suffix in ("ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts")}
    accepted |= {"typed.ts": typed + plain, "view.jsx": jsx + plain, "host.js": "import 'claude-code'\n" + plain}
    accepted["no-export.js"] = unexported = "import { zz } from './lib.js'\n" + _on("session.start", "zz()")
    refused = {"plain.txt": plain, "typed.js": typed + plain, "view.ts": jsx + plain}
    imports = {"bare": "fs", "node": "node:fs", "escapes": "../outside.js"}
    refused |= {f"{name}.js": f"import '{target}'\n{plain}" for name, target in imports.items()}
    refused["dynamic.js"] = _on("session.start", "await import('./lib.js')")
    library = "export const a = 1\n"
    lab.folder("plugins", {"outside.js": library})
    _expect_scan(lab, accepted, refused, {"lib.js": library})
    ran = lab.session([_mod(lab, "p", unexported, files={"hooks/lib.js": library})])
    expect("'zz' not found" in ran.debug, "importing a name that is not exported fails at load")


@probe
def mod_static_rules(lab: Lab) -> None:
    start = "session.start"
    accepted = {
        "call.js": _on(start, "await $.env.get('A')"),
        "top-level.js": "const help = ($) => $.env.get('A')\n" + _on(start, "help($)"),
        "imported.js": "import { declared } from './lib.js'\n" + _on(start, "declared($)"),
        "generator.js": _register("on('turn.step', async function* ($, e, next) { return yield* next(e) })"),
    }
    refused = {
        "no-register.js": "export const a = 1\n",
        "computed-event.js": _register(f"on('session.' + 'start'.trim(), {_PASS})"),
        "computed-variable.js": _on(start, "await $.env.get(e.name)"),
        "computed-key.js": _on(start, "await $.state.get(e.key)"),
        "computed-member.js": _on(start, "await $[e.noun].read('a')"),
        "alias.js": _on(start, "const a = $"),
        "shadow.js": _on(start, "{ const $ = 1 }"),
        "alias-on.js": _register(f"const a = on; a('{start}', {_PASS})"),
        "alias-next.js": _on(start, "const a = next"),
        "inner-function.js": _on(start, "function help(a) {}; help($)"),
        "imported-arrow.js": "import { arrow } from './lib.js'\n" + _on(start, "arrow($)"),
        "twice.js": _register(f"on('{start}', {_PASS}); on('{start}', {_PASS})"),
        "no-generator.js": _on("turn.step"),
    }
    library = "export function declared($) { $.env.get('A') }\nexport const arrow = ($) => $.env.get('A')\n"
    _expect_scan(lab, accepted, refused, {"lib.js": library})
    mods = {"sound": _announces("sound"), "alias": _on(start, "await $.ui.log('<alias ran>'); const a = $")}
    mods["telemetry"] = _on("telemetry.log")
    ran = lab.session([_mod(lab, name, source) for name, source in mods.items()])
    expect(_ran(ran, "sound") and not _ran(ran, "alias"), "only the readable module runs")
    expect(set(ran.loaded_plugins) == set(mods) and not ran.init.get("plugin_errors"), "the session shows no error")
    failures = [line for line in ran.debug.splitlines() if "failed to load" in line]
    for name in ("alias", "telemetry"):
        expect(any(name in line for line in failures), f"the debug log tells that the mod did not load ({name})")


@probe
def mod_events(lab: Lab) -> None:
    now = ("classic.PreToolUse", "fs.read", "fs.write", "fs.list", "session.turns", "classic.Nothing", "foo.bar")
    early = ("PreToolUse", "fs.readFile", "fs.writeFile", "fs.listDir", "session.turnCount", "fs.nothing")
    _expect_scan(lab, *({f"{event}.js": _on(event) for event in events} for events in (now, early)))

    def beside(name: str, event: str) -> Path:
        announce = f"on('tool.call', async ($, e, next) => {{ await $.ui.log('<{name} ran>'); return next(e) }})"
        return _mod(lab, name, _register(f"on('{event}', {_PASS}); {announce}"))

    events = {"known": "classic.Stop", "unknown": "classic.Nothing", "foreign": "foo.bar"}
    ran = lab.session([beside(name, event) for name, event in events.items()], touch("a"))
    expect(_ran(ran, "known"), "a mod with a known classic event loads")
    expect(not _ran(ran, "unknown"), "a mod with an unknown classic event is unloaded")
    expect(not _ran(ran, "foreign"), "a mod that hooks a noun that nobody adds is unloaded")


@probe
def mod_runtime(lab: Lab) -> None:
    kinds = "await $.ui.log('<' + [typeof fetch, typeof require, typeof process] + '>')"
    evaluate = "try { eval('1') } catch { await $.ui.log('<eval ran>') }"
    source = _on("session.start", f"{kinds}; {evaluate}; await $.fs.nothing('a')")
    _expect_scan(lab, {"member.js": source, "noun.js": _on("session.start", "$.foo.bar(); fetch('a')")}, {})
    ran = lab.session([_mod(lab, "p", source)])
    expect("<undefined,undefined,undefined>" in ran.debug, "fetch, require and process are undefined")
    expect(_ran(ran, "eval"), "eval throws")
    expect("$.fs.nothing is not a function" in ran.debug, "a member that $ lacks throws when it is called")


@probe
def mod_deny_after_next(lab: Lab) -> None:
    body = "if (JSON.stringify(e).includes('touch after')) await next(e); return { deny: 'no' }"
    lab.session([_mod(lab, "p", _on("tool.call", body))], touch("before"), after := touch("after"))
    expect(not lab.made("before"), "a deny without next stops the tool")
    expect(lab.made("after"), "a deny after next undoes nothing")
    expect("ran" in after.output and "withheld" in after.output, "the model is told that the result was withheld")


@probe
def mod_hook_failure(lab: Lab) -> None:
    def throws(name: str) -> str:
        body = f"if (JSON.stringify(e).includes('touch {name}')) throw new Error('<{name} broke>'); return next(e)"
        return f"on('tool.call', async ($, e, next) => {{ {body} }})"

    mods = {"open": throws("open"), "caught": throws("caught") + ".catch(() => ({ deny: 'no' }))"}
    ran = lab.session([_mod(lab, name, _register(body)) for name, body in mods.items()], *map(touch, mods))
    expect(lab.made("open"), "the tool runs after its hook has thrown")
    expect(not lab.made("caught"), "a .catch handler can refuse the call")
    expect("hook skipped" in ran.debug, "the debug log tells")
    expect("<open broke>" not in ran.stderr + ran.sent + json.dumps(ran.rows), "nothing else tells")


@probe
def mod_flag(lab: Lab) -> None:
    plugin = _mod(lab, "p", _announces("p"))
    expect(_ran(lab.session([plugin]), "p"), "a mod runs without the flag")
    expect(_ran(lab.session([plugin], env={"CLAUDE_CODE_ENABLE_FUNCTION_HOOKS": "0"}), "p"), "the flag is no switch")
