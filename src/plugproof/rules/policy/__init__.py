"""Rules for policies. They take only types from `model.policy`, and are imported when a check meets one."""
