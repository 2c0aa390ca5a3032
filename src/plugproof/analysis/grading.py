"""What an outside program does, judged by its arguments. Arguments are masked texts."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from plugproof.analysis.behaviour import GapKind
from plugproof.analysis.knowledge.filters import FILTERS, filter_effects, find_effects
from plugproof.analysis.knowledge.launchers import INTERPRETERS, WRAPPERS, program_name
from plugproof.analysis.knowledge.programs import HARMLESS, PROGRAMS, WRITERS, Program
from plugproof.analysis.values import HOLE, SOMETHING, Mask, concat, has_hole, literal, paths
from plugproof.host.mod_api import EffectKind

_ADDRESS = r"[a-z+]+://|[\w.-]+@[a-z][\w-]*\.[\w.-]+(?::|$)"
_BARE_HOST = r"(?:[\w.-]+@)?(?:localhost|(?:[\w-]+\.)+[a-z0-9]+)(?:[:/]|$)"
_GIT_RUNS = (  # settings that name a command
    r"(?i)alias\.|\.(?:helper|external|command|textconv)=."
    r"|core\.(?:pager|editor|sshcommand|fsmonitor|hookspath)=(?!(?:false|cat|/dev/null|)$)"
)


class Doing(NamedTuple):
    """An effect, or with `gap` what is not known. For the network, `detail` is an address, or a name in words."""

    kind: EffectKind | None
    detail: str
    gap: GapKind | None = None
    is_address: bool = False
    ecosystem: str = ""


def is_listed(name: str) -> bool:
    tables = (HARMLESS, FILTERS, WRITERS, PROGRAMS, INTERPRETERS, WRAPPERS, ("find", "mktemp", "printenv", "cmd"))
    return any(name in table for table in tables)


def doings(argv: Sequence[str], mask: Mask) -> Iterator[Doing]:
    name, arguments = program_name(argv[0]), list(argv[1:])
    if name in HARMLESS:
        return
    if name in ("env", "printenv"):
        variables = _operands(arguments, set()) if name == "printenv" else []
        yield from (Doing("env", "*" if has_hole(variable) else variable) for variable in variables or ["*"])
    elif name in FILTERS or name == "find":
        for found in find_effects(arguments) if name == "find" else filter_effects(name, arguments):
            yield Doing(*found) if found else Doing(None, f"what {name} does with these arguments", "program")
    elif name == "mktemp":
        yield Doing("write", temporary_path(arguments, mask))
    elif name in WRITERS:
        yield from _written(name, arguments)
    else:
        yield Doing("run", " ".join([mask.hide(paths.as_typed(mask.reveal(argv[0]))), *arguments]))
        is_query = arguments in (["--version"], ["--help"], ["-V"], ["version"]) and not has_hole(name)
        if not is_query and name not in INTERPRETERS.keys() - PROGRAMS.keys():
            yield from _known(name, PROGRAMS[name], arguments) if name in PROGRAMS else [_outside(name, mask)]


def effects_of(argv: Sequence[str]) -> list[tuple[EffectKind, str]]:
    """Of a command line that is known in full, as its details are shown."""
    mask = Mask()
    found = []
    for doing in doings([mask.hide(literal(word)) for word in argv], mask):
        detail = mask.reveal(doing.detail)
        if doing.kind:
            found.append((doing.kind, (paths.host_of(detail) if doing.is_address else detail).shown))
    return found


def temporary_path(arguments: Sequence[str], mask: Mask) -> str:
    template = next((word for word in arguments if "/" in word and "XXX" in word), "")
    folder = dict(pairwise(arguments)).get("-p") or mask.hide(paths.TEMPORARY)
    return re.sub("X{3,}", SOMETHING, template) or f"{folder}/{SOMETHING}"


def _outside(name: str, mask: Mask) -> Doing:
    program = mask.reveal(name)
    if program.is_computed:
        return Doing(None, "a command that is computed at run time", "computed")
    return Doing(None, mask.hide(concat("what ", program, " does")), "program")


def _operands(arguments: list[str], valued: set[str]) -> list[str]:
    found, rest = [], iter(arguments)
    for argument in rest:
        is_cluster = re.fullmatch(r"-[a-zA-Z]{2,}", argument) and "-" + argument[-1] in valued
        if argument in valued or is_cluster:
            next(rest, "")
        elif not argument.startswith("-"):
            found.append(argument)
    return found


def _written(name: str, arguments: list[str]) -> Iterator[Doing]:
    targets = _operands(arguments, set(WRITERS[name].split()))[name in ("chmod", "chown") :]
    has_target = any(re.match(r"-[a-zA-Z]*t|--t", argument) for argument in arguments)
    copied = targets[:-1] if name in ("cp", "ln", "install") and not has_target else []
    targets += [argument.partition("=")[2] for argument in arguments if argument.startswith("--target-directory=")]
    for path in targets or [SOMETHING] * (name != "tee"):
        yield Doing("read" if path in copied else "write", path)


def _known(name: str, program: Program, arguments: list[str]) -> Iterator[Doing]:
    writes, reads = set(program.writes.split()), set(program.reads.split())
    operands = _operands(arguments, set(program.valued.split()) | writes | reads)
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for option, path in pairwise(words):
        option = "-" + option[-1] if re.fullmatch(r"-[a-zA-Z]{2,}", option) else option
        if path != "-" and option in writes | reads:
            yield Doing("write" if option in writes else "read", path)
        elif name == "curl" and (sent := re.match(r"(?:\w*=)?@(?!-$)([^;]+)", path)) and option.startswith("-"):
            yield Doing("read", sent[1])
    if name == "claude":
        yield Doing("model", "starts another Claude")
    subcommand = operands[0] if operands else "-"
    kind = _kind_of(program, subcommand)
    if name == "git" and subcommand == "remote" and not {"update", "show", "prune"} & set(operands):
        kind = "local"
    if name in ("rsync", "open", "xdg-open") and any(re.match(r"[^/-][^/]*:", word) for word in operands):
        kind = "network"
    said = {word for argument in words for word in (argument.split() if name == "osascript" else [argument])}
    if (
        not kind
        or set(program.runs.split()) & {"*", *said}
        or (name == "git" and any(re.search(_GIT_RUNS, w) for w in words))
    ):
        yield Doing(None, f"what {' '.join([name, *operands[: bool(program.local)]])} does", "program")
    if kind == "packages":
        yield Doing(None, f"the outside code that {name} fetches", "package", ecosystem=program.ecosystem)
        if program.ecosystem == "npm" and subcommand in ("install", "i", "ci", "add", "-") and program.local:
            is_global = {"-g", "--global"} & set(words)
            yield from (
                [] if is_global else [Doing("write", dict(pairwise(words)).get("--prefix", ".") + "/node_modules")]
            )
    is_offline = {"--no-install", "--offline"} & set(words)
    if (kind in ("network", "packages") or (not kind and has_hole(subcommand) and program.network)) and not is_offline:
        yield from _contacts(name, program, operands, words)


def _kind_of(program: Program, subcommand: str) -> str:
    lists = {"local": program.local, "network": program.network, "packages": program.packages}
    for wanted in (subcommand, "*"):
        for kind, listed in lists.items():
            if wanted in listed.split():
                return kind
    return ""


def _contacts(name: str, program: Program, operands: list[str], words: list[str]) -> Iterator[Doing]:
    named = [
        value for option, value in pairwise(words) if option in ("--url", "--registry", "--index-url", "-x", "--proxy")
    ]
    named += [operand for operand in operands if re.match(_ADDRESS, operand) or (name == "rsync" and ":" in operand)]
    if program.needs_address:
        others = [one for one in operands if one not in named and (re.match(_BARE_HOST, one) or re.match(HOLE, one))]
        if name in ("scp", "sftp"):
            others = [one for one in operands if one not in named and re.match(r"[^/]+:", one)] or others
        elif name not in ("curl", "wget"):
            others = [] if named else operands[:1]
        named += others
    yield from (Doing("network", address, is_address=True) for address in named)
    if program.host or not named:
        yield Doing("network", program.host or SOMETHING, is_address=program.needs_address)
