"""Whether the host would run a hook for a payload, and if not, why."""

import posixpath
import re
from fnmatch import translate
from typing import Any

from plugproof.analysis.shell import parse_shell
from plugproof.host.matchers import BadMatcher, Condition, parse_condition, selected
from plugproof.model.hook import Hook
from plugproof.model.hook_shape import shape_faults
from plugproof.model.subject import Subject
from plugproof.source.text import File


def not_loaded(subject: Subject) -> dict[Hook, str]:
    """The hooks that the host drops on loading, each with the cause."""
    dropped: dict[Hook, str] = {}
    for config in subject.hook_configs:
        if config.origin == "file" and config.document.file.bom:
            dropped |= dict.fromkeys(config.hooks, "its file starts with a byte order mark")
        for fault in shape_faults(config):
            takes_plugin = fault.fatal and config.origin in ("file", "manifest")
            cause = f"{fault.problem}, so the whole plugin fails to load" if takes_plugin else fault.problem
            for hook in subject.hooks if takes_plugin else config.hooks:
                is_inside = hook.handler.route[: len(fault.entry.route)] == fault.entry.route
                if fault.fatal or (is_inside and fault.entry is not config.document):
                    dropped[hook] = cause
    return dropped


def why_not_selected(hook: Hook, payload: dict[str, Any]) -> str | None:
    event, matcher = hook.event, hook.matcher.string
    value = str(payload.get(event.matches, ""))
    value = posixpath.basename(value) if event.name == "FileChanged" else value
    try:
        if (
            event.matches
            and not selected(matcher, [value])
            and not (event.name == "FileChanged" and value in matcher.split("|"))
        ):
            return f'the matcher "{matcher}" does not select {value}'
    except BadMatcher as problem:
        return f'the matcher "{matcher}" selects nothing: {problem}'
    text = hook.handler["if"].string
    if text and not event.is_tool_event:
        return f'{event.name} has no tool call for "if" to filter'
    if text and not ((condition := parse_condition(text)) and _holds(condition, payload)):
        return f'"if": "{text}" does not hold for this {value} call'
    return None


def _holds(condition: Condition, payload: dict[str, Any]) -> bool:
    tool, pattern, arguments = payload["tool_name"], condition.pattern, payload.get("tool_input")
    if {"Task": "Agent"}.get(condition.tool, condition.tool) != tool:
        return condition.tool.startswith("mcp__") and tool.startswith(condition.tool.removesuffix("__*") + "__")
    if pattern in ("", "*") or not isinstance(arguments, dict):
        return True
    if tool in ("Bash", "PowerShell"):
        return _command_matches(pattern, str(arguments.get("command", "")))
    if path := arguments.get("file_path") or arguments.get("notebook_path"):
        return _path_matches(pattern, str(path), payload["cwd"])
    if pattern.startswith("domain:"):
        from urllib.parse import urlsplit

        return bool(re.match(translate(pattern[7:]), urlsplit(str(arguments.get("url"))).hostname or ""))
    return pattern in (arguments.get("subagent_type"), arguments.get("skill"))


def _command_matches(pattern: str, command: str) -> bool:
    """Any one subcommand will do. Where a pattern with arguments meets an expansion, the host runs the hook anyway."""
    script = parse_shell(File("", command).snippet())
    prefix = re.sub(r"[ :]\*$", "", pattern)
    if script.gaps or (" " in prefix and re.search(r"\$[({\w]|`", command)):
        return True
    regex = ".*".join(map(re.escape, prefix.split("*", 8))) + ("(?: .*)?" if prefix != pattern else "")
    return any(re.fullmatch(regex, " ".join(word.value for word in one.words), re.DOTALL) for one in script.commands)


def _path_matches(pattern: str, path: str, cwd: str) -> bool:
    """As in .gitignore: a pattern without a slash matches at any depth."""
    if not pattern.startswith("//"):
        path = posixpath.relpath(path, cwd)
    if pattern.startswith(("/", "./")):
        pattern = pattern.partition("/")[2]
    elif "/" not in pattern:
        pattern = f"**/{pattern}"
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    regex = "".join(wildcards.get(part) or re.escape(part) for part in re.findall(r"\*\*/?|.", pattern))
    return bool(re.fullmatch(regex + "(?:/.*)?", path))
