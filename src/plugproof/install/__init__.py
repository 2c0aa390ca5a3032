"""Vetted installs, through a local marketplace that plugproof keeps and Claude Code's own commands."""
