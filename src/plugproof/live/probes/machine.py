"""Which of the things in a home load."""

from plugproof.live.probes.lab import Files, Lab, expect, probe
from plugproof.live.probes.parts import expect_text
from plugproof.source.layout import CATALOG

_WIDE = ["--model", "sonnet[1m]"]


def _page(description: str) -> str:
    return f"---\ndescription: {description}\n---\nBody.\n"


def _plugin(folder: str, mark: str) -> Files:
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}
    return {
        f"{folder}/.claude-plugin/plugin.json": {"name": "p"},
        f"{folder}/skills/s/SKILL.md": _page(f"FROM-{mark}"),
        f"{folder}/hooks/hooks.json": {"hooks": hooks},
    }


def _install(lab: Lab, marketplace: str) -> None:
    catalog = {"name": marketplace, "owner": {"name": "o"}, "plugins": [{"name": "p", "source": "./p"}]}
    folder = lab.folder(marketplace, {CATALOG: catalog, **_plugin("p", marketplace)})
    lab.command("plugin", "marketplace", "add", folder)
    expect(lab.command("plugin", "install", f"p@{marketplace}").code == 0, "the plugin installs")


@probe
def plugin_name_precedence(lab: Lab) -> None:
    for marketplace in ("zz", "aa"):
        _install(lab, marketplace)
    lab.folder("home/.claude", _plugin("skills/p", "own"))
    run = lab.session([], arguments=_WIDE)
    expect(run.loaded_plugins == ["p", "p"], "the two installed copies are listed")
    expect([lab.made(mark) for mark in ("zz", "aa", "own")] == [True, False, False], "only the first one's hook runs")
    expect_text(run.sent, ["FROM-zz"], ["FROM-aa", "FROM-own"])


@probe
def command_name_precedence(lab: Lab) -> None:
    paths = ("skills/a/SKILL.md", "commands/b.md")
    lab.folder("home/.claude", {**dict.fromkeys(paths, _page("WINS")), "commands/c.md": _page("LOSES")})
    lab.folder("work/.claude", {**dict.fromkeys(paths, _page("LOSES")), "skills/c/SKILL.md": _page("WINS")})
    expect_text(lab.session([], arguments=_WIDE).sent, ["a: WINS", "b: WINS", "c: WINS"], ["LOSES"])


@probe
def installed_plugin_records(lab: Lab) -> None:
    _install(lab, "m")
    expect(lab.session([]).loaded_plugins == ["p"], "an enabled install loads")
    lab.folder("home/.claude", {"settings.json": {"enabledPlugins": {"other@m": True}}})
    expect(lab.session([]).loaded_plugins == [], "neither an install alone nor an entry alone loads")
