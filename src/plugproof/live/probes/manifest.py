"""Probes of plugin.json and of where a plugin's components are found."""

import json
import zipfile
from typing import Any

from plugproof.live.probes.lab import Lab, expect, probe
from plugproof.live.probes.marketplace import entry, install
from plugproof.live.probes.parts import agents, expect_names, expect_text, page, servers_of, skills, toucher
from plugproof.source.layout import MANIFEST

PARTS = {**skills(s=page()), "x/xs/SKILL.md": page()}


@probe
def manifest_schema(lab: Lab) -> None:
    option = {"type": "string", "title": "T", "description": "D"}
    faults: list[dict[str, Any]] = [
        *({key: 5} for key in ("version", "defaultEnabled", "userConfig", "channels", "settings", "commands")),
        {"dependencies": {"node": "1"}},
        {"skills": "x"},
        {"agents": "./agents/"},
        {"hooks": "./hooks.yaml"},
        {"mcpServers": "./servers.yaml"},
        {"mcpServers": {"s": {}}},
        {"userConfig": {"a": {**option, "nope": 1}}},
        {"channels": [{"server": "s", "nope": 1}]},
    ]
    texts = ['{"name": "comma",}', "{}", '{"name": "a b"}', '\ufeff{"name": "bom"}']
    plugins = [lab.plugin(f"fault{n}", {}, **fault) for n, fault in enumerate(faults)]
    plugins += [lab.plugin(f"text{n}", {MANIFEST: text}) for n, text in enumerate(texts)]
    plugins += [lab.plugin("good", PARTS, version="1", skills="./x", userConfig={"a": option})]
    expect_names(lab.session(plugins).loaded_plugins, "bom", "good")


@probe
def manifest_display_fields(lab: Lab) -> None:
    keys = ("author", "description", "displayName", "homepage", "keywords", "license", "repository")
    expect_names(lab.session([lab.plugin(key, {}, **{key: 5}) for key in keys]).loaded_plugins, *keys)
    ran = lab.command("plugin", "validate", lab.plugin("all", {}, **dict.fromkeys(keys, 5)))
    expect(ran.code == 1, "the validator fails")
    expect_text(ran.stdout + ran.stderr, [f"{key}:" for key in keys])


@probe
def manifest_unknown_keys(lab: Lab) -> None:
    run = lab.session([lab.plugin("p", PARTS, category=5, nope=[])])
    expect("p:s" in run.init["slash_commands"] and not run.init.get("plugin_errors"), "the plugin loads with no error")


@probe
def plugin_name_limits(lab: Lab) -> None:
    reserved, odd = ["claude-x", "anthropic-x", "cc-plugin-x", "x-official-claude"], ["a/b", "a\\b", "a:b", "a@b"]
    plugins = [lab.folder(f"m/p{n}", {MANIFEST: {"name": name}}) for n, name in enumerate(reserved + odd)]
    for name, plugin in zip(reserved + odd, plugins, strict=True):
        code = int(name in reserved)
        expect(lab.command("plugin", "validate", plugin).code == code, f"the validator exits {code} for {name}")
    expect_names(lab.session(plugins).loaded_plugins, *reserved)
    install(lab, [entry("claude-x", "./p0"), entry("odd", "./p7")], {})
    expect(len(lab.session([]).loaded_plugins) == 2, "both kinds of name load after an install")


@probe
def component_paths(lab: Lab) -> None:
    paths = {"good": "./x", "gone": "./nope", "glob": "./x/*", "out": "./../good/x", "back": "./x\\xs"}
    paths["file"] = "./x/xs/SKILL.md"
    found = lab.session([lab.plugin(name, PARTS, skills=path) for name, path in paths.items()]).init["slash_commands"]
    expect_names([name for name in found if ":" in name], "good:xs", *(f"{name}:s" for name in paths))


@probe
def declared_paths_replace_defaults(lab: Lab) -> None:
    files = {**PARTS, **agents(a=""), "commands/c.md": page(), "y/yc.md": page()}
    listed = [entry("e", commands="./y", skills="./x"), entry("root", "./", skills=["./x"])]
    install(
        lab, listed, {**PARTS, **{f"e/{name}": text for name, text in files.items()}, f"e/{MANIFEST}": {"name": "e"}}
    )
    plugins = [lab.plugin("p", files, commands="./y", skills="./x"), lab.plugin("q", files, commands=[], agents=[])]
    init = lab.session(plugins).init
    for name, wanted in {"p": "yc s xs a", "q": "s", "e": "c yc s xs a", "root": "xs"}.items():
        expect_names(init["slash_commands"] + init["agents"], *wanted.split(), prefix=f"{name}:")


@probe
def default_hooks_file_declared(lab: Lab) -> None:
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    run = lab.session([lab.plugin("p", {"hooks/hooks.json": hooks}, hooks="./hooks/hooks.json")])
    expect_text(str(run.init.get("plugin_errors")), ["Duplicate hooks file"])


