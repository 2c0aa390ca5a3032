"""How a hook's command is started."""

import os
import shutil

from plugproof.host.tokens import PLUGIN_ROOT
from plugproof.live.model import call, say
from plugproof.live.probes.hook_bench import (
    TASK_TOOLS,
    delegate,
    expect_absent,
    expect_made,
    group,
    hook,
    hooked,
    noted,
    settings,
    skill,
    touch,
    try_guards,
)
from plugproof.live.probes.lab import Lab, expect, probe


@probe
def missing_script_exit_code(lab: Lab) -> None:
    known = {"python3": 2, "bash": 127, "node": 1} | ({"sh": 2} if os.path.realpath("/bin/sh").endswith("dash") else {})
    codes = {name: code for name, code in known.items() if shutil.which(name, path=lab.box.env["PATH"])}
    cases = {name: hook(f"{name} {PLUGIN_ROOT}/gone") for name in codes} | {"direct": hook(f"{PLUGIN_ROOT}/gone")}
    codes["direct"] = 127
    stop = {name: case for name, case in cases.items() if codes[name] == 2}
    calls = try_guards(lab, stop, {name: case for name, case in cases.items() if name not in stop})
    for name, code in codes.items():
        expect(calls[name].hooks[0].code == code, f"{name} exits {code} without its script")

    missing = group(hook(f"python3 {lab.box.work}/gone.py"))
    events = ("UserPromptSubmit", "Stop", "SubagentStop", "TaskCompleted")
    prompt = say("go")
    plugin = hooked(lab, "p", None, **dict.fromkeys(events, missing))
    task, done = call("TaskCreate", subject="a", description="a"), call("TaskUpdate", taskId="1", status="completed")
    ran = lab.session([plugin], prompt, delegate(), task, done, env=TASK_TOOLS)
    expect("Updated task" in done.output, "a TaskCompleted hook is excused")
    expect(not prompt.blocked, "a plugin's UserPromptSubmit hook is excused")
    for event in events:
        expect([run.code for run in ran.hooks if run.event == event] == [2], f"exit 2 is excused on {event}")
    settings(lab, UserPromptSubmit=missing)
    lab.session([], prompt := say("go"))
    expect(prompt.blocked, "a UserPromptSubmit hook in settings is not excused")


@probe
def script_start(lab: Lab) -> None:
    scripts = {
        "good": "#!/bin/sh\ntouch $1\n",
        "no-run-bit": "#!/bin/sh\ntouch $1\n",
        "crlf": "#!/bin/sh\r\ntouch $1\r\n",
        "bare": "touch $1\n",
        "late": '\n#!/bin/false\ntouch "$1"\n',
    }
    hooks = [hook(f"{PLUGIN_ROOT}/{name} {name}-shell") for name in scripts]
    hooks += [hook(f"{PLUGIN_ROOT}/{name}", args=[f"{name}-exec"]) for name in scripts]
    plugin = hooked(lab, "p", scripts, SessionStart=group(*hooks, hook(f"sh {PLUGIN_ROOT}/crlf read")))
    for name in scripts:
        (plugin / name).chmod(0o644 if name == "no-run-bit" else 0o755)
    lab.session([plugin])
    expect_made(lab, ["good-shell", "good-exec"], "a sound script starts")
    expect_absent(lab, ["no-run-bit-shell", "no-run-bit-exec"], "a script needs its run bit")
    expect_absent(lab, ["crlf-shell", "crlf-shell\r", "crlf-exec", "crlf-exec\r"], "a #! line with CRLF fails")
    expect_made(lab, ["bare-shell", "late-shell"], "shell form hands a script without a leading #! to sh")
    expect_absent(lab, ["bare-exec", "late-exec"], "exec form needs a leading #!")
    expect(lab.made("read\r"), "a shell reads a carriage return as text")


@probe
def hook_working_directory(lab: Lab) -> None:
    below = lab.box.folder("work/below")
    plugin = hooked(lab, PreToolUse=group(hook(f"pwd >> {lab.box.work}/places")))
    lab.session([plugin], call("Bash", command="cd below"), touch("a"))
    expect(noted(lab, "places").splitlines() == [str(lab.box.work), str(below)], "a hook starts where Claude's cd led")


