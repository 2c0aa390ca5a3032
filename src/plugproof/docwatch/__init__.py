"""Notice when a documentation set changes."""
