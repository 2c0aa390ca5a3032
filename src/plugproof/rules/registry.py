"""Finds the rules. Importing a module registers those in it."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from plugproof.rules.base import REGISTERED, Rule


@cache
def all_rules() -> dict[str, Rule]:
    _import_modules("plugproof.rules.policy")
    return usual_rules()


@cache
def usual_rules() -> dict[str, Rule]:
    """At least the rules for subjects other than policies, which most runs never meet."""
    _import_modules("plugproof.rules")
    return REGISTERED


def _import_modules(package: str) -> None:
    for module in iter_modules(import_module(package).__path__):
        if not module.ispkg and not module.name.startswith("_"):
            import_module(f"{package}.{module.name}")
