"""The commands that a shell carries out itself."""

import re
from collections.abc import Callable
from typing import NamedTuple

from plugproof.analysis import loading
from plugproof.analysis.behaviour import Import, Started, Variable
from plugproof.analysis.process import FAILURE, SUCCESS, is_variable_name
from plugproof.analysis.shell.arithmetic import compute, number
from plugproof.analysis.shell.conditions import test
from plugproof.analysis.shell.cursor import unescaped
from plugproof.analysis.shell.expand import spaced
from plugproof.analysis.shell.machine import EITHER, Shell, scalar, sequences
from plugproof.analysis.shell.subshell import parsed_file, parsed_text, run_script
from plugproof.analysis.state import Meeting
from plugproof.analysis.syntax import At
from plugproof.analysis.values import (
    ANYTHING,
    EMPTY,
    FALSE,
    TRUE,
    UNDEFINED,
    Constant,
    Many,
    Mask,
    Probe,
    Sequence,
    Text,
    Values,
    after,
    concat,
    concatenated,
    derived,
    elements,
    gather,
    item_at,
    join,
    literal,
    only,
    origins_of,
    paths,
    string,
    texts,
    values_in,
)


class Call(NamedTuple):
    name: str
    arguments: Sequence
    at: At

    def word(self, index: int) -> Values:
        return item_at(self.arguments, index, ())

    def without_options(self, valued: str = "") -> tuple[dict[str, Values], Sequence]:
        """Each leading option by its letter, and the rest."""
        options: dict[str, Values] = {}
        items = list(self.arguments.items)
        while items and isinstance(word := only(values_in(items[0])), str) and re.fullmatch(r"-[a-zA-Z].*|--", word):
            del items[0]
            if word == "--":
                break
            for index, letter in enumerate(word[1:], 2):
                options[letter] = ()
                if letter in valued:
                    options[letter] = string(word[index:]) if word[index:] or not items else values_in(items.pop(0))
                    break
        return options, Sequence(tuple(items))


def status_of(shell: Shell, answer: Values) -> Values:
    shell.tests = origins_of(answer)
    return SUCCESS if answer == (TRUE,) else FAILURE if answer == (FALSE,) else EITHER


def _test(shell: Shell, call: Call) -> Values:
    operands = [values_in(item) for item in call.arguments.items[: -1 if call.name == "[" else None]]
    answer = test(shell, operands, call.at)
    return status_of(shell, answer if call.arguments.is_exact else derived(answer, *operands))


def _with_escapes(text: Text) -> Text:
    return concat(*(unescaped(p) if isinstance(p, str) else Text((p,), text.origins) for p in text.parts))


def _echo(shell: Shell, call: Call) -> Values:
    words, options = call.arguments, ""
    while words.items and re.fullmatch(r"-[neE]+", word := str(only(values_in(words.items[0])))):
        words, options = after(words, 1), options + word
    printed = [_with_escapes(text) if "e" in options else text for text in texts(spaced(words))]
    shell.print("1", concatenated([printed, [EMPTY if "n" in options else literal("\n")]]), call.at)
    return SUCCESS


def _printf(shell: Shell, call: Call) -> Values:
    options, rest = call.without_options("v")
    printed = join(*[_formatted(text, after(rest, 1)) for text in texts(item_at(rest, 0, ()))]) or (EMPTY,)
    if "v" in options:
        _store(shell, options["v"], printed, call.at)
    else:
        shell.print("1", printed, call.at)
    return SUCCESS


def _formatted(template: Text, arguments: Sequence) -> Values:
    mask = Mask()
    segments = re.split(r"(%[-+ #\d.*]*(?:\([^)]*\))?[a-zA-Z%])", mask.hide(template))
    pieces: list[list[Text]] = []
    used = 0
    while not pieces or (0 < used < len(arguments.items) and len(pieces) < 200):  # the format is used again
        for index, segment in enumerate(segments):
            if index % 2 == 0 or segment == "%%":
                pieces.append([mask.reveal(unescaped(segment[index % 2 :], "'\""))])
                continue
            argument, used = item_at(arguments, used, (EMPTY,)), used + 1
            pieces.append(texts(argument if segment in ("%s", "%b", "%q", "%d") else derived(argument)))
    is_whole = arguments.is_exact and (not used or used >= len(arguments.items))
    return join(concatenated(pieces), () if is_whole else derived(elements((arguments,))))


