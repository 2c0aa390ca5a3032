"""The names by which Claude Code knows a plugin and a marketplace."""

META_FOLDER = ".claude-plugin"
MANIFEST = f"{META_FOLDER}/plugin.json"
CATALOG = f"{META_FOLDER}/marketplace.json"
