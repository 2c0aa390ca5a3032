"""A pass means that everything was read. What was not read is named, and fails the run."""

import json
import os

import pytest
from support import ROOT, hook, plugin, skill, snapshot

import plugproof

TOO_DEEP = {".mcp.json": "[" * 101 + "]" * 101}
UNREAD = plugin(skill() | TOO_DEEP)


def test_an_unread_file_fails_check_and_makes_the_verdict_unknown(make, run):
    make(UNREAD)
    done = run("check", "--format", "json")
    document = json.loads(done.stdout)
    assert (done.exit_code, [item["path"] for item in document["unread"]]) == (1, [".mcp.json"])
    assert document["subjects"][0]["verdicts"]["cli"] == "unknown"
    assert "--allow-unread" in run("check").stdout


@pytest.mark.parametrize("command", [["check"], ["lint-skill", "."], ["pack"]])
def test_the_option_accepts_it_and_still_names_it(make, run, command):
    make(UNREAD)
    assert (run(*command).exit_code, os.path.exists("demo.zip")) == (1, False)
    done = run(*command, "--allow-unread")
    assert (done.exit_code, "unread: .mcp.json" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ("allow-unread = true", 0),
        ("allow-unread = false", 1),
        ('allow-unread = "yes"', 2),
        ('[ignore]\n".mcp.json" = ["unread"]', 0),
        ('[ignore]\n".mcp.json" = ["*"]', 0),
        ('[ignore]\n"skills" = ["unread"]', 1),
    ],
)
def test_the_configuration_accepts_it(make, run, config, code):
    make(UNREAD | {"plugproof.toml": config})
    assert (run("check").exit_code, run("pack").exit_code) == (code, code)


def test_strict_fails_on_an_accepted_file_and_a_baseline_hides_none(make, run):
    make(UNREAD)
    assert run("check", "--allow-unread", "--strict").exit_code == 1
    run("check", "--write-baseline", "known.json")
    assert run("check", "--baseline", "known.json").exit_code == 1


def test_the_python_api_fails_too(make):
    make(UNREAD)
    assert (plugproof.check(".").failed(), plugproof.check(".", allow_unread=True).failed()) == (True, False)


def test_a_file_that_nothing_loads_fails_nothing(check):
    result = check(plugin(skill() | {"data/deep.json": TOO_DEEP[".mcp.json"], "notes.md": "a".encode("utf-16")}))
    assert (result.unread, result.failed()) == ([], False)


def test_latin1_is_read_as_the_host_reads_it(check):
    files = hook(f'sh "{ROOT}/a.sh"') | {"a.sh": "# café\ntrue\n".encode("latin-1")}
    result = check(plugin(files | {"commands/a.md": f"Café: read {ROOT}/gone.md".encode("latin-1")}))
    assert result.unread == []
    assert "token-path-missing" in [finding.rule for finding in result.findings]


@pytest.mark.parametrize("command", [["check", "--fix", "--unsafe-fixes"], ["migrate", "--write"]])
def test_latin1_is_never_rewritten(make, run, command):
    table = json.dumps(hook(f"sh {ROOT}/a.sh # café", "Stop")["hooks/hooks.json"], ensure_ascii=False)
    texts = {
        "hooks/hooks.json": table,
        "skills/a/skill.md": "Café {{input}}",
        "skills/a/skill.json": "{}",
        "a.sh": "true\n",
    }
    make(plugin(texts))
    before = snapshot()
    run(*command)
    assert snapshot() != before
    make(plugin({name: text.encode("latin-1") for name, text in texts.items()}))
    before = snapshot()
    run(*command)
    assert snapshot() == before
