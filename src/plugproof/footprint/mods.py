"""A mod's calls on `$` as effects."""

from plugproof.analysis.behaviour import Flow
from plugproof.analysis.follow import Following
from plugproof.analysis.mod import scan_mod
from plugproof.analysis.programs import host_of
from plugproof.analysis.syntax import UNKNOWN
from plugproof.footprint.model import ModSummary
from plugproof.host.mod_api import MEMBERS
from plugproof.model.hook import Mod
from plugproof.source.text import Span

STARTING_MEMBERS = ("process.run", "process.spawn", "process.open")


def call_effects(member: str, arguments: tuple[str, ...]) -> list[tuple[str, str, int]]:
    """The kind, detail and reach of what one call does by itself. A member that is new to us counts as a read."""
    kind, reach = MEMBERS.get(member, ("read", 1))
    noun, first = member.partition(".")[0], arguments[0] if arguments else UNKNOWN
    if member in STARTING_MEMBERS:
        return [(kind, " ".join(arguments) or UNKNOWN, reach)]
    if noun == "fs" and member in MEMBERS:
        return [(kind, path, reach) for path in arguments or (UNKNOWN,)]
    details = {"http": host_of(first), "mcp": f"MCP server {first}", "env": first if kind == "env" else ""}
    named = f" {first}" if member in ("env.set", "tool.call") else ""
    return [(kind, details.get(noun) or f"$.{member}{named}", reach)]


def follow_mod(mod: Mod) -> tuple[ModSummary, Following, list[tuple[str, str, Span, int]]]:
    """Its summary, what the programs that it starts do, and its own effects with their places and levels."""
    scan, following = scan_mod(mod), Following(mod.owner)
    following.behaviour.gaps += scan.gaps
    touches = [("sees", seen, mod.entry.span, 0) for seen in scan.sees]
    if not scan.valid:
        touches.append(("unfollowed", "Claude Code refuses this module", mod.entry.span, 0))
    for call in scan.uses:
        touches += [
            (kind, detail, call.at.span, reach) for kind, detail, reach in call_effects(call.member, call.arguments)
        ]
        if call.member in STARTING_MEMBERS:
            following.run(list(call.arguments), call.at, Flow(stdout="captured", ends_hook=False))
        elif call.member not in MEMBERS:
            touches.append(("unfollowed", f"$.{call.member} is not a known call", call.at.span, 0))
    return ModSummary(mod.owner.relative(mod.path), scan.valid, list(scan.events), list(scan.calls)), following, touches
