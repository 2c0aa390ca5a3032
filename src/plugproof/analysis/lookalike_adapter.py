"""Runs a hook command that expects $TOOL_ARGS and its kin, or that blocks with exit 1. Written by plugproof migrate.

Usage: python3 -I lookalike-adapter.py [--exit-1-blocks] [--lowercase] COMMAND [ARGUMENT...]
"""

import json
import os
import subprocess
import sys

LIMIT = 32_000 if os.name == "nt" else 131_000  # bytes that one variable can hold
SHELL_TOOLS = ("PowerShell", "mcp__workspace__bash")
NOT_STARTED = (126, 127)


def run(command: "list[str]", options: "list[str]", payload: bytes) -> int:
    event = json.loads(payload)
    is_guard, exit_1_blocks = event["hook_event_name"] == "PreToolUse", "--exit-1-blocks" in options
    tool, arguments = event.get("tool_name", ""), event.get("tool_input", "")
    tool = "Bash" if tool in SHELL_TOOLS else tool
    values = {
        "TOOL_NAME": tool.lower() if "--lowercase" in options else tool,
        "TOOL_ARGS": arguments,
        "TOOL_RESULT": event.get("tool_response", ""),
        "USER_PROMPT": event.get("prompt", ""),
        "FILE_PATH": arguments.get("file_path", "") if isinstance(arguments, dict) else "",
    }
    environment = dict(os.environ)
    for name, value in values.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        if len(text.encode()) > LIMIT or "\0" in text:
            print(f"lookalike-adapter: the input is too large for ${name}, or has a NUL", file=sys.stderr)
            if is_guard or exit_1_blocks:
                return 2
            text = ""
        environment[name] = text
    done = subprocess.run(
        ["sh", "-c", '"$@"', "sh", *command], input=payload, stdout=subprocess.PIPE, env=environment, check=False
    )
    code = done.returncode
    is_broken_guard = is_guard and code != 0 and (exit_1_blocks or code in NOT_STARTED)
    if code == 2 or (code == 1 and exit_1_blocks) or is_broken_guard:
        sys.stderr.buffer.write(done.stdout or f"the hook's command ended with exit {code}\n".encode())
        return 2
    sys.stdout.buffer.write(done.stdout)
    return 0 if is_guard else code  # on PreToolUse the command line turns every failure of this file into a block


if __name__ == "__main__":
    first = next(index for index, word in enumerate(sys.argv) if index and not word.startswith("--"))
    sys.exit(run(sys.argv[first:], sys.argv[1:first], sys.stdin.buffer.read()))