@probe
def hook_shell_form(lab: Lab) -> None:
    forms = {"bare": PLUGIN_ROOT, "double": f'"{PLUGIN_ROOT}"', "single": f"'{PLUGIN_ROOT}'"}
    hooks = [hook(f"printf '%s\\n' {word} > {name}") for name, word in forms.items()]
    plugin = hooked(lab, SessionStart=group(*hooks), PreToolUse=group(hook("echo 'open")))
    plugin = plugin.rename(plugin.with_name("two words"))
    lab.session([plugin], broken := touch("a"))
    expect(noted(lab, "double") == f"{plugin}\n", "in double quotes the token is one word")
    expect(noted(lab, "bare").splitlines() == str(plugin).split(), "outside quotes the token splits at a space")
    expect(noted(lab, "single") == f"{PLUGIN_ROOT}\n", "in single quotes the token stays as typed")
    expect([run.code for run in broken.hooks] == [2], "a syntax error exits 2")


@probe
def hook_exec_form(lab: Lab) -> None:
    literal = ["$CLAUDE_PLUGIN_ROOT", "${HOME}", "${X:-y}", "$(pwd)", "~", "&&", ">", "a b"]
    arguments = [PLUGIN_ROOT, "${CLAUDE_PROJECT_DIR}", "${CLAUDE_PLUGIN_DATA}", *literal]
    files = {"show": "#!/bin/sh\nprintf '%s\\n' \"$@\" > arguments\n"}
    plugin = hooked(lab, "p", files, SessionStart=group(hook(f"{PLUGIN_ROOT}/show", args=arguments)))
    lab.session([plugin])
    got = noted(lab, "arguments").splitlines()
    expect(got[:2] == [str(plugin), str(lab.box.work)], "the braced plugin and project tokens are replaced")
    expect(got[2].startswith(str(lab.box.home)), "the braced data token is replaced")
    expect(got[3:] == literal, "all else stays as typed")


@probe
def hook_tokens(lab: Lab) -> None:
    def hooks(place: str) -> list[dict[str, object]]:
        tokens = {"dir": "${CLAUDE_SKILL_DIR}", "root": PLUGIN_ROOT, "data": "${CLAUDE_PLUGIN_DATA}"}
        return group(*(hook(f'echo "[{token}]" > {place}-{name}') for name, token in tokens.items()), matcher="Bash")

    settings(lab, PreToolUse=hooks("settings"))
    loose = lab.folder("work/.claude/skills/loose", {"SKILL.md": skill(PreToolUse=hooks("loose"))})
    plugin = hooked(lab, "p", {"skills/s/SKILL.md": skill(PreToolUse=hooks("skill"))}, PreToolUse=hooks("plugin"))
    lab.session([plugin], call("Skill", skill="p:s"), call("Skill", skill="loose"), touch("a"))
    for place in ("settings", "loose", "skill", "plugin"):
        expect(noted(lab, f"{place}-dir") == "[]\n", f"CLAUDE_SKILL_DIR is empty ({place})")
    expect_made(lab, ["plugin-root", "plugin-data", "skill-root"], "a plugin's hook may name the token")
    expect_absent(lab, ["settings-root", "skill-data", "loose-data"], "a hook that names a foreign token is not run")
    expect(noted(lab, "loose-root") == f"[{loose}]\n", "outside a plugin, the root is the skill's folder")


@probe
def hook_user_config(lab: Lab) -> None:
    hooks = group(
        hook("touch shell-form; echo '${user_config.tone}'"),
        hook("touch", args=["args-${user_config.tone}"]),
        hook("touch variable-$CLAUDE_PLUGIN_OPTION_TONE"),
    )
    option = {"type": "string", "title": "Tone", "description": "The tone"}
    plugin = lab.plugin("p", {"hooks/hooks.json": {"hooks": {"SessionStart": hooks}}}, userConfig={"tone": option})
    lab.folder("home", {".claude/settings.json": {"pluginConfigs": {"p@inline": {"options": {"tone": "dry"}}}}})
    lab.session([plugin])
    expect_made(lab, ["args-dry", "variable-dry"], "the hook gets the option")
    expect(not lab.made("shell-form"), "a shell-form hook that names an option is not run")
