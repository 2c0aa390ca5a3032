"""Rules for policies. They take only types from `model.policy`, and are imported when a check meets one."""

from plugproof.rules.policy import desktop, files, hooks, plugins, rollout

__all__ = ["desktop", "files", "hooks", "plugins", "rollout"]
