import json
import sys

event = json.load(sys.stdin)
if event["tool_name"] in ("Bash", "PowerShell", "mcp__workspace__bash") and "--force" in event["tool_input"]["command"]:
    print("Force pushes are not allowed.", file=sys.stderr)
    sys.exit(2)
