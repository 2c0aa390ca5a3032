"""What a check returns. Paths are as shown to users."""

from typing import Literal, NamedTuple

from plugproof.host.fact import Fact
from plugproof.rules.base import Severity
from plugproof.source.fix import Fix
from plugproof.source.tree import Unread


class Diagnostic(NamedTuple):
    """A finding with its rule, fact and place. `source_line` is the line it stands on, `width` how much of that."""

    rule: str
    severity: Severity
    surfaces: tuple[str, ...]
    subject: str
    path: str
    line: int
    column: int
    message: str
    help: str
    fact: Fact
    refuses: bool = False
    source_line: str = ""
    width: int = 0
    fix: Fix | None = None


class Unfollowed(NamedTuple):
    """The subject's own code, which was read and not followed to its end. `gap` is the kind of the cause."""

    gap: str
    reason: str
    component: str
    path: str
    line: int


class Reason(NamedTuple):
    """Why a verdict is below `works` on `surfaces`. `name` is a rule, a component or, for an unread file, a path."""

    cause: Literal["error", "warning", "unread", "unfollowed", "undocumented", "skipped"]
    name: str
    surfaces: tuple[str, ...]


class Judged(NamedTuple):
    """A subject with its verdict on every surface. `limits` are the components that a surface skips or may skip."""

    name: str
    path: str
    kind: str
    verdicts: dict[str, str]
    limits: dict[str, list[str]]
    narrowed_to: str = ""  # a path inside it, when its verdicts count findings that lie elsewhere
    remote: tuple[str, ...] = ()  # of a marketplace, the entries that are kept elsewhere and were not checked
    unfollowed: tuple[Unfollowed, ...] = ()
    reasons: tuple[Reason, ...] = ()


class Result(NamedTuple):
    """`findings` are those that touch a target, and `other_findings` the rest.

    Verdicts cover every surface, and the `baselined` findings too. `allowed` are the unread paths that the user has
    accepted.
    """

    targets: tuple[str, ...]
    subjects: list[Judged]
    findings: list[Diagnostic]
    unread: list[Unread]
    baselined: int = 0
    loosely_baselined: int = 0  # those of them that a format 1 baseline matched by file and rule alone
    allowed: frozenset[str] = frozenset()
    other_findings: tuple[Diagnostic, ...] = ()

    @property
    def failing_unread(self) -> list[Unread]:
        return [item for item in self.unread if item.path not in self.allowed]

    @property
    def unfollowed(self) -> list[Unfollowed]:
        """What holds a verdict on a target at `unknown`."""
        open_ones = [one for one in self.subjects if any(one.verdicts[target] == "unknown" for target in self.targets)]
        return list(dict.fromkeys(item for subject in open_ones for item in subject.unfollowed))

    def failed(self, strict: bool = False) -> bool:
        """Whether there is an error or an unread file. When strict, so do a warning, an allowed file and a gap."""
        severities = {finding.severity for finding in self.findings}
        if strict and ("warning" in severities or self.unread or self.unfollowed):
            return True
        return "error" in severities or bool(self.failing_unread)
