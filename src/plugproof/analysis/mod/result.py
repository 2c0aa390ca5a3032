"""What the scan of a mod finds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from plugproof.host import mod_api

if TYPE_CHECKING:
    from plugproof.analysis.behaviour import Gap
    from plugproof.analysis.syntax import At
    from plugproof.source.text import Span

FaultKind = Literal["file", "syntax", "import", "event", "form"]


class Call(NamedTuple):
    """A place that calls a member of `$`."""

    member: str
    at: At


class Fault(NamedTuple):
    """A reason for which Claude Code refuses the module."""

    kind: FaultKind
    problem: str
    help: str
    span: Span


class Denial(NamedTuple):
    """A hook answers with a refusal. `is_late` when the event has gone ahead by then, whatever came of it."""

    at: At
    is_late: bool


class Registration(NamedTuple):
    """A call of `on`, at its event's literal. `matcher` has the keys whose values are known."""

    pattern: str
    at: At
    matcher: dict[str, tuple[str, ...]]
    has_catch: bool
    denials: list[Denial]
    waits_unguarded: bool  # before a denial, the hook awaits something outside any `try`


class ModScan:
    """For a module that is refused, the lists hold what could be read all the same."""

    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self.gaps: list[Gap] = []
        self.hooks: list[Registration] = []
        self.uses: list[Call] = []
        self.implied: set[str] = set()  # members that are listed beside those that are called
        self.missing_globals: list[At] = []
        self.missing_wasm: list[At] = []  # these fail validation, but the module loads
        self.tier_skips: list[At] = []
        self.missing_exports: list[At] = []  # these pass validation, and fail when the module is loaded

    @property
    def valid(self) -> bool:
        return not self.faults

    @property
    def events(self) -> list[str]:
        return list(dict.fromkeys(hook.pattern for hook in self.hooks))

    @property
    def calls(self) -> list[str]:
        members = {call.member for call in self.uses} | self.implied
        forks = any(mod_api.selects(pattern, event) for pattern in self.events for event in mod_api.FORKING_EVENTS)
        return sorted(members | {"model.fork"} if forks and members.intersection(mod_api.MAY_FORK) else members)

    @property
    def sees(self) -> list[str]:
        phrases: list[str] = []
        wider: dict[str, str] = {}
        for hook in self.hooks:
            for event, phrase in mod_api.SEES.items():
                if mod_api.selects(hook.pattern, event):
                    key, narrowed = mod_api.NARROWED.get(phrase, ("", ""))
                    narrow = {narrowed.format(name): phrase for name in hook.matcher.get(key, ())}
                    wider |= narrow
                    phrases += narrow or [phrase]
        return [phrase for phrase in dict.fromkeys(phrases) if wider.get(phrase) not in phrases]
