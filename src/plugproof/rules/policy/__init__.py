"""Rules for policies. They take only types from `model.policy`, and are imported when a check meets one."""

from plugproof.rules.policy import files, hooks, plugins

__all__ = ["files", "hooks", "plugins"]
