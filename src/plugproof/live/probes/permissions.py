"""Probes of permission rules, and of the keys around them."""

from plugproof.live.model import Action, call
from plugproof.live.probes.lab import Files, Lab, expect, probe, write_files

_TOOLS = ("Bash", "Read", "Write", "Glob", "WebFetch")
_DENY = {"deny": ["Bash(touch called)"]}


def _bash(command: str) -> Action:
    return call("Bash", command=command)


def _denied(lab: Lab, calls: dict[str, Action]) -> set[str]:
    """The rules that stop their call, when a policy denies them all."""
    lab.policy({"permissions": {"deny": list(calls)}})
    lab.session([], *calls.values(), allowed=_TOOLS)
    expect(all(action.started for action in calls.values()), "every call is made")
    return {rule for rule, action in calls.items() if "denied" in action.output}


def _runs_under(lab: Lab, settings: Files) -> bool:
    """Whether a call goes ahead in a project with these settings."""
    (lab.box.work / "called").unlink(missing_ok=True)
    write_files(lab.box.work, {".claude/settings.json": settings})
    lab.session([], _bash("touch called"))
    return lab.made("called")


@probe
def permission_rule_syntax(lab: Lab) -> None:
    working = {
        "Bash(touch a *)": _bash("touch a b"),
        "Bash(touch b:*)": _bash("touch b c"),
        'Bash(echo "(")': _bash('echo "("'),
        "Edit(c)": call("Write", file_path="c", content=""),
        "Read(~/d)": call("Read", file_path="~/d"),
        "WebFetch(domain:e.invalid)": call("WebFetch", url="https://e.invalid/", prompt="p"),
    }
    commands = ["bash(touch @)", "Bash(touch @", "Bash (touch @)", "Bash( touch @ )", "Bash(command:touch @)"]
    commands += ["Bash(touch:@*)", "Bash(tou* @:*)", "Bash(touch @), Bash(ls)", 'Bash("touch @")']
    dead = {rule.replace("@", f"n{n}"): _bash(f"touch n{n}") for n, rule in enumerate(commands)}
    dead |= {rule: call("Read", file_path="~/f") for rule in ("Read($HOME/f)", "Read(~/{f,g})", "Read(~/f:*)")}
    dead |= {"Write(h)": call("Write", file_path="h", content=""), "Glob(**)": call("Glob", pattern="*")}
    for specifier in ("i.invalid", "domain:https://i.invalid", "domain:i.invalid/x", "domain:i.invalid:443"):
        dead[f"WebFetch({specifier})"] = call("WebFetch", url="https://i.invalid/x", prompt="p")
    odd = _denied(lab, working | dead) ^ set(working)
    expect(not odd, f"only the well-formed rules deny, unlike {sorted(odd)}")


@probe
def permission_path_anchors(lab: Lab) -> None:
    paths = {"Read(/etc/a)": "/etc/a", "Read(//etc/b)": "/etc/b", "Read(/etc/c)": "etc/c"}
    denied = _denied(lab, {rule: call("Read", file_path=path) for rule, path in paths.items()})
    expect(denied == {"Read(//etc/b)", "Read(/etc/c)"}, f"one slash is the project and two the root, not {denied}")


@probe
def permission_keys(lab: Lab) -> None:
    expect(not _runs_under(lab, {"permissions": _DENY}), "the rule denies in its place")
    slips = {**_DENY, "permissions": {"denied": _DENY["deny"]}, "sandbox": {"enable": True, "failIfUnavailable": True}}
    lab.policy(slips)
    expect(_runs_under(lab, slips), "elsewhere it denies nothing")
    expect("enable" not in lab.session([]).stderr, "nothing is said")


@probe
def project_settings_values(lab: Lab) -> None:
    expect(not _runs_under(lab, {"permissions": {**_DENY, "ask": [7, "bash("]}}), "bad rules leave the rest")
    expect(_runs_under(lab, {"permissions": {**_DENY, "defaultMode": "ask"}}), "a bad mode loses the deny rule")
    expect(_runs_under(lab, {"permissions": _DENY, "sandbox": {"enabled": "true"}}), "so does a quoted switch")
    expect(_runs_under(lab, {"permissions": _DENY, "cleanupPeriodDays": "30"}), "and a quoted number")
    expect(not _runs_under(lab, {"permissions": _DENY, "theme": 7, "effortLevel": 7}), "some keys cost only themselves")
