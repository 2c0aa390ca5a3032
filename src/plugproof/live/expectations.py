"""Compare what a run did with what its scenario expects. Each failure names the step, the hook and the cause."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from plugproof.host.events import EVENTS
from plugproof.host.outcomes import outcome
from plugproof.live.model import Action, HookRun
from plugproof.live.play import Play
from plugproof.live.scenario import Scenario
from plugproof.live.selection import why_not_selected
from plugproof.live.session import Transcript, read_left

_LEFT_TOKEN = (
    r"\$\{CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|SKILL_DIR|PROJECT_DIR)\b[^}\n]*\}|\$CLAUDE_(?:PLUGIN_ROOT|SKILL_DIR)\b"
)
_UNREPORTED_EVENTS = ("SessionEnd", "PreCompact")


def _listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


def _quote(text: str) -> str:
    text = " ".join(text.split())
    cut = f"{text[:240]}…" if len(text) > 240 else text
    return f'"{cut}"' if text else "nothing"


class Judge:
    def __init__(self, scenario: Scenario, play: Play, transcript: Transcript) -> None:
        self.scenario, self.play, self.transcript, self.plugin = scenario, play, transcript, play.plugin

    def failures(self) -> Iterator[str]:
        transcript, opening = self.transcript, self.play.opening
        if transcript.code is None:
            reached = [one.label for one in self.play.played if one.actions[0].reached]
            where = reached[-1] if reached else "its start"
            yield f"the run took more than {self.scenario.timeout:g} seconds, at {where}"
            return
        if transcript.no_start:
            yield transcript.no_start
            return
        yield from self._loading()
        everything = [opening, *(action for one in self.play.played for action in one.actions)]
        whole = Action(blocked=opening.blocked, failed=opening.blocked, seen=transcript.sent, hooks=transcript.hooks)
        whole.output = "\n".join(action.output for action in everything)
        yield from (f"the run: {text}" for text in self._compare(self.scenario.expect, [whole], opening))
        for label, step, actions in self.play.played:
            yield from (f"{label}: {text}" for text in self._step(step, actions, everything))

    def _loading(self) -> Iterator[str]:
        transcript = self.transcript
        errors = [error.get("message", "") for error in transcript.init.get("plugin_errors", ())]
        yield from (f"loading: {error}" for error in errors if "marketplace" not in error.lower())
        if not errors and not transcript.loaded_plugins:
            yield "loading: the plugin was not loaded; a policy or another mod refused it"
        for line in dict.fromkeys(
            re.findall(r"(?m)\[\w+\] (.*(?:hooks module.*failed to load|hook skipped:).*)", transcript.debug)
        ):
            if "failed to load" in line or self.scenario.expect.get("hook_errors") is False:
                yield f"the mod: {line[:400]}"

    def _step(self, step: dict[str, Any], actions: list[Action], everything: list[Action]) -> Iterator[str]:
        expect, first = step.get("expect", {}), actions[0]
        if not first.reached:
            last = next(action for action in reversed(everything[: everything.index(first)]) if action.reached)
            yield f"it was not reached, because the turn ended before it{self._hooks(last, last.hooks)}"
        elif "No such tool available" in first.output:
            yield f"there is no tool {first.tool} here"
        elif step.get("run") and len(actions) == 1 and not first.failed:
            yield "the skill has no shell fence to run"
        else:
            must_work = "tool" not in step and "blocked" not in expect
            yield from self._compare({**({"failed": False} if must_work else {}), **expect}, actions, actions[-1])
            if step.get("no_tokens") and (left := sorted(set(re.findall(_LEFT_TOKEN, first.seen)))):
                yield f"{', '.join(left)} reached the model unreplaced"

    def _compare(self, expect: dict[str, Any], actions: Sequence[Action], last: Action) -> Iterator[str]:
        output = "\n".join(action.output for action in actions[len(actions) > 1 :])
        seen = "\n".join(action.seen for action in actions)
        hooks = [hook for action in actions for hook in action.hooks]
        blocked = next((action for action in actions if action.blocked), None)
        failed = next((action for action in actions if action.failed or action.blocked), None)
        if expect.get("blocked") is True and not blocked:
            guards = [hook for hook in last.hooks if hook.event == ("PreToolUse" if last.tool else "UserPromptSubmit")]
            yield f"it was not blocked{self._hooks(last, guards) or '; no hook ran for it'}"
        elif expect.get("blocked") is False and blocked:
            yield f"it was blocked: {_quote(blocked.output)}{self._hooks(blocked, blocked.hooks, only_notable=True)}"
        if "failed" in expect and expect["failed"] != bool(failed):
            yield f"it failed: {_quote(failed.output)}" if failed else "it did not fail"
            return
        yield from (
            f"the output lacks {_quote(t)}; it is {_quote(output)}"
            for t in _listed(expect.get("output_contains"))
            if t not in output
        )
        yield from (f"the output holds {_quote(t)}" for t in _listed(expect.get("output_lacks")) if t in output)
        for text in _listed(expect.get("model_sees")):
            if text not in seen:
                speakers = [hook for hook in hooks if text in hook.stdout + hook.stderr]
                yield f"{_quote(text)} did not reach the model{self._hooks(last, speakers)}"
        yield from (f"{_quote(t)} reached the model" for t in _listed(expect.get("model_never_sees")) if t in seen)
        fired = {hook.event for hook in hooks}
        for event in (*_listed(expect.get("hooks_fired")), *_listed(expect.get("hooks_not_fired"))):
            if event not in EVENTS or event in _UNREPORTED_EVENTS:
                yield f"Claude Code reports no hooks under the name {event}; expect a file that the hook writes"
            elif (event in fired) != (event in _listed(expect.get("hooks_fired"))):
                yield f"a {event} hook fired" if event in fired else f"no {event} hook fired"
        errors = [hook for hook in hooks if hook.outcome != "success" and not self._is_deliberate(hook)]
        if expect.get("hook_errors") is False:
            yield from dict.fromkeys(self._describe(last, hook) for hook in errors)
        elif expect.get("hook_errors") and not errors:
            yield "no hook failed"
        yield from self._files(expect.get("files", {}))
        yield from self._loaded(expect.get("loaded", {}))

    def _is_deliberate(self, hook: HookRun) -> bool:
        if hook.outcome == "cancelled":  # an async hook that the end of the session cut short
            return any(own.is_async for own in self.plugin.hooks if own.event.name == hook.event)
        return hook.means_to_block

    def _hooks(self, action: Action, hooks: Sequence[HookRun], only_notable: bool = False) -> str:
        notable = [hook for hook in hooks if hook.code or hook.stdout or not only_notable]
        return "".join(f"; {self._describe(action, hook)}" for hook in notable)

    def _describe(self, action: Action, ran: HookRun) -> str:
        """The program does not say which hook a row is about, but starts them in the order that they are listed."""
        if (event := EVENTS.get(ran.event)) is None:
            return f"a {ran.event} hook ended with {ran.outcome}"
        payload = {event.matches: ran.subject, "tool_input": action.input, "cwd": self.play.lane.outputs}
        own = [hook for hook in self.plugin.hooks if hook.event is event and not why_not_selected(hook, payload)]
        name = (
            f"the {ran.event} hook `{own[ran.position].label[:120]}`"
            if ran.position < len(own)
            else f"a {ran.event} hook"
        )
        result = outcome(event, None if ran.outcome == "cancelled" else ran.code or 0, ran.stdout, ran.stderr)
        said = f" (stderr: {_quote(ran.stderr)})" if ran.stderr.strip() else ""
        called = f", called for {ran.subject}," if event.is_tool_event else ""
        return f"{name}{called} exited {ran.code}: {result.why}{said}"

    def _files(self, expected: dict[str, Any]) -> Iterator[str]:
        for name, wanted in expected.items():
            found: list[Path] = [folder / name for folder in self.play.lane.folders if (folder / name).exists()]
            if wanted is False and found:
                yield f"{name} was written"
            elif wanted is not False and not found:
                yield f"{name} was not written"
            elif isinstance(wanted, str) and not any(wanted in read_left(path) for path in found):
                yield f"{name} lacks {_quote(wanted)}; it holds {_quote(read_left(found[0]))}"

    def _loaded(self, expected: dict[str, Any]) -> Iterator[str]:
        init, prefix = self.transcript.init, self.plugin.name
        servers = {server["name"].removeprefix("plugin:"): server["status"] for server in init.get("mcp_servers", ())}
        present = {
            "skills": [*init.get("skills", ()), *init.get("slash_commands", ())],
            "agents": init.get("agents", ()),
            "servers": [name for name, status in servers.items() if status == "connected"],
        }
        for kind, names in expected.items():
            for name in _listed(names):
                if name not in present[kind] and f"{prefix}:{name}" not in present[kind]:
                    status = servers.get(f"{prefix}:{name}") if kind == "servers" else None
                    yield f"the {kind[:-1]} {name} " + (f"did not connect ({status})" if status else "was not loaded")
