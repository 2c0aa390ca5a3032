"""What well-known programs do, judged by their arguments. Any other program is an effect of kind `run`."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from plugproof.analysis.filter_languages import Found
from plugproof.analysis.filters import FILTERS, filter_effects, find_effects
from plugproof.analysis.launch import program_name
from plugproof.analysis.syntax import UNKNOWN
from plugproof.host.mod_api import EffectKind

NPM_REGISTRY, PYTHON_INDEX = "the npm registry", "the Python package index"

_HARMLESS = """echo printf basename dirname tr pwd seq expr sleep true false test which type command uname id whoami
    realpath readlink cygpath tput yes exec timeout time nproc wait"""
_WRITERS = ("mkdir", "touch", "rm", "rmdir", "tee", "unlink", "truncate", "chmod", "cp", "mv", "ln")
# Programs that use the network: under which subcommands (empty: always), and what they reach when no URL says.
_NETWORK = {
    **dict.fromkeys(("curl", "wget", "http", "https", "ssh", "scp", "sftp", "nc", "ncat", "socat"), ("", UNKNOWN)),
    **dict.fromkeys(("ping", "dig", "nslookup", "telnet", "ftp", "mail", "sendmail"), ("", UNKNOWN)),
    **dict.fromkeys(("aws", "gcloud", "gsutil", "bq", "az", "kubectl", "helm", "glab", "rclone"), ("", UNKNOWN)),
    **dict.fromkeys(("vercel", "netlify", "firebase", "wrangler", "flyctl", "heroku"), ("", UNKNOWN)),
    **dict.fromkeys(("npx", "bunx", "pnpx"), ("", NPM_REGISTRY)),
    **dict.fromkeys(
        ("npm", "pnpm", "yarn", "bun"),
        ("install i ci add update publish view info exec dlx x audit outdated", NPM_REGISTRY),
    ),
    **dict.fromkeys(("uvx", "pipx", "uv"), ("", PYTHON_INDEX)),
    **dict.fromkeys(("pip", "pip3", "poetry"), ("install download index add update", PYTHON_INDEX)),
    **dict.fromkeys(
        ("brew", "apt", "apt-get", "dnf", "cargo", "go", "gem", "bundle"),
        ("install update upgrade get fetch publish", UNKNOWN),
    ),
    **dict.fromkeys(("docker", "podman"), ("pull push run build login compose", UNKNOWN)),
    "terraform": ("init plan apply destroy", UNKNOWN),
    "git": ("push pull fetch clone ls-remote submodule", UNKNOWN),
    "gh": ("", "api.github.com"),
}


def host_of(address: str) -> str:
    """The host of a URL, of `user@host:path`, or of a bare name."""
    match = re.match(r"(?:[a-zA-Z+]+://)?(?:[^/@\s]*@)?(\[[0-9a-fA-F:]+\]|[\w.-]+)(?=[:/?#]|$)", address)
    is_bare_scheme = match and address[match.end() :].startswith("://")
    return match[1].lower() if match and not is_bare_scheme else UNKNOWN


def effects_of(argv: Sequence[str]) -> Iterator[tuple[EffectKind, str]]:
    name, arguments = program_name(argv[0]), list(argv[1:])
    if name in _HARMLESS.split():
        return
    if name in ("env", "printenv"):
        yield from (("env", variable) for variable in (name == "printenv" and _operands(arguments, "")) or ["*"])
    elif name in FILTERS or (name == "find" and not runs_hidden_commands(argv)):
        yield from filter(None, _filtered(name, arguments))
    elif name == "mktemp":
        yield "write", "${TMPDIR}/" + UNKNOWN
    elif name in _WRITERS:
        paths = _operands(arguments, "-m -s" if name in ("mkdir", "truncate") else "")[name == "chmod" :]
        has_target = any(re.match(r"-[a-zA-Z]*t|--t", argument) for argument in arguments)
        copied = paths[:-1] if name in ("cp", "ln") and not has_target else []
        paths += [argument.partition("=")[2] for argument in arguments if argument.startswith("--target-directory=")]
        yield from (("read" if path in copied else "write", path) for path in paths or [UNKNOWN] * (name != "tee"))
    else:
        yield "run", " ".join(argv)
        if name == "claude":
            yield "model", "starts another Claude"
        if (
            name in ("npm", "pnpm", "yarn", "bun")
            and {"install", "i", "ci", "add"} & set(arguments)
            and "-g" not in arguments
        ):
            yield "write", dict(pairwise(arguments)).get("--prefix", ".") + "/node_modules"
        yield from (("network", host) for host in _hosts(name, arguments))
        for option, path in pairwise(arguments):
            if (name, option) in (("curl", "-o"), ("curl", "--output"), ("wget", "-O")) and path != "-":
                yield "write", path


def _operands(arguments: list[str], valued: str) -> list[str]:
    found, rest = [], iter(arguments)
    for argument in rest:
        if argument in valued.split():
            next(rest, "")
        elif not argument.startswith("-"):
            found.append(argument)
    return found


def _filtered(name: str, arguments: Sequence[str]) -> Found:
    return find_effects(arguments) if name == "find" else filter_effects(name, arguments)


def runs_hidden_commands(argv: Sequence[str]) -> bool:
    """Whether a text filter or `find` is told to start programs, or to do something else that is not followed."""
    name = program_name(argv[0])
    return (name in FILTERS or name == "find") and None in _filtered(name, argv[1:])


def _hosts(name: str, arguments: list[str]) -> list[str]:
    if name == "python" and arguments[:2] == ["-m", "pip"]:
        name, arguments = "pip", arguments[2:]
    if name == "rsync" and any(re.match(r"[^/-][^/]*:", argument) for argument in arguments):
        name = "scp"
    if name not in _NETWORK or arguments in (["--version"], ["--help"]) or "--no-install" in arguments:
        return []
    subcommands, usual = _NETWORK[name]
    operands = _operands(arguments, "-C -c --prefix -H --header -d --data -e --referer")
    if subcommands and not (operands and (operands[0] in subcommands.split() or UNKNOWN in operands[0])):
        return []
    urls = [operand for operand in operands if re.match(r"[a-z+]+://|[\w.-]+@[a-z][\w-]*\.[\w.-]+(?::|$)", operand)]
    if name == "curl" and urls and all(url.startswith("file:") for url in urls):
        return []
    if not urls and name in ("curl", "wget", "ssh", "nc", "ping", "dig"):
        urls = [
            o
            for o in operands[-2:]
            if re.match(r"(?:localhost|(?:[\w-]+\.)+(?:com|org|net|io|dev|ai|\d+))(?:[:/]|$)", o)
        ]
    named = [host_of(url) for url in urls]
    return list(dict.fromkeys([*named, *([usual] if usual != UNKNOWN or not named else [])]))
