"""How far the host follows a command line when it tests a hook's `if`. All of it was measured from outside."""

import re
from typing import Literal

Clarity = Literal["plain", "programs", "opaque"]

_LONGEST = 10_000
# Variables that may stand in double quotes beside other text.
_FAMILIAR = """PWD OLDPWD PATH USER LOGNAME SHELL TMPDIR HOSTNAME UID EUID PPID RANDOM SECONDS LINENO BASH_VERSION
    BASHPID SHLVL HISTFILE IFS ? $ ! #""".split()  # noqa: SIM905
# Programs that are looked through: the options that take a value, and the operands before the command.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "command", "noglob", "nocorrect", "nohup", "script", "setsid", "stdbuf"), ("", 0)),
    **dict.fromkeys(("time", "unshare"), ("", 0)),
    **dict.fromkeys(("chrt", "taskset"), ("", 1)),
    **dict.fromkeys(("strace", "ltrace"), ("-e -o -p -s -u", 0)),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "exec": ("-a", 0),
    "flock": ("-w -E --timeout", 1),
    "ionice": ("-c -n -p", 0),
    "nice": ("-n", 0),
    "nsenter": ("-t --target", 0),
    "pkexec": ("--user", 0),
    "sudo": ("-u -g -C -D -h -p -r -t -T -U --user --group --chdir", 0),
    "timeout": ("-k -s --kill-after --signal", 1),
    "watch": ("-n --interval", 0),
    "xargs": ("-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter --arg-file", 0),
}

_VARIABLE = r"\$(\w+|[?$!#@*-])"
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`"
_QUOTED = rf"""\\.|'[^']*'|"(?:\\.|{_SUBSTITUTION}|[^"\\])*+"|(?<!\S)#[^\n]*"""
_LITERAL_HEREDOC = r"""<<-?[ \t]*(?:['"]|\\)(\w+)['"]?[ \t]*\n(?:.*?\n)??\t*\1(?=\n|\Z)"""
_STATEMENT = r"(?:^|[;&|(\n]|\b(?:do|then|else)\s)\s*"
_NOT_FOLLOWED = "|".join(
    [
        r"\$[{\[]|\$(?=['\"\s]|$)",  # ${x}, $[1], $'x' and a lone $
        r"\(\(|[<>]\(|[\w=]\(|\(\s*\)|\btime\s+\(",  # arithmetic, process substitution, arrays, functions
        r"(?<!<)<<(?!<)",
        r"\{[^\s}]*(?:,|\.\.|')[^\s}]*\}|\{\w*\}\.\.",  # what may be a brace expansion
        rf"{_STATEMENT}(?:\{{\s|(?:case|select|function)\s|IFS=|(?:declare|typeset|local)\s+-[aAin])",
        r"\s=\w|\w=~|>\s*'?\$|>\s*\S+[ \t]+#\n",  # =name, a home in a value, an unknown target, a comment after one
    ]
)


def without_literal_text(line: str) -> str:
    """A here-document with a quoted delimiter is only text, also as the argument `"$(cat <<'END' ...)"`."""
    line = re.sub(rf"(?s)\$\(cat\s+{_LITERAL_HEREDOC}\s*\)", "text", line)
    return re.sub(rf"(?s){_LITERAL_HEREDOC}", "", line)


def assigned(line: str) -> dict[str, str | None]:
    """The variables that the line is sure to set, each with its value if that is plain text."""
    found: dict[str, str | None] = {"HOME": "/home"}
    for names in re.findall(rf"(?:{_STATEMENT}|while\s+)read((?: +[\w-]+)+)", line):
        found |= dict.fromkeys(names.split())
    value = rf"""(?:'[^']*'|"[^"]*"|{_SUBSTITUTION}|[^\s;&|'"])*+"""
    for name, text in re.findall(rf"(?:^|[;\n]|&&)\s*(?:export\s+)?(\w+)=({value})(?= *(?:;|&&|\n))", line):
        found[name] = None if re.search("[$`]", text) else text.strip("'\"")
    return found


