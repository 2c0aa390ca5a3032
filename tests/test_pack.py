import hashlib
import json
import os
import zipfile

import pytest
from support import MANIFEST, ROOT, hook, plugin, skill

FILES = plugin(skill() | hook(f'"{ROOT}/x.sh"', "Stop") | {"x.sh": "#!/bin/sh\nexit 0\n"})


@pytest.fixture
def pack(run):
    return lambda *arguments: json.loads(run("pack", "--format", "json", *arguments).stdout)


def names(path):
    with zipfile.ZipFile(path) as bundle:
        return bundle.namelist()


def test_a_plugin_lies_at_the_top_and_keeps_its_run_bits(make, run):
    folder = make(FILES)
    result = run("pack", ".")
    assert names("demo.zip") == sorted(FILES)
    assert hashlib.sha256((folder / "demo.zip").read_bytes()).hexdigest() in result.output
    assert all(name in result.output for name in FILES)
    assert run("check", "demo.zip", "--surface", "cli", "--surface", "org-upload", "--strict").exit_code == 0


def test_a_skill_lies_in_one_folder_even_when_it_comes_from_a_plugin(make, pack, run):
    make(FILES | {"skills/greet/agents/helper.md": "Help.\n"})
    assert pack("skills/greet")["kind"] == "skill"
    assert names("greet.zip") == ["greet/SKILL.md", "greet/agents/helper.md"]
    assert run("check", "greet.zip", "--surface", "skill-upload").exit_code == 0


def test_the_bytes_depend_on_content_alone(make, pack):
    make(FILES)
    first = pack()
    again = pack()
    assert (again["sha256"], again["findings"]) == (first["sha256"], first["findings"])
    for path in make(dict(reversed(FILES.items()))).rglob("*"):
        os.utime(path, (10**9, 10**9))
        path.chmod(path.stat().st_mode & 0o700)
    assert pack("--out", "dist/other.zip")["sha256"] == first["sha256"]


@pytest.mark.needs("git")
def test_what_must_not_ship_is_left_out(make, pack):
    kept = {".env.example": "A=", ".gitignore": "*.log\nbuild/\n", "environment.md": ""}
    dropped = [".env", "a/.env.local", "prod.env", ".envrc", "node_modules/x.js", "a/.git/HEAD", "x.log", "build/x"]
    make(FILES | kept | dict.fromkeys(dropped, "secret"))
    assert len(pack()["left_out"]) == len(dropped)
    assert names("demo.zip") == sorted(FILES | kept)


def test_links_bring_in_only_what_could_ship_anyway(make, pack):
    folder = make(FILES | {".env": "secret", "data/a.txt": "a", "plugproof.toml": '[ignore]\n"*" = ["*"]\n'})
    (folder.parent / "private.txt").write_text("secret")
    links = {"out": "../private.txt", "up": "..", "vars": ".env", "data/loop": "..", "copy": "data", "gone": "nothing"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    assert {"out", "up", "vars", "data/loop", "gone"} < {item["path"] for item in pack()["left_out"]}
    assert set(names("demo.zip")) - set(FILES) == {"copy/a.txt", "data/a.txt", "plugproof.toml"}


@pytest.mark.parametrize(
    ("files", "path", "rule"),
    [
        (FILES | {"bin/tool": "#!/bin/sh\n"}, ".", "plugin-has-bin"),
        (FILES | {".gitignore": "x.sh\n"}, ".", "hook-script-missing"),
        (skill(frontmatter="argument-hint: x"), "skills/greet", "skill-frontmatter-refused"),
    ],
)
@pytest.mark.needs("git")
def test_an_error_keeps_the_old_zip(make, run, files, path, rule):
    folder = make(files | {"old.zip": "old"})
    result = run("pack", path, "--surface", "cli", "--out", "old.zip")
    assert (result.exit_code, (folder / "old.zip").read_text()) == (1, "old")
    assert rule in result.output


@pytest.mark.parametrize("arguments", [["absent"], ["x.sh"], ["hooks"], ["--out", MANIFEST], ["--out", "x.sh/a.zip"]])
def test_bad_arguments(make, run, arguments):
    make(FILES)
    assert run("pack", *arguments).exit_code == 2


def test_a_plugins_name_does_not_choose_the_folder(make, pack):
    make(FILES | {MANIFEST: {"name": "../up"}, "plugproof.toml": '[ignore]\n"*" = ["*"]\n'})
    assert pack()["out"] == "up.zip"


@pytest.mark.parametrize("git", [None, "#!/bin/sh\nexit 128\n"])
def test_nothing_is_packed_when_git_cannot_say_what_is_ignored(make, run, monkeypatch, git):
    folder = make(FILES | {".gitignore": "key.pem\n", "key.pem": "secret"} | ({"../bin/git": git} if git else {}))
    monkeypatch.setenv("PATH", str(folder.parent / "bin"))
    result = run("pack", ".")
    assert (result.exit_code, "ignored files" in result.stderr, os.path.exists("demo.zip")) == (2, True, False)
    assert run("check", ".", "--strict").exit_code == 0
