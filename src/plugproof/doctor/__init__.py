"""Why something that is installed does not work on one machine. It only reads."""
