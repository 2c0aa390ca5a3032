"""A Tree read the way Claude Code reads it, with a place in the source for every value."""
