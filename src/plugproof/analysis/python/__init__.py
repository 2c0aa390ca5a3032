"""The reader of Python."""
