"""Which hooks, mods and servers survive a set of settings, and which key decides. All of it is pure."""
