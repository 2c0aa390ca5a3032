"""Probes of how MCP and LSP servers are declared and started."""

from plugproof.live.probes.lab import Files, Lab, expect, probe
from plugproof.live.probes.parts import CLOSED_URL, expect_names, expect_text, servers_of, toucher

APPROVE = ["--settings", '{"enableAllProjectMcpServers": true}']


@probe
def mcp_config_shape(lab: Lab) -> None:
    good = {kind: {"type": kind, "url": CLOSED_URL + kind} for kind in ("http", "streamable-http", "sse")}
    good["ws"] = {"type": "ws", "url": CLOSED_URL.replace("http", "ws")}
    bad = {
        "untyped": {"url": CLOSED_URL},
        "upper": {"type": "HTTP", "url": CLOSED_URL},
        "env": {**toucher("env"), "env": {"A": 1}},
        "args": {"command": "touch", "args": [1]},
        "headers": {"type": "http", "url": CLOSED_URL, "headers": {"A": 1}},
    }
    lab.folder("work", {".mcp.json": {"unwrapped": toucher("unwrapped")}})
    plugin = lab.plugin("p", {".mcp.json": {"stdio": toucher("stdio"), **good, **bad}})
    marked = lab.plugin("bom", {".mcp.json": '\ufeff{"s": {"command": "true"}}'})
    run = lab.session([plugin, marked, lab.plugin("q", {}, mcpServers={"s": {"url": CLOSED_URL}})], arguments=APPROVE)
    expect_names(servers_of(run), *(f"plugin:p:{name}" for name in ("stdio", *good)))
    expect_names(run.loaded_plugins, "bom", "p")
    bare = lab.plugin("bare", {}, mcpServers={"s": {"type": "http", "url": "no-scheme"}})
    expect_text(lab.command("plugin", "validate", bare).stdout, ["not a valid absolute URL"])


@probe
def mcp_same_name(lab: Lab) -> None:
    files = {
        ".mcp.json": {"a": toucher("default"), "b": toucher("kept")},
        "more.json": {"a": toucher("last"), "b": {"command": 7}},
    }
    lab.session([lab.plugin("p", files, mcpServers=[{"a": toucher("inline")}, "./more.json"])])
    expect_names([name for name in ("default", "inline", "last", "kept") if lab.made(name)], "kept", "last")


@probe
def mcp_server_start(lab: Lab) -> None:
    words = ["$HOME", "${CLAUDE_PLUGIN_ROOT:-d}", "${env:HOME}", "~/x", "${HOME}", "${CLAUDE_PLUGIN_ROOT}"]
    words += ["$(pwd)", "${HOME:+a}", "${UNSET:-${HOME}}", "${CLAUDE_PLUGIN_DATA:-d}"]
    script = 'echo "$@" > seen'
    servers = {
        "words": {"command": "sh", "args": ["-c", script, "sh", *words], "cwd": str(lab.box.home)},
        "spaced": {"command": "touch spaced"},
        "relative": {"command": "./s.sh"},
    }
    plugin = lab.plugin("p", {".mcp.json": servers, "s.sh": "#!/bin/sh\ntouch relative\n"})
    lab.session([plugin])
    expect(lab.made("seen"), "a server starts in the session's folder, whatever its cwd")
    wanted = f"$HOME d ${{env:HOME}} ~/x {lab.box.home} {plugin} $(pwd) ${{HOME:+a}} ${{HOME}} d"
    expect_text((lab.box.work / "seen").read_text(), [wanted])
    expect(not lab.made("spaced") and not lab.made("relative"), "a command is neither split nor sought in the plugin")


@probe
def mcp_reserved_names(lab: Lab) -> None:
    lab.folder("work", {".mcp.json": {"mcpServers": {"workspace": toucher("a"), "other": toucher("b")}}})
    run = lab.session([lab.plugin("p", {".mcp.json": {"workspace": toucher("c")}})], arguments=APPROVE)
    expect_names(servers_of(run), "other", "plugin:p:workspace")


@probe
def mcp_user_config(lab: Lab) -> None:
    option = {"type": "string", "title": "T", "description": "D", "default": "made"}
    servers = {name: toucher(f"${{user_config.{name}}}") for name in ("known", "unknown")}
    declaring = lab.plugin("p", {".mcp.json": servers}, userConfig={"known": option})
    run = lab.session([declaring, lab.plugin("q", {".mcp.json": {"s": servers["unknown"]}})])
    expect_names(servers_of(run), "plugin:p:known", "plugin:q:s")
    expect(lab.made("${user_config.unknown}"), "without userConfig, the placeholder stays as typed")
    expect(lab.made("made"), "a declared option is filled in")


@probe
def lsp_config_shape(lab: Lab) -> None:
    good = {"command": "true", "extensionToLanguage": {".a": "a"}}
    faults: dict[str, Files] = {
        "key": {"nope": 1},
        "dot": {"extensionToLanguage": {"ab": "a"}},
        "words": {"command": "a --stdio"},
    }
    plugins = [lab.plugin(name, {".lsp.json": {"a": good, "b": {**good, **fault}}}) for name, fault in faults.items()]
    plugins += [lab.plugin("good", {".lsp.json": {"a": good}}), lab.plugin("inline", {}, lspServers={"a": {"nope": 1}})]
    run = lab.session(plugins)
    expect_names(run.loaded_plugins, "good", *faults)
    expect_text(run.debug, ["LSP server(s) from plugin: good"], [f"LSP server(s) from plugin: {n}" for n in faults])
