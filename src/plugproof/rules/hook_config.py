"""The shape of hook configuration."""

from collections.abc import Iterator

from plugproof.model.hook import Hook
from plugproof.rules.base import Finding, note, rule


@rule(fact="hook-timeout-unit")
def hook_timeout_in_milliseconds(hook: Hook) -> Iterator[Finding]:
    """A timeout looks like milliseconds, but is read as seconds.

    Bad:  "timeout": 5000
    Good: "timeout": 5
    """
    timeout = hook.handler["timeout"]
    if isinstance(timeout.raw, int) and timeout.raw >= 1000 and timeout.raw % 500 == 0:
        message = f"the timeout is in seconds, so a hook that hangs is waited for {timeout.raw // 60:,} minutes"
        yield note(timeout.span, message, help=f"write {timeout.raw / 1000:g} if milliseconds were meant")
