"""Configuration, running the rules, and verdicts."""