@probe
def plugin_layout(lab: Lab) -> None:
    files = {name: {"mcpServers": {name: toucher("ignored")}} for name in ("mcp.json", "mcp/mcp.json", ".mcp.json")}
    files[".mcp.json"] = {"mcpServers": {"s": toucher("made")}}
    inside = lab.plugin("p", {**PARTS, **files, ".claude-plugin/skills/i/SKILL.md": page()})
    run = lab.session([inside, lab.folder("folder", {**PARTS, "plugin.json": {"name": "named"}})])
    expect_names(run.loaded_plugins, "p", "folder")
    expect_names(run.init["slash_commands"], "s", prefix="p:")
    expect_names(servers_of(run), "plugin:p:s")
    expect(not run.init.get("plugin_errors"), "there is no error")


@probe
def skill_discovery(lab: Lab) -> None:
    names = ["s/SKILL.md", "g/deep/SKILL.md", "loose.md", "j/skill.json"]
    files = {f"skills/{name}": page() for name in names}
    plugin = lab.plugin("p", {**files, "skills/lower/skill.md": page()})
    lower = ["lower"] if (plugin / "skills/lower/SKILL.md").exists() else []  # a file system that ignores case
    run = lab.session([plugin, lab.plugin("q", {**files, "skills/SKILL.md": page("name: direct")})])
    expect_names(run.init["slash_commands"], "s", *lower, prefix="p:")
    expect_names(run.init["slash_commands"], "direct", prefix="q:")
    expect(not run.init.get("plugin_errors"), "there is no error")


@probe
def skill_file_among_commands(lab: Lab) -> None:
    files = {"commands/c.md": page(), "commands/sub/d.md": page()}
    plugins = [lab.plugin("p", {**files, "commands/Skill.md": page()}), lab.plugin("q", files)]
    found = lab.session(plugins).init["slash_commands"]
    expect_names(found, "commands", prefix="p:")
    expect_names(found, "c", "sub:d", prefix="q:")


@probe
def zip_names(lab: Lab) -> None:
    archives = []
    for name, spelled in (("marked", "é"), ("unmarked", "~~")):
        archives.append(archive := lab.folder("zips", {}) / f"{name}.zip")
        with zipfile.ZipFile(archive, "w") as bundle:
            bundle.writestr(MANIFEST, json.dumps({"name": name}))
            bundle.writestr(f"commands/caf{spelled}.md", "Order.")
        archive.write_bytes(archive.read_bytes().replace(b"caf~~", "café".encode()))  # zipfile would set the mark
    commands = lab.session(archives).init["slash_commands"]
    expect("marked:café" in commands, "a marked name is kept")
    expect("unmarked:café" not in commands and "unmarked:caf" in str(commands), "an unmarked name is garbled")


@probe
def utf16_files(lab: Lab) -> None:
    def hooks(name: str) -> Any:
        return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {name}"}]}]}}

    parts = {"hooks/hooks.json": hooks("hook"), ".mcp.json": {"s": toucher("server")}}
    parts |= skills(s="---\ndescription: unseen-words\n---\nBody.\n")
    catalog = {"name": "m", "owner": {"name": "o"}, "plugins": []}
    saved = {
        lab.plugin("p", parts): list(parts),
        lab.plugin("q", {}): [MANIFEST],
        lab.folder("m", {".claude-plugin/marketplace.json": catalog}): [".claude-plugin/marketplace.json"],
        lab.folder("work", {".claude/settings.json": hooks("settings")}): [".claude/settings.json"],
    }
    for file in (folder / name for folder, names in saved.items() for name in names):
        file.write_text(file.read_text("utf-8"), "utf-16")
    with_parts, with_manifest, marketplace, _ = saved
    run = lab.session([with_parts, with_manifest])
    expect_names(run.loaded_plugins, "p")
    expect(
        [lab.made(name) for name in ("hook", "server", "settings")] == [False, False, True], "only settings are read"
    )
    expect("unseen-words" not in str(run.requests), "the frontmatter is not seen")
    expect(lab.command("plugin", "marketplace", "add", marketplace).code, "the marketplace is refused")


@probe
def validator_only_checks(lab: Lab) -> None:
    plugin = lab.plugin("engines", {}, engines={"claude-code": "latest"})
    expect(lab.command("plugin", "validate", plugin).code == 1, "the validator fails the range")
    expect_names(lab.session([plugin]).loaded_plugins, "engines")
    listed = {"name": "p", "source": "./p"}
    faults: dict[str, dict[str, Any]] = {
        "renames": {"renames": {"old": "gone"}},
        "hint": {"plugins": [{**listed, "relevance": {}}]},
    }
    for name, fault in faults.items():
        catalog = {"name": name, "owner": {"name": "A"}, "plugins": [listed]}
        folder = lab.folder(
            name, {".claude-plugin/marketplace.json": {**catalog, **fault}, "p/skills/s/SKILL.md": page()}
        )
        expect(lab.command("plugin", "validate", folder).code == 1, f"the validator fails {name}")
        lab.command("plugin", "marketplace", "add", folder)
        expect(lab.command("plugin", "install", f"p@{name}").code == 0, f"the plugin installs from {name}")


@probe
def monitors_file_shape(lab: Lab) -> None:
    good = {"name": "a", "command": "true", "description": "D"}
    files = {"good": [good], "twice": [good, good], "key": [{**good, "nope": 1}]}
    run = lab.session([lab.plugin(name, {"monitors/monitors.json": rows}) for name, rows in files.items()])
    expect_names(run.loaded_plugins, *files)
    expect_names([error["plugin"] for error in run.init["plugin_errors"]], "twice@inline", "key@inline")
