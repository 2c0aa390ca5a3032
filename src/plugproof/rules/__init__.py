"""Pure functions from a subject, or a part of one, to findings. One module a topic."""
