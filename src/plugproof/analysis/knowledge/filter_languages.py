"""What a program in the language of awk, sed, jq or yq does besides filtering. Texts are masked."""

import re
from collections.abc import Iterator

from plugproof.analysis.values import HOLE, SOMETHING, has_hole
from plugproof.host.mod_api import EffectKind

Found = Iterator[tuple[EffectKind, str] | None]  # None stands for something that is not followed

_STRING = r'"(?:\\.|[^"\\])*+"?'
_AWK_TOKEN = re.compile(rf"(?s)\\\n|#[^\n]*|{_STRING}|\w+|\|\||[<>=!]=|>>|\+\+|--|[^ \t]")
_AWK_PATTERN = re.compile(r"/(?:\\.|\[\^?\]?(?:\[:\w+:\]|[^\]\n]){0,200}+\]|[^/\\\n])*+/?")
_AWK_ENDS = (";", "\n", "}", ")", "")
_SED_BETWEEN = rf"(?:[\s;{{}}\d,~+!$]|{HOLE})*+"  # and line numbers


def _awk_tokens(program: str) -> Iterator[str]:
    position, last = 0, ""
    while match := _AWK_TOKEN.search(program, position):
        divides = last not in ("print", "printf", "return") and re.match(r'[\w)\]"]|\+\+|--', last)
        if match[0] == "/" and not divides:
            match = _AWK_PATTERN.match(program, match.start()) or match
        position = match.end()
        if not match[0].startswith(("#", "\\\n")) and not (match[0] == "\n" and last in (",", "&", "||")):
            yield (last := match[0])


def _awk_name(tokens: list[str], ends: tuple[str, ...]) -> str:
    """The text of an expression that starts with these two tokens."""
    first, second = (*tokens, "", "")[:2]
    return first.strip('"') + SOMETHING * (second not in ends) if first.startswith('"') else SOMETHING


def awk(program: str) -> Found:
    tokens = list(_awk_tokens(program))
    depth, statement, its_depth = 0, "", 0
    for index, token in enumerate(tokens):
        after = tokens[index + 1 : index + 4]
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token in ("system", "|", "@", "ARGV", "SYMTAB") or token.startswith('"/inet'):
            yield None
        elif token == "ENVIRON":
            name = _awk_name(after[1:], ("]",))
            yield "env", "*" if has_hole(name) else name
        elif token in ("print", "printf", "getline"):
            statement, its_depth = token, depth
        elif token in (";", "\n", "}", "{") or depth < its_depth:
            statement = ""
        elif statement and depth == its_depth and token in (("<",) if statement == "getline" else (">", ">>")):
            path = _awk_name(after, _AWK_ENDS)
            if path not in ("-", "/dev/stdin", "/dev/stdout", "/dev/stderr"):  # awk opens none of these
                yield "read" if statement == "getline" else "write", path


def _past(script: str, position: int, delimiter: str, is_pattern: bool) -> int:
    """The position after the next delimiter. In a pattern, one inside brackets does not count."""
    brackets = r"\[\^?\]?(?:\[:\w+:\]|[^\]\n]){0,200}+\]|" * is_pattern
    part = re.compile(rf"(?s)(?:\\.|{brackets}[^{re.escape(delimiter)}])*+").match(script, position)
    return (part.end() if part else len(script)) + 1


def sed(script: str) -> Found:
    position = 0

    def take(pattern: str) -> str:
        nonlocal position
        match = re.compile(pattern).match(script, position)
        position = match.end() if match else position
        return match[0] if match else ""

    while position < len(script):
        take(_SED_BETWEEN)
        command = take(r"\\.|.") or "p"
        if command[0] in "/\\":
            position = _past(script, position, command[-1], True)
            take("[IM]*")
        elif command in "sy" and (delimiter := take(".")):
            position = _past(script, _past(script, position, delimiter, command == "s"), delimiter, False)
            take(r"[gpiImM\d]*")  # the flags w and e read as the commands of those names
        elif command in "rRwW":
            path = take(".*").strip()
            if path not in ("/dev/stdin", "/dev/stdout", "/dev/stderr"):
                yield "read" if command in "rR" else "write", path
        elif command in "aic#":
            take(r"(?:\\[\s\S]|.)*+")
        elif command in ":btT":
            take(r"[^;\n]*")
        elif command not in "pPdDnNgGhHxlqQzF=":
            yield None
            return


def _jq_code(program: str) -> str:
    """Without comments and the text of strings. What a string interpolates stays."""
    kept, inside = [], [""]
    for token in re.findall(r'(?s)\\.|["()#\n]|[^"()#\n\\]+', program):
        if inside[-1] == "#":
            if token == "\n":
                inside.pop()
        elif inside[-1] == '"':
            if token == '"':
                inside.pop()
            elif token == "\\(":
                inside.append("(")
        else:
            kept.append(token if token != ")" else ") ")
            if token in ('"', "(", "#"):
                inside.append(token)
            elif token == ")" and inside[-1]:
                inside.pop()
    return "".join(kept)


def jq(program: str) -> Found:
    code = _jq_code(program)
    for match in re.finditer(r"(?:\$ENV|(?<![\w.$])env)\b(?! *:)(?:\.(\w+))?", code):
        yield "env", match[1] or "*"
    if re.search(r'(?<![\w.$])(?:(?:import|include)\s*"|modulemeta\b)', code):
        yield None


def yq(program: str) -> Found:
    """Two programs have this name. One takes the language of jq."""
    named = r"(?<![\w.$])(?:str)?env\( *(\w+) *\)"
    yield from (("env", name) for name in re.findall(named, program))
    yield from jq(rest := re.sub(named, "", program))
    for match in re.finditer(r'(?<![\w.$])(?:str)?load\w{0,9}\( *(?:"([^"\\]*)" *\))?', program):
        yield "read", match[1] or SOMETHING
    if re.search(r"(?<![\w.$])(?:envsubst|eval|system)\b", _jq_code(rest)):
        yield None


def perl(program: str) -> Found:
    """Only replacements are known, and not those that run their result or hold code."""
    part = r"(?:\\.|[^/\\])*+/"
    if not re.fullmatch(rf"(?s)(?:\s*+(?:s|tr|y)/{part}{part}[gimsx]*+\s*+;?)++\s*", program) or re.search(
        r"[@$]\{|\(\?\??\{", program
    ):
        yield None
