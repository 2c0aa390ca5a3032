"""The reader of shell."""