def clarity(line: str) -> Clarity:
    """`programs`: it knows which programs run, but not their arguments. `opaque`: it runs every hook of the tool."""
    if len(line) > _LONGEST or re.search(r"\\[ \t]|[^\S \t\n]", line):
        return "opaque"
    line = re.sub(r"\$\(\([\d\s+*/%-]+\)\)", "1", without_literal_text(line))
    variables = assigned(line)
    outline = _outline(re.sub(r"=~ +\S+ +\]\]", "= x ]]", line), variables)
    if re.search(_NOT_FOLLOWED, outline):
        return "opaque"
    # The output of a command may go into a variable or a loop.
    rest = re.sub(r"(\b\w+=|\bfor\s+\w+\s+in\s+)\$\(([^()]*)\)", r"\1 \2", re.sub("`([^`]*)`", r"$(\1)", outline))
    if "$" not in rest:
        return "plain"
    return "programs" if _is_one_command(rest) else "opaque"


def _outline(line: str, variables: dict[str, str | None]) -> str:
    """The line with `'` for each piece of quoted text and each known value, and `${` for what is not followed."""

    def piece(match: re.Match[str]) -> str:
        if (name := match[1]) in variables and not line[: match.start()].rstrip().endswith(">"):
            return "'" if re.fullmatch(r"[^\s*?\[]+", variables[name] or "") else "${"
        if name:
            starts_value = re.search(r"(?:^|[;&] *|export )\w+=$", line[: match.start()])
            is_whole_value = starts_value and line[match.end() : match.end() + 1] in " ;\n"
            return "'" if is_whole_value and name in _FAMILIAR else "$v"
        if match[0].startswith('"'):
            return _in_double_quotes(match[0][1:-1], variables)
        return "#" if match[0].startswith("#") else "'"

    return re.sub(rf"(?s){_VARIABLE}|{_QUOTED}", piece, line)


def _in_double_quotes(text: str, variables: dict[str, str | None]) -> str:
    text = re.sub(r"(?s)\\.", "x", text)
    inner = [_outline(one.removeprefix("$")[1:-1], variables) for one in re.findall(_SUBSTITUTION, text)]
    around = re.sub(_SUBSTITUTION, "", text)
    unknown = [name for name in re.findall(_VARIABLE, around) if variables.get(name) is None]
    is_alone = bool(unknown and re.fullmatch(_VARIABLE, text))
    if is_alone or "${" in around or any(name not in variables and name not in _FAMILIAR for name in unknown):
        return "${"
    if any(one.startswith("(") or re.search(_NOT_FOLLOWED, one) for one in inner):
        return "${"
    is_followed = around and not any("$" in one for one in inner)
    return "'" + ("" if is_followed else "".join(f"$({one})" for one in inner))


def _is_one_command(outline: str) -> bool:
    """One program, whose arguments may hold such commands or be whole variables."""
    inner = r"\$\(([^()]*)\)"
    program, *arguments = re.sub(inner, "%", outline).split() or [""]
    return (
        bool(re.fullmatch(r"[\w./-]+", program))
        and program not in (*_WRAPPERS, "[", "if", "for", "while", "until")
        and "\n" not in outline.strip()
        and all(word == "$v" or not re.search(r"[$;&|<>()]", word) for word in arguments)
        and all(map(_is_one_command, re.findall(inner, outline)))
    )


def unwrapped(words: list[str]) -> list[str]:
    """The command that a wrapper such as `sudo` starts. Empty when the first word is none."""
    name = words[0].rpartition("/")[2]
    if name not in _WRAPPERS or (name == "command" and words[1:2] in (["-v"], ["-V"])):
        return []
    with_value, operands = _WRAPPERS[name]
    rest = words[1:]
    while rest:
        if rest[0].startswith("-") or re.match(r"\w+=", rest[0]):
            rest = rest[2:] if rest[0] in with_value.split() else rest[1:]
        elif operands:
            rest, operands = rest[1:], operands - 1
        else:
            break
    return rest
