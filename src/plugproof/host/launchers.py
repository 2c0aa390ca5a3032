"""What comes of a hook whose script is absent."""

from plugproof.host.events import Event

# Events on which the host notices that exit 2 came from a missing script, and lets it pass.
_EXCUSED = ("Stop", "SubagentStop", "TaskCompleted", "TeammateIdle")


def missing_script_exit(launcher: str) -> int:
    """With `sh` as dash. On macOS `sh` gives 127."""
    if launcher in ("sh", "dash", ".", "python", "py", "uv", "perl"):
        return 2
    return 127 if launcher in ("", "bash", "zsh", "source") else 1


def excuses_missing_script(event: Event, in_plugin: bool) -> bool:
    return event.name in _EXCUSED or (in_plugin and event.name == "UserPromptSubmit")


def blocks_when_missing(event: Event, launcher: str, in_plugin: bool) -> bool:
    is_excused = excuses_missing_script(event, in_plugin)
    return event.exit_2 == "blocks" and missing_script_exit(launcher) == 2 and not is_excused


# With one of these beside package.json, Claude Code installs a plugin's npm packages. The first one counts.
LOCK_FILES = ("bun.lock", "npm-shrinkwrap.json", "package-lock.json")
NODE_MODULES = frozenset(
    """assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain
    events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
    string_decoder timers tls tty url util v8 vm wasi worker_threads zlib""".split()  # noqa: SIM905
)
