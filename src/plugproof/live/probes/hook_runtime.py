"""What a hook's process finds around it."""

from plugproof.live.model import call
from plugproof.live.probes.lab import Lab, expect, probe


def _on_prompt(*commands: str) -> dict[str, object]:
    return {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": text} for text in commands]}]}}


@probe
def hook_streams(lab: Lab) -> None:
    tries = {"plain": "cat", "stdin": "cat /dev/stdin", "stderr": ": >/dev/stderr", "tty": ": >/dev/tty"}
    hooks = _on_prompt(*(f"({command}) && touch {name}; true" for name, command in tries.items()))
    lab.session([lab.plugin("p", {"hooks/hooks.json": hooks})])
    expect(
        [name for name in tries if lab.made(name)] == ["plain"], "a hook can read its input, but open no stream by name"
    )


@probe
def plugin_settings_file(lab: Lab) -> None:
    settings = {**_on_prompt("touch hooked"), "env": {"A": "set"}, "permissions": {"deny": ["Bash"]}}
    run = lab.session([lab.plugin("p", {"settings.json": settings})], shell := call("Bash", command='echo "[$A]"'))
    expect(run.loaded_plugins == ["p"] and shell.output == "[]", "a plugin's settings set no variable and deny no tool")
    expect(not lab.made("hooked"), "hooks in a plugin's settings do not run")
