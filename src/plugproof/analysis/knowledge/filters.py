"""Programs that mostly turn input into output. An option that is not listed here is not followed.

Arguments are masked texts.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from plugproof.analysis.knowledge import filter_languages as languages
from plugproof.analysis.knowledge.filter_languages import Found
from plugproof.analysis.values import HOLE, SOMETHING, has_hole

# After one dash, each letter is an option. A last sign says what the value is: `=` text, `<` a file that is read,
# `>` a path that is written, `:` the program or pattern, and `?` text that can only be attached.
_SEARCH = (
    "-ABCm= -e: -f< --regexp: --file< --after-context= --before-context= --context= --max-count= --color --colour "
    "--ignore-case --invert-match --word-regexp --line-regexp --count --quiet --only-matching --line-number --text "
    "--fixed-strings --files-with-matches --files-without-match --no-filename --with-filename --line-buffered --null "
    "--no-messages --null-data "
)
_OPTIONS = {
    "cat": "-AbeEnstTuv --number --squeeze-blank --show-all",
    "wc": "-clmwL --bytes --chars --lines --words --max-line-length",
    "uniq": "-cdDiuz -fsw= --count --repeated --unique --ignore-case",
    "ls": "-aAbBcCdfFgGhHiklLmnNoOpqQrRsStTuUvxXZe@ -Iw= --color --all --almost-all --sort= --time-style= --full-time "
    "--human-readable --recursive --reverse --directory --group-directories-first --ignore=",
    "diff": "-abBcdeiNpqrstTuwyZ -CUIWxFL= -X< --from-file< --to-file< --exclude-from< --brief --unified --color "
    "--recursive --exclude= --label= --side-by-side --ignore-all-space --strip-trailing-cr --suppress-common-lines",
    "cmp": "-bls -in= --silent --quiet",
    "comm": "-iz --check-order --nocheck-order --total",
    "tac": "-br -s=",
    "rev": "",
    "bc": "-lqsw --mathlib --quiet",
    "nl": "-p -bdfhilnsvw=",
    "file": "-bhiIkLNs -m< --brief --mime --mime-type --mime-encoding --dereference",
    "du": "-abchHkLmPsSx -dBt= -X< --max-depth= --exclude= --summarize --human-readable --apparent-size",
    "base64": "-dDi -wb= -o> --output> --input< --decode --wrap= --ignore-garbage",
    "md5sum shasum sha1sum sha256sum cksum": "-btz -a= --binary --text --tag --algorithm=",
    "perl": "-pnl -i? -eE:",
    "md5": "-pqr -s=",
    "iconv": "-cs -ft= -o> --from-code= --to-code= --output>",
    "strings": "-a -nt=",
    "expand unexpand fmt": "-aisu -tw=",
    "hexdump": "-bcCdovx -ens=",
    "shuf": "-erz -in= -o>",
    "join": "-iz -aejotv12=",
    "tree": "-adfFhi -ILP= --dirsfirst --noreport --charset= --gitignore",
    "df": "-aghHiklmPT -Bt= --output",
    "od": "-abcdfilosvx -AjNSt= -w?",
    "xxd": "-abCeEipru -cglosn= --ps --plain --revert",
    "fold": "-bs -w= --spaces --width=",
    "head tail": "-fFqrvz -ncs= --lines= --bytes= --quiet --follow --retry --pid=",
    "cut": "-nswz -bcdf= --bytes= --characters= --delimiter= --fields= --complement --output-delimiter=",
    "paste": "-sz -d= --serial --delimiters=",
    "stat": "-Llnqrsx -cft= --format= --printf= --dereference",
    "sort": "-bcCdfghimMnrRsuVz -ktS= -oT> --output> --temporary-directory> --random-source< --key= --unique --reverse "
    "--field-separator= --numeric-sort --version-sort --human-numeric-sort --ignore-case --stable --zero-terminated",
    "column": "-entxJ -csoNRW= --table --separator=",
    "date": "-jnRu -I? -dv= -fr< --date= --file< --reference< --utc --iso-8601 --rfc-3339= --rfc-email",
    "hostname": "-adfiIs --short --fqdn",
    "grep egrep fgrep": _SEARCH + "-abcEFGhHiIlLnoPqrRsTUvwxzZ -dD= --include= --exclude= --exclude-dir= --silent "
    "--exclude-from< --recursive --dereference-recursive --extended-regexp --perl-regexp --binary-files= --label=",
    "rg": _SEARCH + "-abcFhHiIlLnNopPqsSuUvwx -dEgjMrtT= --glob= --iglob= --type= --type-not= --replace= --color= "
    "--ignore-file< --hidden --no-ignore --json --files --no-heading --no-line-number --smart-case --multiline "
    "--pcre2 --max-depth= --max-columns= --sort= --follow --count-matches --vimgrep --no-config "
    "--type-add= --stats --context-separator=",
    "sed": "-Enrsuz -iI? -l= -e: --expression: --in-place --quiet --silent --regexp-extended --null-data --posix",
    "awk gawk": "-Fv= -e: --source: --field-separator= --assign= --posix",
    "jq": "-acCejMnrRsS --arg= --argjson= --rawfile< --slurpfile< --indent= --args --jsonargs --raw-output --tab --seq "
    "--raw-input --compact-output --null-input --slurp --exit-status --sort-keys --join-output --raw-output0 --stream "
    "--ascii-output --unbuffered --monochrome-output --color-output",
    "yq": "-cCeijMnNPryY -opI= --arg= --argjson= --inplace --in-place --output-format= --input-format= --indent= "
    "--front-matter= --exit-status --null-input --raw-output --no-doc --prettyPrint --unwrapScalar --expression:",
}
FILTERS = {name: options for names, options in _OPTIONS.items() for name in names.split()}
_LANGUAGES = {
    "awk": languages.awk,
    "gawk": languages.awk,
    "sed": languages.sed,
    "jq": languages.jq,
    "yq": languages.yq,
    "perl": languages.perl,
}
_SEARCHERS = ("grep", "egrep", "fgrep", "rg")
_NAME_FIRST = ("--arg", "--argjson", "--rawfile", "--slurpfile")
_RECURSIVE = {"-r", "-R", "--recursive", "--dereference-recursive"}


class _Option(NamedTuple):
    """`sign` is None for an option that is not known."""

    name: str
    sign: str | None
    value: str


@cache
def _signs(program: str) -> dict[str, str]:
    signs = {"--help": "", "--version": "", **{f"-{digit}": "" for digit in range(10)}}
    for entry in FILTERS[program].split():
        name = entry.rstrip("=<>:?")
        names = [name] if name.startswith("--") else [f"-{letter}" for letter in name[1:]]
        signs |= dict.fromkeys(names, entry[len(name) :])
    return signs


def _parse(program: str, arguments: Sequence[str]) -> tuple[list[_Option], list[str]]:
    signs, rest = _signs(program), iter(arguments)
    options: list[_Option] = []
    operands: list[str] = []
    for argument in rest:
        if argument == "--":
            operands += rest
        elif not argument.startswith("-") or argument == "-":
            operands.append(argument)
        elif argument.startswith("--") or (program == "xxd" and "-" + argument in signs):
            name, equals, value = ("--" + argument.lstrip("-")).partition("=")
            if name in _NAME_FIRST:
                next(rest, "")
            options.append(_Option(name, signs.get(name), next(rest, "") if signs.get(name) and not equals else value))
        elif not (program in ("head", "tail") and _is_computed(argument[1:])):  # a count
            for index, letter in enumerate(argument[1:], 2):
                sign = signs.get("-" + letter)
                value = argument[index:] or (next(rest, "") if sign and sign != "?" else "") if sign else ""
                options.append(_Option("-" + letter, sign, value))
                if sign != "":
                    break
    return options, operands


def _is_computed(text: str) -> bool:
    return bool(re.fullmatch(f"{HOLE}+", text))


def filter_effects(program: str, arguments: Sequence[str]) -> Found:
    options, operands = _parse(program, arguments)
    given = {option.name for option in options}
    if given & {"--help", "--version"}:
        return
    for name, sign, value in options:
        if sign is None:
            yield None
        elif sign in ("<", ">") and value != "-" and not (program == "date" and _is_no_file(name, value, given)):
            yield "read" if sign == "<" else "write", value
    in_place = program in ("sed", "yq", "perl") and bool(given & {"-i", "--in-place", "--inplace"})
    in_place |= program == "sed" and "-I" in given
    if program == "sed" and in_place:  # the sed of macOS takes a suffix for the backup
        operands = operands[bool(operands and re.fullmatch(r"(?:\.\w+)?", operands[0])) :]
    elif program == "yq" and operands[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]):
        operands = operands[1:]
    texts = [option.value for option in options if option.sign == ":"]
    if (program in _LANGUAGES or program in _SEARCHERS) and not (texts or given & {"-f", "--file", "--files"}):
        is_file = program == "yq" and len(operands) == 1 and re.fullmatch(r"[^.| ][^| ]*\.(?:ya?ml|json)", operands[0])
        texts, operands = ([], operands) if is_file else (operands[:1], operands[1:])
    if program in _LANGUAGES:
        yield from [None] if any(map(_is_computed, texts)) else _LANGUAGES[program]("\n".join(texts))
    yield from _files(program, given, operands, in_place)


def _is_no_file(option: str, value: str, given: set[str]) -> bool:
    """To the date of macOS, -f gives a format and -r may give seconds."""
    return (option == "-f" and ("-j" in given or "%" in value)) or (option == "-r" and value.isdecimal())


def _files(program: str, given: set[str], operands: list[str], in_place: bool) -> Found:
    if program in ("date", "hostname"):  # an operand sets the clock or the name
        if "-j" not in given and not all(operand.startswith("+") or has_hole(operand[:1]) for operand in operands):
            yield None
        return
    if given & {"--args", "--jsonargs"}:
        return
    if not operands and (program in ("ls", "du", "rg") or (program in _SEARCHERS and given & _RECURSIVE)):
        operands = ["."]
    for index, path in enumerate(operands):
        if path != "-" and not (program in ("awk", "gawk") and re.match(r"\w+=", path)):
            yield "write" if in_place or (index == 1 and program in ("uniq", "xxd")) else "read", path


def find_effects(arguments: Sequence[str]) -> Found:
    words = [word for word in arguments if word not in ("-H", "-L", "-P", "-E")]
    first_test = next((index for index, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    for path in words[:first_test] or ["."]:
        yield "write" if "-delete" in words else "read", path
    for index, word in enumerate(words):
        if word in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            yield "write", "".join(words[index + 1 : index + 2]) or SOMETHING
        elif word == "-files0-from":
            yield None


def filter_program(program: str, arguments: Sequence[str]) -> tuple[str, list[str], set[str]]:
    """The program or pattern that it is given, its other operands, and the names of its options."""
    options, operands = _parse(program, arguments)
    texts = [option.value for option in options if option.sign == ":"]
    if not texts and (program in _LANGUAGES or program in _SEARCHERS):
        texts, operands = operands[:1], operands[1:]
    return "\n".join(texts), operands, {option.name for option in options}


def reads_folder_by_default(program: str, arguments: Sequence[str]) -> bool:
    """`rg` searches its input when that is a pipe, and otherwise the current folder."""
    return program == "rg" and "--files" not in arguments and ("read", ".") in filter_effects(program, arguments)
