"""What a run uses that bash 3.2, the bash of macOS, lacks. Syntax that it cannot parse is the parser's to note."""

import re

from plugproof.analysis.shell.call import Call
from plugproof.analysis.shell.machine import Shell
from plugproof.analysis.shell.nodes import Parameter
from plugproof.analysis.values import Sequence, Values, elements, only, texts

_DECLARE = {"A": "associative arrays", "n": "name references", "g": "declare -g", "l": "declare -l", "u": "declare -u"}
_OPTIONS = {
    **dict.fromkeys(("declare", "typeset", "local"), _DECLARE),
    "readonly": {"A": "associative arrays"},
    "read": {"N": "read -N", "i": "read -i"},
    "wait": {"n": "wait -n"},
}
_SHOPTS = ("globstar", "lastpipe", "inherit_errexit")
_VARIABLES = ("EPOCHSECONDS", "EPOCHREALTIME", "BASHPID", "SRANDOM")


def note_call(shell: Shell, call: Call) -> None:
    if shell.launcher == "bash" and (what := _newer_call(call)):
        shell.process.trait("bash-4", call.at, what)


def _newer_call(call: Call) -> str:
    if call.name in ("mapfile", "readarray"):
        return call.name
    if call.name not in _OPTIONS and call.name not in ("shopt", "printf"):
        return ""
    options, rest = call.without_options({"read": "adnNptui", "printf": "v"}.get(call.name, ""))
    if call.name == "shopt" and "s" in options:
        return next((f"shopt {word.known}" for word in texts(elements((rest,))) if word.known in _SHOPTS), "")
    if call.name == "printf" and re.search(r"%\([^)]*\)T", str(only(call._replace(arguments=rest).word(0)))):
        return "printf %(...)T"
    if call.name == "read" and re.fullmatch(r"\d*\.\d+", str(only(options.get("t", ())))):
        return "read -t with a fraction"
    return next((what for letter, what in _OPTIONS.get(call.name, {}).items() if letter in options), "")


def note_parameter(shell: Shell, parameter: Parameter) -> None:
    if shell.launcher == "bash" and (what := _newer_parameter(parameter)):
        shell.process.trait("bash-4", parameter.at, what)


def _newer_parameter(parameter: Parameter) -> str:
    operator = parameter.operator
    if operator[:1] in ("^", ","):
        return "case conversion in ${...}"
    if operator == "@" and parameter.operand and parameter.operand.plain.isalpha():
        return "${name@...}"
    if operator == ":" and parameter.replacement and re.fullmatch(r" *-\d+", parameter.replacement.at.text):
        return "a negative length in ${...}"
    if parameter.subscript and re.fullmatch(r"-\d+", parameter.subscript.at.text):
        return "negative subscripts"
    return f"${parameter.name}" if parameter.name in _VARIABLES and not operator.endswith(("-", "+")) else ""


def note_list(shell: Shell, parameter: Parameter, values: Values) -> None:
    """Before 4.4, `set -u` takes an empty array for an unset variable. Code that asks for its size is spared."""
    note_parameter(shell, parameter)
    if shell.launcher != "bash" or "nounset" not in shell.options or not parameter.subscript:
        return
    if parameter.operator or parameter.prefix or Sequence(()) not in values:
        return
    before = parameter.at.source.between(0, parameter.at.start)
    is_iterated = re.search(r'\bin +"?$', before[-10:])
    if parameter.name in shell.read_into and not is_iterated:
        return  # whoever passes on what a loop has read counts on there being some
    if not re.search(rf"\$\{{(?:#{parameter.name}\[|{parameter.name}\[[^]]*\]:?[-+])", before):
        shell.process.trait("empty-array", parameter.at, parameter.name)
