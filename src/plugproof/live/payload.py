"""A realistic payload for any event."""

import posixpath
from typing import Any

from plugproof.host.conditions import absolute
from plugproof.host.events import Event
from plugproof.live.responses import result_text, tool_response

SESSION_ID = "00000000-0000-4000-8000-000000000000"
_FILE = "notes.txt"
_INPUTS: dict[str, dict[str, Any]] = {
    "Bash": {"command": "echo hello", "description": "Say hello"},
    "Monitor": {"command": "echo hello", "description": "Watch", "timeout_ms": 1000},
    "NotebookEdit": {"notebook_path": "notes.ipynb", "cell_id": "first", "new_source": "print(1)"},
    "Skill": {"skill": "review"},
    "PowerShell": {"command": "Write-Output hello"},
    "Write": {"file_path": _FILE, "content": "hello\n"},
    "Read": {"file_path": _FILE},
    "Edit": {"file_path": _FILE, "old_string": "hello", "new_string": "goodbye", "replace_all": False},
    "Glob": {"pattern": "*.txt"},
    "Grep": {"pattern": "hello"},
    "WebFetch": {"url": "https://example.com", "prompt": "Summarise"},
    "WebSearch": {"query": "hello"},
    "Agent": {"description": "Look around", "prompt": "Look around", "subagent_type": "general-purpose"},
}
_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("stop_hook_active", "is_interrupt"), False),
    **{name: [] for name in ("permission_suggestions", "background_tasks", "session_crons")},
    "tool_use_id": "toolu_0001",
    "duration_ms": 12,
    "error": "Exit code 1",
    "last_assistant_message": "Done.",
    "expansion_type": "slash_command",
    "command_name": "review",
    "command_args": "",
    "command_source": "plugin",
    "invoked_by": "user",
    "teammate_name": "researcher",
    "team_name": "team",
    "task_id": "1",
    "task_subject": "Write tests",
    "message": "Claude is waiting for your input",
    "notification_type": "idle_prompt",
    "custom_instructions": None,
    "compact_summary": "A summary.",
    "from_model": "opus",
    "to_model": "sonnet",
    "mcp_server_name": "server",
    "action": "accept",
    "name": "feature",
    "event": "change",
    "memory_type": "Project",
    "turn_id": SESSION_ID,
    "message_id": SESSION_ID,
    "index": 0,
    "final": True,
    "delta": "Done.",
}
_OF_EVENT: dict[str, dict[str, Any]] = {
    "StopFailure": {"error": "rate_limit"},
    "SessionEnd": {"reason": "other"},
    "PermissionDenied": {"reason": "Blocked by classifier"},
    "Interrupt": {"source": "user", "reason": "stop"},
    **{name: {"source": "command", "requested_model": "sonnet"} for name in ("PreModelSwitch", "PostModelSwitch")},
    **{name: {"agent_id": "a1", "agent_type": "general-purpose"} for name in ("SubagentStart", "SubagentStop")},
}


def sample_input(tool: str) -> dict[str, Any]:
    return dict(_INPUTS.get(tool, {}))


def build_payload(
    event: Event, cwd: str, home: str, transcript: str, tool: str, tool_input: dict[str, Any], prompt: str
) -> dict[str, Any]:
    response = tool_response(tool, tool_input)
    paths = (key for key in ("file_path", "notebook_path") if isinstance(tool_input.get(key), str))
    tool_input = {**tool_input, **{key: absolute(tool_input[key], cwd, home) for key in paths}}
    if tool == "Edit":
        tool_input.setdefault("replace_all", False)
    call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": _FIELDS["tool_use_id"]}
    values = {**_FIELDS, **call, "tool_response": response, "prompt": prompt, "agent_transcript_path": transcript}
    values["tool_calls"] = [{**call, "tool_response": result_text(tool)}]
    values |= dict.fromkeys(("old_cwd", "new_cwd", "directory", "worktree_path"), cwd)
    if event.values:
        values[event.matches] = event.values.split()[0]
    if event.name != "ConfigChange":
        values["file_path"] = posixpath.join(cwd, "CLAUDE.md" if event.name == "InstructionsLoaded" else _FILE)
    payload = {"session_id": SESSION_ID, "transcript_path": transcript, "cwd": cwd}
    if "prompt" in event.handlers:  # the events inside a turn
        payload |= {"prompt_id": SESSION_ID, "permission_mode": "default"}
    own = {name: values[name] for name in event.fields.split() if name in values}
    return {**payload, "hook_event_name": event.name, **own, **_OF_EVENT.get(event.name, {})}
