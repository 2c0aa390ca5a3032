"""What a mod hooks and calls, read from its source as Claude Code's loader reads it."""

from functools import lru_cache

from plugproof.analysis.mod.result import Call, Fault, ModScan, Registration
from plugproof.model.hook import Mod

__all__ = ["Call", "Fault", "ModScan", "Registration", "scan_mod"]


@lru_cache(maxsize=32)
def scan_mod(mod: Mod) -> ModScan:
    from plugproof.analysis.mod.scan import Scanner

    return Scanner(mod).run()