def _store(shell: Shell, names: Values, values: Values, at: At) -> None:
    for name in shell.state.each(texts(names)):
        if name.known is None:
            shell.process.gap("computed", "a variable whose name is computed at run time", at)
        elif is_variable_name(name.known):
            shell.set(name.known, values)


def _lines(stdin: Values) -> Values:
    """Any one line of it."""
    found: list[Text] = []
    for text in texts(stdin):
        mask = Mask()
        found += [mask.reveal(line.strip()) for line in mask.hide(text).split("\n")[:100] if line.strip()]
        found += texts(derived((text,))) if text.shown.count("\n") >= 100 else []
    return gather(found) or (EMPTY,)


def _read(shell: Shell, call: Call) -> Values:
    options, names = call.without_options("adnNptui")
    stdin = ANYTHING if "u" in options else shell.input(call.at)
    is_whole_line = len(names.items) < 2 and not options.keys() & {"n", "N", "d"}
    value = _lines(stdin) if is_whole_line else join(stdin, derived(stdin)) if "d" in options else derived(stdin)
    if "a" in options:
        _store(shell, options["a"], (Sequence((Many(derived(stdin)),)),), call.at)
    for name in names.items or (string("REPLY"),):
        _store(shell, values_in(name), value, call.at)
    return status_of(shell, derived(stdin))


def _mapfile(shell: Shell, call: Call) -> Values:
    _, names = call.without_options("dnOsuCc")
    _store(shell, item_at(names, 0, string("MAPFILE")), (Sequence((Many(_lines(shell.input(call.at))),)),), call.at)
    return SUCCESS


def _getopts(shell: Shell, call: Call) -> Values:
    _store(shell, call.word(1), ANYTHING, call.at)
    given = elements((after(call.arguments, 2),) if len(call.arguments.items) > 2 else shell.positional())
    shell.set("OPTARG", join(given, derived(given)))
    return EITHER if given else FAILURE


def _cd(shell: Shell, call: Call) -> Values:
    process = shell.process
    target = item_at(call.without_options()[1], 0, (paths.HOME,))
    earlier = shell.cells.slots.get("folders", ())
    goes_back = call.name == "popd" or only(target) == "-"
    shell.state.write(shell.cells, "folders", join(earlier, process.folder))
    is_there = (FALSE,) if goes_back else process.exists(target, "folder")
    if is_there != (TRUE,) and not shell.conditions and not shell.stops_on_error and not goes_back:
        target = (
            join(target, process.folder)
            if any(map(process.world.files.starts_inside, texts(process.folder)))
            else target
        )
    process.change_folder(earlier or ANYTHING if goes_back else target)
    return SUCCESS if is_there == (TRUE,) else EITHER


def _pwd(shell: Shell, call: Call) -> Values:
    shell.print("1", concatenated([texts(shell.process.folder), [literal("\n")]]), call.at)
    return SUCCESS


def _exit(shell: Shell, call: Call) -> Values:
    given = call.word(0) or shell.status
    codes = gather([one if type(one) is Constant or (n := number((one,))) is None else Constant(n) for one in given])
    is_return = call.name == "return" and shell.returns
    shell.set_status(codes if is_return and not call.word(0) else shell.process.exit_here(codes, call.at))
    if is_return and call.word(0):  # only `exit` passes a place on, so that `return 1` is no exit of the script
        shell.set_status(
            tuple([Constant(one.value) if type(one) is Constant and one.value == 1 else one for one in shell.status])
        )
    shell.state.leave(shell.returns[-1] if is_return else shell.frames[-1].end)
    return ()


def _break(shell: Shell, call: Call) -> Values:
    if shell.loops:
        levels = min(max(number(call.word(0)) or 1, 1), len(shell.loops))
        shell.state.leave(shell.loops[-levels][call.name == "continue"])
    return SUCCESS


