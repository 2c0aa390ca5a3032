#!/bin/sh
[ "$TOOL_NAME" = "bash" ] || exit 0
if printf '%s' "$TOOL_ARGS" | grep -q -e '--no-verify'; then
  echo "Blocked: commit checks may not be skipped"
  exit 1
fi
