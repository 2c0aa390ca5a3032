#!/bin/sh
trimmed=$(sed 's/[[:space:]]*$//' "$FILE_PATH") && printf '%s\n' "$trimmed" > "$FILE_PATH"