def _shift(shell: Shell, call: Call) -> Values:
    count = number(call.word(0)) if call.word(0) else 1
    before = sequences(shell.positional())
    if count is None or shell.state.loops:
        rest = elements(tuple([after(one, count or 0) for one in before]))
        shell.set("@", (Sequence((Many(rest),) if rest else ()),))
    else:
        shell.set("@", gather([after(one, max(count, 0)) for one in before]))
    return EITHER if shell.conditions else SUCCESS


def _set(shell: Shell, call: Call) -> Values:
    words = call.arguments
    if not words.items:
        return _lists_variables(shell, call)
    while words.items and re.fullmatch(r"[-+]\w+", word := str(only(values_in(words.items[0])))):
        named = only(item_at(words, 1, ())) if word.endswith("o") else ""
        if "e" in word or named == "errexit":
            shell.stops_on_error = word[0] == "-"
        if "a" in word or named == "allexport":
            shell.exports_all = word[0] == "-"
        words = after(words, 1 + word.endswith("o"))
    if words.items:
        shell.set("@", (after(words, only(values_in(words.items[0])) == "--"),))
    return SUCCESS


def _lists_variables(shell: Shell, call: Call) -> Values:
    shell.process.log.append(Variable("*", False, call.at, shell.process.when))
    shell.print("1", ANYTHING, call.at)
    return SUCCESS


def _unset(shell: Shell, call: Call) -> Values:
    options, names = call.without_options()
    for name in [text.known for text in texts(elements((names,))) if text.known and "f" not in options]:
        if is_variable_name(name):
            shell.set(name, (UNDEFINED,) if names.is_exact else join(shell.get(name, call.at), (UNDEFINED,)))
    return SUCCESS


def _source(shell: Shell, call: Call) -> Values:
    process, state = shell.process, shell.state
    given = call.word(0)
    if only(given) in ("/dev/fd/63", "/dev/stdin"):
        code = shell.input(call.at) if only(given) == "/dev/stdin" else shell.cells.slots.get("/dev/fd/63", ANYTHING)
        return _eval(shell, call._replace(arguments=Sequence((code,))))
    process.log += [Started(path, call.name, "shell", call.at, process.when) for path in process.resolve(given)]
    process.touch("read", given, call.at)
    found = [own for path in process.resolve(given) for own in loading.own_scripts(process, path, call.at) or [""]]
    for path in state.each(list(dict.fromkeys(found))):
        file = loading.read(process, path, call.at) if path and path not in shell.active else None
        if file is None:
            shell.set_status(EITHER)
            continue
        process.log.append(Import(file.path, file.path, "source", call.at, process.when))
        returned, arguments = Meeting(state), shell.positional() if len(call.arguments.items) > 1 else ()
        if arguments:
            shell.set("@", (after(call.arguments, 1),))
        shell.active.append(file.path)
        shell.returns.append(returned)
        run_script(shell, parsed_file(shell, file))
        shell.returns.pop()
        shell.active.pop()
        state.meet(returned)
        if arguments and state.alive:
            shell.set("@", arguments)
    return shell.status


def _eval(shell: Shell, call: Call) -> Values:
    for code in shell.state.each(texts(spaced(call.arguments))):
        if code.is_computed or shell.active.count("eval") > 3:
            shell.process.gap("computed", "eval runs code that is put together at run time", call.at)
        if (len(code.parts) == 1 and code.is_computed) or shell.active.count("eval") > 3:
            shell.set_status(ANYTHING)
            continue
        shell.active.append("eval")
        shell.run(parsed_text(shell, code, call.at).body)
        shell.active.pop()
    return shell.status


def _trap(shell: Shell, call: Call) -> Values:
    words = call.without_options()[1]
    code = tuple([one for one in item_at(words, 0, ()) if one not in (EMPTY, literal("-"))])
    signals = {str(only(values_in(item))).upper() for item in words.items[1:]}
    trap = (code, call.at, signals.isdisjoint({"EXIT", "0"}))
    if code and signals and trap not in shell.frames[-1].traps:
        shell.frames[-1].traps.append(trap)
    return SUCCESS


