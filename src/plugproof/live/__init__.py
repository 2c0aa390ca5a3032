"""All that executes a plugin. Nothing outside this package ever runs a plugin's code."""
