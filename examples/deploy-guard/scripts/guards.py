import json
import sys

if "--force" in json.load(sys.stdin)["tool_input"].get("command", ""):
    print("Force pushes are not allowed.", file=sys.stderr)
    sys.exit(2)
