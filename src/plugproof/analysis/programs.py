"""What well-known programs do, judged by their arguments. Any other program is an effect of kind `run`."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from plugproof.analysis.behaviour import EffectKind
from plugproof.analysis.launch import program_name
from plugproof.analysis.syntax import UNKNOWN

NPM_REGISTRY, PYTHON_INDEX = "the npm registry", "the Python package index"

_HARMLESS = """echo printf date basename dirname tr pwd seq expr bc sleep true false test which type command uname id
    whoami hostname realpath readlink cygpath tput rev yes exec env timeout time nproc wait"""
# Programs that read the files among their operands: how many operands come first, and their options with a value.
_READERS = {
    **dict.fromkeys(("cat", "wc", "uniq", "ls", "diff", "cmp", "comm", "tac", "nl", "file", "du", "base64"), (0, "-w")),
    **dict.fromkeys(("md5sum", "md5", "shasum", "sha1sum", "sha256sum", "cksum", "od", "xxd", "fold"), (0, "-a -w")),
    **dict.fromkeys(("head", "tail"), (0, "-n -c")),
    **dict.fromkeys(("cut", "paste", "stat"), (0, "-c -d -f")),
    **dict.fromkeys(("sort", "column"), (0, "-k -t -s")),
    **dict.fromkeys(("grep", "egrep", "fgrep", "rg"), (1, "-A -B -C -m")),
    **dict.fromkeys(("sed", "awk", "gawk", "jq", "yq"), (1, "-F -v --indent")),
}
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
    if name in _HARMLESS.split() and (name != "env" or arguments):
        return
    if name in ("env", "printenv"):
        yield from (("env", variable) for variable in arguments or ["*"])
    elif name in _READERS:
        yield from _reader(name, arguments)
    elif name == "find" and not {"-exec", "-execdir", "-ok", "-delete"} & set(arguments):
        yield "read", arguments[0] if arguments and not arguments[0].startswith("-") else "."
    elif name == "mktemp":
        yield "write", "${TMPDIR}/" + UNKNOWN
    elif name in _WRITERS:
        paths = _operands(arguments, "-m -s" if name in ("mkdir", "truncate") else "")[name == "chmod" :]
        copied = paths[:-1] if name in ("cp", "ln") else []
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
        if argument in ("--arg", "--argjson"):
            next(rest, ""), next(rest, "")
        elif argument in valued.split():
            next(rest, "")
        elif not argument.startswith("-"):
            found.append(argument)
    return found


def _reader(name: str, arguments: list[str]) -> Iterator[tuple[EffectKind, str]]:
    skipped, valued = _READERS[name]
    in_place = name in ("sed", "yq") and any(re.match(r"-[a-zA-Z]*i|--in-?place", argument) for argument in arguments)
    operands = [operand for operand in _operands(arguments, valued) if operand or not in_place]
    for path in operands[max(skipped, arguments.count("-e") if name != "jq" else 0) :]:
        yield "write" if in_place else "read", path


def runs_hidden_commands(argv: Sequence[str]) -> bool:
    """Whether a text filter or `find` is told to start programs of its own."""
    name = program_name(argv[0])
    if name in ("awk", "gawk"):
        return bool(re.search(r'system *\(|\| *getline|print[^;}]*[^|]\| *"|/inet/', " ".join(argv)))
    return name == "find" and bool({"-exec", "-execdir", "-ok"} & set(argv))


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
