"""What goes into and comes out of the commands that hooks use for JSON: echo, printf, cat and jq."""

import json
import re
from typing import Any, NamedTuple

from plugproof.analysis.shell.script import Command
from plugproof.analysis.syntax import STDIN, UNKNOWN, payload_field

_STRING = r'"(?:[^"\\]|\\.)*"'


class Jq(NamedTuple):
    filter: str
    files: list[str]
    has_input: bool
    variables: dict[str, str]


def jq_call(command: Command) -> Jq:
    operands, variables, has_input = [], {}, True
    arguments = iter(command.arguments)
    for argument in arguments:
        if argument in ("--arg", "--argjson", "--slurpfile", "--rawfile"):
            name, value = next(arguments, ""), next(arguments, "")
            variables[name] = value if argument == "--arg" else UNKNOWN
        elif argument == "--indent":
            next(arguments, "")
        elif re.fullmatch(r"-[a-zA-Z]+|--[a-z-]+", argument):
            has_input = has_input and not re.fullmatch(r"-\w*[nRs]\w*|--null-input|--raw-input|--slurp", argument)
        else:
            operands.append(argument)
    return Jq(operands[0] if operands else ".", operands[1:], has_input, variables)


def input_of(command: Command) -> str:
    """What the command finds on stdin. STDIN when that is the script's own."""
    if command.stdin:
        return command.stdin.value
    if any(redirect.operator == "<" and redirect.target.value != "/dev/stdin" for redirect in command.redirects):
        return UNKNOWN
    return printed_by(command.piped_from) if command.piped_from else STDIN


def printed_by(command: Command) -> str:
    arguments = command.arguments
    match command.program:
        case "echo":
            while arguments and re.fullmatch(r"-[neE]+", arguments[0]):
                arguments = arguments[1:]
            return " ".join(arguments)
        case "printf" if arguments and arguments[0] != "-v":
            rest = iter(arguments[1:])
            return re.sub(r"%[-\d.]*[sdbq]", lambda _: next(rest, ""), arguments[0].replace("\\n", "\n")).rstrip("\n")
        case "cat" if set(arguments) <= {"-", "/dev/stdin"}:
            return input_of(command)
        case "jq":
            call = jq_call(command)
            field = re.fullmatch(r'\s*\.([\w.]+)\??\s*(?://\s*(?:empty|"[^"]*")\s*)?', call.filter)
            if field and payload_paths(command):
                return payload_field(*field[1].split("."))
            return _jq_object(call)
    return UNKNOWN


def payload_paths(command: Command) -> list[tuple[str, ...]]:
    """The fields that a jq command reads from the script's stdin."""
    call = jq_call(command)
    if call.files or not call.has_input or input_of(command).strip() != STDIN:
        return []
    outside_strings = re.sub(_STRING, lambda match: " ".join(re.findall(r"\\\((.*?)\)", match[0])), call.filter)
    paths = re.findall(r"(?<![\w\])$.?])\.([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)", outside_strings.partition("|")[0])
    return [tuple(path.split(".")) for path in paths]


def _jq_object(call: Jq) -> str:
    """A filter that is one object literal, as JSON text."""

    def token(match: re.Match[str]) -> str:
        if match["key"]:
            return f'"{match["key"]}"'
        if match["other"]:
            return json.dumps(call.variables.get(match["other"].strip().removeprefix("$"), UNKNOWN))
        return json.dumps(UNKNOWN) if "\\(" in match[0] else match[0]

    if not call.filter.lstrip().startswith("{"):
        return UNKNOWN
    other = rf"(?P<other>(?:[.$][\w.]*|\((?:{_STRING}|[^()\"])*\))(?:{_STRING}|[^,}}\"])*)"
    text = re.sub(rf"{_STRING}(?!\s*\+)|(?P<key>\b\w+)(?=\s*:)|{other}", token, call.filter)
    return text if as_object(text) is not None else UNKNOWN


def as_object(text: str) -> dict[str, Any] | None:
    """The JSON object that a partly known text spells."""
    if not text.lstrip().startswith("{"):
        return None
    holes = rf"{_STRING}|(\$\{{[^{{}}]*\}}|{UNKNOWN})"
    try:
        data = json.loads(re.sub(holes, lambda match: f'"{UNKNOWN}"' if match[1] else match[0], text), strict=False)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None
