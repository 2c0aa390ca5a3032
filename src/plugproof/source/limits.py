"""The most that plugproof reads. Each limit is far above real use; docs/limits.md lists them."""

FILE_BYTES = 16 * 2**20
FILE_COUNT = 500_000
FOLDER_DEPTH = 64
NESTING = 100
DOWNLOAD_BYTES = 256 * 2**20
ARCHIVE_BYTES = 2**30
ARCHIVE_ENTRIES = 100_000
YAML_ALIASES = 16
SCRIPT_BYTES = 400_000  # a larger script is a bundle, and is reported as not followed
