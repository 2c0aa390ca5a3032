"""What a tool's result looks like to a hook. `fire` runs no tool, so only the shapes are real."""

from typing import Any

_TEXT = "hello"


def result_text(tool: str) -> Any:
    """What the model is told. PostToolBatch carries this, where PostToolUse carries the tool's own object."""
    return [{"type": "text", "text": _TEXT}] if tool.startswith("mcp__") else _TEXT


def tool_response(tool: str, arguments: dict[str, Any]) -> Any:
    """`arguments` are as the model gave them. A tool whose shape is not known gets an empty object."""
    path = arguments.get("file_path", "")
    match tool:
        case "Bash" | "PowerShell":
            return {"stdout": _TEXT, "stderr": "", "interrupted": False, "isImage": False, "noOutputExpected": False}
        case "Monitor":
            return {"taskId": "b00000001", "timeoutMs": arguments.get("timeout_ms", 1000), "persistent": False}
        case "Write":
            made = {"type": "create", "filePath": path, "content": arguments.get("content", "")}
            return {**made, "structuredPatch": [], "originalFile": None, "userModified": False}
        case "Read":
            lines = {"numLines": 2, "startLine": 1, "totalLines": 2}
            return {"type": "text", "file": {"filePath": path, "content": f"{_TEXT}\n", **lines}}
        case "Edit":
            return _edit(arguments)
        case "NotebookEdit":
            return _notebook_edit(arguments)
        case "Glob":
            found = {"filenames": ["notes.txt"], "numFiles": 1, "totalMatches": 1}
            return {**found, "durationMs": 12, "truncated": False, "countIsComplete": True}
        case "Grep" if arguments.get("output_mode") == "content":
            found = {"content": f"notes.txt:1:{_TEXT}", "numLines": 1, "totalLines": 1}
            return {"mode": "content", "numFiles": 0, "filenames": [], **found}
        case "Grep":
            return {"mode": "files_with_matches", "filenames": ["notes.txt"], "numFiles": 1, "totalFiles": 1}
        case "WebFetch":
            page = {"url": arguments.get("url", ""), "code": 200, "codeText": "OK", "bytes": len(_TEXT)}
            return {**page, "result": _TEXT, "durationMs": 12}
        case "WebSearch":
            return {"query": arguments.get("query", ""), "results": [_TEXT], "durationSeconds": 0.5, "searchCount": 0}
        case "Skill":
            return {"success": True, "commandName": arguments.get("skill", "")}
        case "Agent":
            return _agent(arguments)
    return result_text(tool) if tool.startswith("mcp__") else {}


def _edit(arguments: dict[str, Any]) -> dict[str, Any]:
    """Of a file that held nothing but the old text."""
    old, new = str(arguments.get("old_string", "")), str(arguments.get("new_string", ""))
    removed, added = [f"-{line}" for line in old.splitlines()], [f"+{line}" for line in new.splitlines()]
    hunk = {"oldStart": 1, "oldLines": len(removed), "newStart": 1, "newLines": len(added), "lines": removed + added}
    return {
        "filePath": arguments.get("file_path", ""),
        "oldString": old,
        "newString": new,
        "originalFile": f"{old}\n",
        "structuredPatch": [hunk],
        "userModified": False,
        "replaceAll": arguments.get("replace_all", False),
    }


def _notebook_edit(arguments: dict[str, Any]) -> dict[str, Any]:
    cell = {"cell_id": "", "cell_type": "code", "edit_mode": "replace", "new_source": "", "notebook_path": ""}
    cell |= {key: arguments[key] for key in cell if key in arguments}
    before = {"old_source": "", "old_cell_type": "code", "original_file": "{}"}
    return {**cell, **before, "language": "python", "error": "", "updated_file": "{}"}


def _agent(arguments: dict[str, Any]) -> dict[str, Any]:
    """Of one that was waited for, without the host's own bookkeeping."""
    return {
        "status": "completed",
        "prompt": arguments.get("prompt", ""),
        "agentId": "a1",
        "agentType": arguments.get("subagent_type", "general-purpose"),
        "content": [{"type": "text", "text": "Done."}],
        "totalDurationMs": 12,
        "totalTokens": 2,
        "totalToolUseCount": 0,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
