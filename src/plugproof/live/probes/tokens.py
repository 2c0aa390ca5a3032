"""Probes of where tokens such as ${CLAUDE_PLUGIN_ROOT} are filled in."""

from plugproof.live.model import call
from plugproof.live.probes.lab import Lab, expect, probe
from plugproof.live.probes.marketplace import entry, install
from plugproof.live.probes.parts import expect_text, invoke, page, skills, spawn

NAMES = ("PLUGIN_ROOT", "PLUGIN_DATA", "SKILL_DIR", "SESSION_ID")
TOKENS = " ".join(f"{name}=${{CLAUDE_{name}}}/missing" for name in NAMES)


@probe
def token_spelling(lab: Lab) -> None:
    others = "$CLAUDE_PLUGIN_ROOT ${CLAUDE_PLUGIN_ROOT:-d}"
    plugin = lab.plugin("p", skills(s=page("", "${CLAUDE_PLUGIN_ROOT} " + others)))
    use, shell = invoke("p:s"), call("Bash", command="sh show.sh")
    lab.folder("work", {"show.sh": f"echo {TOKENS}"})
    lab.session([plugin], use, shell)
    expect_text(use.seen, [f"{plugin} {others}"])
    expect_text(shell.output, [f"{name}=/missing" for name in NAMES])


@probe
def token_scope(lab: Lab) -> None:
    text = page("", TOKENS)
    lab.folder("work/.claude", skills(own=text))
    filled = {
        invoke("p:s"): NAMES,
        invoke("p:c"): ("PLUGIN_ROOT", "PLUGIN_DATA", "SESSION_ID"),
        spawn("p:a"): ("PLUGIN_ROOT", "PLUGIN_DATA"),
        invoke("own"): ("SKILL_DIR", "SESSION_ID"),
    }
    lab.session([lab.plugin("p", {**skills(s=text), "commands/c.md": text, "agents/a.md": text})], *filled)
    for action, names in filled.items():
        left = [f"{name}=$" for name in NAMES if name not in names]
        expect_text(action.seen, ["/missing", *left], [f"{name}=$" for name in names])


@probe
def token_in_reference_file(lab: Lab) -> None:
    plugin = lab.plugin("p", {**skills(s=page("", TOKENS)), "skills/s/more.md": TOKENS})
    use, read = invoke("p:s"), call("Read", file_path=str(plugin / "skills/s/more.md"))
    lab.session([plugin], use, read)
    expect(f"PLUGIN_ROOT={plugin}" in use.seen and TOKENS in read.output, "only the skill's own text is filled in")


@probe
def plugin_dir_replaces_installed(lab: Lab) -> None:
    install(lab, [entry("p")], {"p/commands/installed.md": page()})
    expect("p:installed" in lab.session([]).init["slash_commands"], "the installed plugin loads")
    local = lab.plugin("p", {"commands/local.md": page()})
    run = lab.session([local])
    expect_text(" ".join(run.init["slash_commands"]), ["p:local"], ["p:installed"])
    expect(not run.init.get("plugin_errors"), "there is no error")
    lab.policy({"enabledPlugins": {"p@m": True}})
    expect_text(" ".join(lab.session([local]).init["slash_commands"]), ["p:installed"], ["p:local"])
