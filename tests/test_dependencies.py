import pytest
from support import ROOT, hook, plugin, skill

RUN = f'python3 "{ROOT}/a.py"'
GUARD = 'path=$(jq -r .tool_input.file_path)\ncase "$path" in *.env) echo no >&2; exit 2;; esac\n'
GUARDED = hook(f'bash "{ROOT}/g.sh"')


def python_hook(code, command=RUN, **files):
    return plugin({**hook(command), "a.py": code, **files})


@pytest.mark.parametrize(
    ("files", "package"),
    [
        (python_hook("import yaml\n"), "PyYAML"),
        (python_hook("import yaml\n", f"{RUN} || true"), "PyYAML"),
        (python_hook("import b\n", **{"b.py": "from tomlkit.api import parse\n"}), "tomlkit"),
        (python_hook("def main():\n    import requests\nmain()\n"), "requests"),
        (python_hook("import requests\n", **{"README.md": "Reviews pull requests.\n"}), "requests"),
        (python_hook("import yaml\n", **{"README.md": "Edit `rules.yaml`, a YAML file.\n"}), "PyYAML"),
        (
            plugin({".mcp.json": {"s": {"command": "python3", "args": [f"{ROOT}/a.py"]}}, "a.py": "import mcp\n"}),
            "mcp",
        ),
    ],
)
def test_a_python_package_that_nothing_installs(found, files, package):
    (finding,) = found("python-package-not-installed", files)
    assert f"installs {package}," in finding.message


@pytest.mark.parametrize(
    "files",
    [
        python_hook("import json, tomllib, cgi\n"),
        python_hook("import importlib.util\nif not importlib.util.find_spec('yaml'):\n    exit()\nimport yaml\n"),
        python_hook("import yaml\n", f"python3 -c 'import yaml' || exit 0; {RUN}"),
        python_hook("import yaml\n", **{"yaml/__init__.py": ""}),
        python_hook("import yaml\n", **{"README.md": "Run pip install pyyaml.\n"}),
        python_hook("import requests\n", **{"README.md": "## Requirements\n\n- requests\n"}),
        python_hook("import yaml\n", **{"requirements.txt": "PyYAML>=6\n"}),
        python_hook("import seaborn, pandas\n", **{"requirements.txt": "seaborn\n"}),
        python_hook("try:\n    import yaml\nexcept ImportError:\n    yaml = None\n"),
        python_hook("try:\n    import yaml\nexcept ImportError:\n    raise SystemExit('get it')\n"),
        python_hook("import os\nif os.environ.get('X'):\n    import yaml\n"),
        python_hook("import yaml\n", f'uv run --script "{ROOT}/a.py"'),
        python_hook("import yaml\n", f'"${{CLAUDE_PLUGIN_DATA}}/env/bin/python" "{ROOT}/a.py"'),
        python_hook("import yaml\n", f'PYTHONPATH="${{CLAUDE_PLUGIN_DATA}}" {RUN}'),
        python_hook("import yaml\n", f"pip install -q pyyaml; {RUN}"),
    ],
)
def test_a_python_package_that_is_seen_to(found, files):
    assert not found("python-package-not-installed", files)


@pytest.mark.parametrize(
    ("name", "code", "says", "count"),
    [
        ("a.py", "import openpyxl\n", "", 1),
        ("a.js", "require('pptxgenjs')\n", "", 1),
        ("a.py", "import openpyxl\n", "It needs openpyxl.", 0),
        ("a.js", "require('pptxgenjs')\n", "First npm install pptxgenjs.", 0),
        ("a.py", "# pip install openpyxl\nimport openpyxl\n", "", 0),
        ("a.py", '# /// script\n# dependencies = ["openpyxl"]\n# ///\nimport openpyxl\n', "", 0),
        ("a.py", "import pandas\n", "First pip install pymc.", 0),
        ("a.js", "require('node:fs'); require('path')\n", "", 0),
    ],
)
def test_a_package_of_a_skills_script(found, name, code, says, count):
    files = plugin({**skill(f"Run scripts/{name}. {says}\n"), f"skills/greet/scripts/{name}": code})
    assert len(found("skill-package-not-declared", files)) == count


@pytest.mark.parametrize(("listed", "count"), [("zod", 0), ("other", 1)])
def test_a_lock_file_must_list_the_package(found, listed, count):
    files = {
        **hook(f'node "{ROOT}/a.js"'),
        "a.js": "require('zod')\n",
        "package.json": {},
        "package-lock.json": {"packages": {f"node_modules/{listed}": {}}},
    }
    assert len(found("hook-package-not-installed", plugin(files))) == count


@pytest.mark.parametrize(("first", "count"), [("npm install", 0), ("npx prettier .", 1)])
def test_npx_installs_nothing_for_a_script(found, first, count):
    files = {**hook(f'{first}; node "{ROOT}/a.js"'), "a.js": "require('zod')\n"}
    assert len(found("hook-package-not-installed", plugin(files))) == count


@pytest.mark.parametrize(
    ("files", "outcome"),
    [
        ({**GUARDED, "g.sh": GUARD}, "lets everything through"),
        ({**GUARDED, "g.sh": "set -e\n" + GUARD}, "lets everything through"),
        ({**hook(f'bun "{ROOT}/g.js"'), "g.js": "if (Math.random()) process.exit(2)"}, "lets everything through"),
        ({**GUARDED, "g.sh": GUARD.replace(")\n", ") || exit 2\n", 1)}, "step of the hook fails"),
        (hook("jq -r .prompt; jq .", "Stop"), "step of the hook fails"),
    ],
)
def test_a_program_that_nothing_asks_for(found, files, outcome):
    (finding,) = found("hook-program-not-declared", plugin(files))
    assert outcome in finding.message


@pytest.mark.parametrize(
    "files",
    [
        {"g.sh": "command -v jq >/dev/null || exit 2\n" + GUARD},
        {"g.sh": "jq --version >/dev/null || exit 2\n" + GUARD},
        {"g.sh": GUARD, "README.md": "You need `jq`.\n"},
        {"g.sh": "in=$(cat)\nx=$(echo $in | jq -r .a || echo $in | python3 -c 'print(1)')\n"},
        {"g.sh": '[ -z "$(which jq)" ] && exit 2\n' + GUARD},
        {"g.sh": "echo {} | jq . >/dev/null || { echo 'jq is required' >&2; exit 2; }\n" + GUARD},
        {"g.sh": "if [ -f bun.lockb ]; then bun run lint; else npm run lint; fi\n"},
        {**hook(f'node "{ROOT}/a.js"', "Stop"), "a.js": "try { require('child_process').execSync('bun x') } catch {}"},
        {"g.sh": "grep -q secret && exit 2\n"},
    ],
)
def test_a_program_that_is_seen_to(found, files):
    assert not found("hook-program-not-declared", plugin({**GUARDED, **files}))


@pytest.mark.parametrize(
    ("files", "count"),
    [
        (hook("npx linter@latest"), 1),
        (hook("npx -y @acme/linter check", "PostToolUse"), 1),
        (hook("pnpm dlx linter@next"), 1),
        (hook("npx prettier --write ."), 0),
        (hook("npx --prefer-offline -y linter"), 0),
        (hook("npx linter@latest", "SessionStart"), 0),
        (hook("if command -v linter; then linter; else npx -y linter; fi"), 0),
    ],
)
def test_a_launcher_that_fetches_each_time(found, files, count):
    assert len(found("hook-fetches-package", plugin(files))) == count


def test_an_exact_version_is_a_note(found):
    assert [one.severity for one in found("hook-fetches-package", plugin(hook("npx linter@1.2.3")))] == ["note"]