def finds(shell: Shell, call: Call) -> Values:
    """`command -v`, `type` and `hash`."""
    names = texts(elements((call.without_options()[1],)))
    if call.name != "hash":
        places = [
            name if "/" in name.shown or name.known is None else concat(paths.SEARCH_PATH, "/", name) for name in names
        ]
        shell.print(
            "1",
            ANYTHING if call.name == "type" and only(call.word(0)) == "-t" else concatenated([places, [literal("\n")]]),
            call.at,
        )
    shell.tests = frozenset(Probe("program", name.shown) for name in names)
    return EITHER


def _let(shell: Shell, call: Call) -> Values:
    compute(shell, elements((call.arguments,)), call.at)
    return EITHER


def _alias(shell: Shell, call: Call) -> Values:
    if any("=" in text.shown for text in texts(elements((call.arguments,)))):
        shell.process.gap("computed", "an alias changes what later commands mean", call.at)
    return SUCCESS


def _compgen(shell: Shell, call: Call) -> Values:
    if call.without_options()[0].keys() & {"e", "v"}:
        _lists_variables(shell, call)
    shell.print("1", ANYTHING, call.at)
    return EITHER


Builtin = Callable[[Shell, Call], Values]
BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys(
        (":", "true", "shopt", "umask", "ulimit", "disown", "unalias", "sleep", "setopt"), lambda *_: SUCCESS
    ),
    **dict.fromkeys(("wait", "jobs", "caller", "times", "dirs"), lambda *_: EITHER),
    **dict.fromkeys(("test", "["), _test),
    **dict.fromkeys(("cd", "pushd", "popd"), _cd),
    **dict.fromkeys(("exit", "return"), _exit),
    **dict.fromkeys(("break", "continue"), _break),
    **dict.fromkeys((".", "source"), _source),
    **dict.fromkeys(("mapfile", "readarray"), _mapfile),
    **dict.fromkeys(("type", "hash", "which"), finds),
    "false": lambda *_: FAILURE,
    "echo": _echo,
    "printf": _printf,
    "read": _read,
    "getopts": _getopts,
    "pwd": _pwd,
    "shift": _shift,
    "set": _set,
    "unset": _unset,
    "eval": _eval,
    "trap": _trap,
    "let": _let,
    "alias": _alias,
    "compgen": _compgen,
}
DECLARING = ("export", "local", "declare", "typeset", "readonly")


def declare(shell: Shell, call: Call, assign: Callable[[Callable[[str, Values], None]], int]) -> Values:
    """`assign` carries out the assignments among its words through the function that it is given, and counts them."""
    options, names = call.without_options()
    is_local = call.name in ("local", "declare", "typeset") and "g" not in options
    is_exported = (call.name == "export" and "n" not in options) or "x" in options

    def store(name: str, values: Values) -> None:
        if "n" in options and call.name != "export":
            if not isinstance(target := only(values), str):
                shell.process.gap("computed", "a variable whose name is computed at run time", call.at)
            shell.references[name] = str(target)
            return
        if is_exported:
            shell.exported.add(name)
            shell.process.trait("sets-variable", call.at, name)
        shell.references.pop(name, None)
        shell.set(
            name,
            derived(values) if options.keys() & {"i", "l", "u"} else values,
            shell.scopes[-1] if is_local else None,
        )

    if options.keys() & {"f", "F"}:
        return EITHER
    if not assign(store) and not names.items:
        return _lists_variables(shell, call)
    for text in texts(elements((names,))) if "p" not in options else ():
        mask = Mask()
        name, is_assigned, value = mask.hide(text).partition("=")
        if not is_variable_name(name):  # as in `export $(cat .env)`
            continue
        if is_assigned:
            store(name, (mask.reveal(value),))
        elif is_local:
            store(name, (Sequence(()),) if options.keys() & {"a", "A"} else (UNDEFINED,))
        elif name in shell.holder(name).slots:
            store(name, scalar(shell.get(name, call.at)))
        elif is_exported:
            shell.exported.add(name)
    return SUCCESS
