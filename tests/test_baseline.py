import json
import os

import pytest
from support import ROOT, hook_table, plugin, skill, write

import plugproof

SLIP = "Run $CLAUDE_PLUGIN_ROOT/x.\n"


def hooks(*scripts):
    commands = [f'python3 "{ROOT}/{script}" --token hunter22secret{n}' for n, script in enumerate(scripts)]
    groups = [hook_table(command, matcher="Edit")["PreToolUse"][0] for command in commands]
    return {"hooks/hooks.json": {"hooks": {"PreToolUse": groups}}}


OLD = plugin({**hooks("gone.py", "gone.py"), **skill(SLIP)})


@pytest.fixture
def folder(make, run):
    folder = make(OLD)
    assert run("check", "--strict", "--write-baseline", "known.json").exit_code == 0
    return folder


@pytest.fixture
def new(run, folder):
    def new(*arguments):
        result = run("check", "--strict", "--format", "json", "--baseline", folder / "known.json", *arguments)
        rules = [f["rule"] for f in json.loads(result.stdout)["findings"] if f["severity"] != "note"]
        assert result.exit_code == bool(rules)
        return rules

    return new


def test_known_findings_are_counted_and_verdicts_stay_true(folder, run):
    document = json.loads(run("check", "--baseline", "known.json", "--format", "json").stdout)
    assert (document["baselined"], document["subjects"][0]["verdicts"]["cli"]) == (3, "broken")
    for output_format in ("text", "github", "html"):
        result = run("check", "--baseline", "known.json", "--format", output_format)
        assert result.exit_code == 0 and "3 more in the baseline" in result.stdout
    stored = (folder / "known.json").read_text()
    assert json.loads(stored)["format"] == 1 and "hunter" not in stored and "gone" not in stored


def test_moved_lines_stay_known(folder, new):
    write(folder, {**skill(f"First.\n\nThen: {SLIP}"), "hooks/hooks.json": json.dumps(OLD["hooks/hooks.json"])})
    assert new() == []


def test_what_is_new_fails(folder, new):
    write(folder, hooks("gone.py", "gone.py", "gone.py"))
    assert new() == ["hook-script-missing"]
    write(folder, {**skill(), **skill(SLIP, name="other"), **hooks("gone.py", "lost.py")})
    assert new() == ["hook-script-missing", "token-misspelt"]


def test_from_any_folder_and_any_clone(folder, new, make, run):
    (folder.parent / "link").symlink_to(folder)
    for start, path in ((folder / "skills", ".."), (folder.parent, "demo"), (folder.parent, "link"), ("/", folder)):
        os.chdir(start)
        assert new(path) == []
    make({**OLD, "known.json": (folder / "known.json").read_text(), "plugproof.toml": 'baseline = "known.json"'})
    os.chdir("hooks")
    assert (run("check", "..").exit_code, run("check", "..", "--baseline", "").exit_code) == (0, 1)
    assert (plugproof.check("..").failed(), plugproof.check("..").baselined) == (False, 3)


def test_writing_again_drops_what_was_mended(folder, run):
    write(folder, {**skill(), "plugproof.toml": 'baseline = "known.json"'})
    run("check", "--write-baseline", "known.json")
    [row] = json.loads((folder / "known.json").read_text())["baseline"]
    assert (row["path"], row["rule"], row["count"]) == ("hooks/hooks.json", "hook-script-missing", 2)


@pytest.mark.parametrize(
    "content", ["[]", "{", b"\xff", '{"format": 2}', '{"format": 1}', '{"format": 1, "baseline": [{"path": []}]}']
)
def test_another_file_is_neither_used_nor_replaced(make, run, content):
    file = make({**OLD, "x.json": content}) / "x.json"
    before = file.read_bytes()
    for option in ("--baseline", "--write-baseline"):
        result = run("check", option, "x.json")
        assert (result.exit_code, "x.json" in result.stderr, file.read_bytes()) == (2, True, before)
    assert run("check", "--baseline", "absent.json").exit_code == 2
