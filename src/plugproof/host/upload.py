"""The limits that claude.ai puts on uploaded and synced plugins and skills."""

PLUGIN_FILES = 5000
PLUGIN_BYTES = 200 * 2**20
PLUGIN_DESCRIPTION = 500
UNSYNCED_SOURCES = ("npm", "archive", "command")

NAME = r"[a-z0-9]+(-[a-z0-9]+)*"
SKILL_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
SKILL_NAME = 64
SKILL_DESCRIPTION = 1024
