"""Turn the lookalike format, and near misses of the real one, into what Claude Code reads."""
