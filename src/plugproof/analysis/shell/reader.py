"""Following a shell script along every path that a run can take."""

from plugproof.analysis.behaviour import Branch
from plugproof.analysis.process import FAILURE, SUCCESS, OutOfSteps, Process
from plugproof.analysis.shell import expand, nodes
from plugproof.analysis.shell.arithmetic import compute, number
from plugproof.analysis.shell.builtins import BUILTINS, Call, status_of
from plugproof.analysis.shell.commands import redirect, simple
from plugproof.analysis.shell.conditions import fits, test
from plugproof.analysis.shell.machine import EITHER, Shell, may_fail, may_succeed, sequences
from plugproof.analysis.shell.subshell import captured, parsed_file, parsed_text, run_script, to_the_end
from plugproof.analysis.state import Meeting
from plugproof.analysis.syntax import At
from plugproof.analysis.values import (
    ANYTHING,
    FALSE,
    MISSING,
    NO_ORIGINS,
    TRUE,
    Function,
    Origin,
    Sequence,
    Text,
    Values,
    elements,
    gather,
    join,
    origins_of,
    string,
    texts,
    verdict,
)
from plugproof.source.text import File

_DEEPEST = 300  # commands inside each other, through functions too
_GRACE = 1_000  # steps that a launcher may take after the code that it started has used them all
_MOST_UNROLLED = 48


def read_shell(
    process: Process,
    code: File | Text | nodes.Script,
    at: At,
    launcher: str,
    preloads: Values = (),
    variables: dict[str, Values] | None = None,
    is_sample: bool = False,
) -> None:
    shell = Shell(process, launcher, run)
    shell.scopes[0].slots |= variables or {}

    def body() -> None:
        if preloads:
            BUILTINS["source"](shell, Call("source", Sequence((preloads,)), at))
        if not isinstance(code, nodes.Script):
            run_script(shell, parsed_text(shell, code, at) if isinstance(code, Text) else parsed_file(shell, code))
        elif not is_sample:
            run_script(shell, code)
        for command in code.body.commands if isinstance(code, nodes.Script) and is_sample else ():
            shell.state.alive = True
            run(shell, command)

    to_the_end(shell, body)
    process.status = shell.status if shell.state.alive else ANYTHING


def run(shell: Shell, node: nodes.Node) -> None:
    if not shell.state.alive:
        return
    world = shell.process.world
    world.steps -= 12
    if world.steps < -_GRACE or shell.depth > _DEEPEST:
        raise OutOfSteps(node.at)
    shell.depth += 1
    match node:
        case nodes.Simple():
            shell.tests = NO_ORIGINS
            simple(shell, node)
        case nodes.Block():
            for command in node.commands:
                run(shell, command)
        case nodes.Logic():
            _logic(shell, node)
        case nodes.If():
            _if(shell, node)
        case nodes.Pipeline():
            _pipeline(shell, node)
        case nodes.Redirected():
            with shell.own_streams():
                redirect(shell, node.redirects)
                run(shell, node.command)
        case nodes.Subshell():
            _subshell(shell, node)
        case nodes.While():
            _while(shell, node)
        case nodes.For():
            _for(shell, node)
        case nodes.Case():
            _case(shell, node)
        case nodes.Definition():
            shell.state.write(shell.functions, node.name, (Function(node),))
            shell.set_status(SUCCESS)
        case nodes.Test():
            shell.set_status(status_of(shell, test(shell, _operands(shell, node), node.at)))
        case nodes.Not():
            for holds in shell.process.fork(lambda yes, no: _decide(shell, node, yes, no), node.at, (node.at, node.at)):
                shell.set_status(SUCCESS if holds else FAILURE)
        case nodes.Arithmetic():
            result = compute(shell, expand.value(shell, node.expression), node.at)
            answers = [None if (known := number((one,))) is None else known != 0 for one in result]
            shell.set_status(status_of(shell, verdict(answers, result)))
        case nodes.Broken():
            _broken(shell, node)
    shell.depth -= 1


def _broken(shell: Shell, node: nodes.Broken) -> None:
    process = shell.process
    if node.is_too_deep:
        process.gap("limit", "shell code that is nested too deeply", node.at)
    elif shell.launcher in ("zsh", "ksh"):
        process.gap("language", f"syntax of {shell.launcher}'s own", node.at)
    elif node.at.source.mask or "eval" in shell.active:
        process.gap("computed", "shell code that is put together at run time", node.at)
    else:
        process.gap("syntax", f"it is no valid shell: {node.reason}", node.at, node.at.path)
    shell.set_status(ANYTHING)


def _operands(shell: Shell, node: nodes.Test) -> list[Values]:
    is_match = len(node.words) == 3 and node.words[1].plain in ("=", "==", "!=")
    operands = [expand.value(shell, word) for word in node.words[: 2 if is_match else None]]
    return [*operands, gather(expand.pattern(shell, node.words[2]))] if is_match else operands


def _decide(shell: Shell, node: nodes.Node, yes: Meeting, no: Meeting) -> frozenset[Origin]:
    """Run it, and leave for `yes` where it succeeds and for `no` where it fails."""
    state = shell.state
    if isinstance(node, nodes.Block) and node.commands:
        for command in node.commands[:-1]:
            run(shell, command)
        return _decide(shell, node.commands[-1], yes, no)
    if isinstance(node, nodes.Not):
        return _decide(shell, node.command, no, yes)
    if isinstance(node, nodes.Logic):
        goes_on, waiting = Meeting(state), len(yes.paths) + len(no.paths)
        tests = _decide(shell, node.left, *((goes_on, no) if node.operator == "&&" else (yes, goes_on)))
        is_open = len(yes.paths) + len(no.paths) > waiting
        state.resume(goes_on)
        if state.alive:
            shell.process.note_tests(tests)
            with shell.process.inside(Branch(node.left.at, node.right.at, tests) if is_open else None):
                tests |= _decide(shell, node.right, yes, no)
                state.alive = True  # it has left for a meeting, and not for good
            state.alive = False
        return tests
    shell.conditions += 1
    run(shell, node)
    shell.conditions -= 1
    status, tests, start = shell.status, shell.tests, Meeting(state)
    for side, holds, may in ((yes, True, may_succeed), (no, False, may_fail)) if state.alive else ():
        state.undo(start)
        if kept := tuple(filter(may, status)):
            shell.set_status(SUCCESS if holds else kept)
            _narrow(shell, node, holds)
            state.leave(side)
    state.alive = False
    return tests


def _narrow(shell: Shell, node: nodes.Node, holds: bool) -> None:
    """After a test of one variable, keep the options for which the test can come out so."""
    if isinstance(node, nodes.Simple) and len(node.words) in (3, 4, 5) and isinstance(node.words[0], nodes.Word):
        if node.words[0].plain not in ("[", "test"):
            return
        words = [
            word for word in node.words[1 : -1 if node.words[0].plain == "[" else None] if type(word) is nodes.Word
        ]
    elif isinstance(node, nodes.Test):
        words = list(node.words)
    else:
        return
    variables = [index for index, word in enumerate(words) if any(type(p) is not nodes.Chars for p in word.pieces)]
    name = _variable(words[variables[0]]) if len(variables) == 1 else ""
    options = shell.holder(name).slots.get(name, ())
    if len(options) < 2 or any(type(option) is Sequence for option in options):
        return
    log = len(shell.process.log)
    operands = _operands(shell, node) if isinstance(node, nodes.Test) else [expand.value(shell, word) for word in words]
    kept = []
    for option in options:
        operands[variables[0]] = ANYTHING if option == MISSING else tuple(texts((option,))) or string("")
        if test(shell, operands, node.at) != (FALSE if holds else TRUE,):
            kept.append(option)
    del shell.process.log[log:]
    if kept and len(kept) < len(options):
        shell.state.write(shell.holder(name), name, tuple(kept))


def _variable(word: nodes.Word) -> str:
    """Its name, when the word is just `$name` or `${name:-}`."""
    piece = word.pieces[0] if len(word.pieces) == 1 else None
    if not isinstance(piece, nodes.Parameter) or piece.prefix or piece.subscript:
        return ""
    return piece.name if piece.operator in ("", ":-", "-") and not (piece.operand and piece.operand.pieces) else ""


def _logic(shell: Shell, node: nodes.Logic) -> None:
    def decide(yes: Meeting, no: Meeting) -> frozenset[Origin]:
        is_shrugged_off = node.operator == "||" and node.right.at.text.split()[0] in ("true", ":")
        shell.fallbacks += node.operator == "||"
        with shell.process.inside(may_fail=is_shrugged_off):
            tests = _decide(shell, node.left, yes, no)
        shell.fallbacks -= node.operator == "||"
        return tests

    bodies = (node.right.at, node.left.at) if node.operator == "&&" else (node.left.at, node.right.at)
    for holds in shell.process.fork(decide, node.left.at, bodies):
        if holds == (node.operator == "&&"):
            run(shell, node.right)
        elif isinstance(node.left, nodes.Not | nodes.Logic | nodes.Block):
            shell.set_status(tuple(filter(may_succeed if holds else may_fail, shell.status)) or EITHER)


def _if(shell: Shell, node: nodes.If) -> None:
    def decide(yes: Meeting, no: Meeting) -> frozenset[Origin]:
        shell.fallbacks += 1
        tests = _decide(shell, node.condition, yes, no)
        shell.fallbacks -= 1
        return tests

    for holds in shell.process.fork(decide, node.condition.at, (node.then.at, (node.otherwise or node.condition).at)):
        if holds:
            run(shell, node.then)
        elif node.otherwise:
            run(shell, node.otherwise)
        else:
            shell.set_status(SUCCESS)


def _pipeline(shell: Shell, node: nodes.Pipeline) -> None:
    tests = NO_ORIGINS
    with shell.own_streams():
        shell.conditions += 1
        for command in node.commands[:-1]:
            shell.stdin = captured(shell, command)
            shell.stdin_at = _document(command) or command.at
            tests |= shell.tests
        shell.conditions -= 1
        earlier = shell.status
        captured(shell, node.commands[-1], keeps_stdout=True)
    shell.tests |= tests
    if not any(map(may_fail, shell.status)) and any(map(may_fail, earlier)):  # as under pipefail
        shell.set_status(EITHER)


def _document(node: nodes.Node) -> At | None:
    redirects = node.redirects if isinstance(node, nodes.Simple) else ()
    return next((redirect.target[0].at for redirect in redirects if redirect.operator == "<<"), None)


def _subshell(shell: Shell, node: nodes.Subshell) -> None:
    was_awaited = shell.is_awaited
    shell.is_awaited = was_awaited and node.is_awaited
    captured(shell, node.body, keeps_stdout=True)
    shell.is_awaited = was_awaited
    if not node.is_awaited:
        shell.set_status(SUCCESS)


def _turn(shell: Shell, body: nodes.Node, end: Meeting) -> None:
    next_turn = Meeting(shell.state)
    shell.loops.append((end, next_turn))
    run(shell, body)
    shell.loops.pop()
    shell.state.meet(next_turn)


def _while(shell: Shell, node: nodes.While) -> None:
    state, end = shell.state, Meeting(shell.state)

    def turn() -> None:
        enters = Meeting(state)
        shell.loops.append((end, enters))
        _decide(shell, node.condition, enters, end)
        shell.loops.pop()
        state.resume(enters)
        _turn(shell, node.body, end)
        if node.step:
            run(shell, node.step)

    for _ in range(12):  # turn by turn while every run takes the same way, as when it reads known arguments
        waiting, steps = state.waiting, shell.process.world.steps
        is_reading = "read " in node.condition.at.text
        if is_reading or not state.alive:
            break
        with shell.process.inside(Branch(node.condition.at, node.body.at)):
            turn()
        if state.waiting != waiting or steps - shell.process.world.steps > 1_000:
            break
    if state.alive:
        shell.process.repeat(turn, Branch(node.condition.at, node.body.at, shell.tests), node.at)
    state.meet(end)


def _for(shell: Shell, node: nodes.For) -> None:
    state, end = shell.state, Meeting(shell.state)
    lists = sequences(shell.positional()) if node.words is None else expand.command_lines(shell, node.words)
    every = elements(tuple(lists))

    def turn(values: Values) -> None:
        shell.set(node.name, values)
        _turn(shell, node.body, end)

    if len(lists) == 1 and lists[0].is_exact and len(lists[0].items) <= _MOST_UNROLLED // (1 + 3 * len(shell.loops)):
        for item in lists[0].items:
            assert isinstance(item, tuple)
            if state.alive and any(text.known is None and "*" in text.shown for text in texts(item)):
                shell.process.repeat(lambda item=item: turn(item), Branch(node.at, node.body.at), node.at)  # type: ignore[misc]
            elif state.alive:
                turn(item)
    elif every:
        shell.process.repeat(lambda: turn(every), Branch(node.at, node.body.at, origins_of(every)), node.at)
    state.meet(end)


def _case(shell: Shell, node: nodes.Case) -> None:
    state, process = shell.state, shell.process
    subject, name = expand.value(shell, node.subject), _variable(node.subject)
    done, falls = Meeting(state), Meeting(state)
    is_open = False
    for arm in node.arms:
        alternatives = [expand.pattern(shell, word) for word in arm.patterns]
        answers = {one: [fits(shell, (one,), texts, node.subject.at) for texts in alternatives] for one in subject}
        entering = tuple(one for one, found in answers.items() if any(answer != (FALSE,) for answer in found))
        subject = tuple(one for one, found in answers.items() if (TRUE,) not in found or arm.end == ";;&")
        is_open = is_open or bool(entering and subject)
        if entering and len(shell.holder(name).slots.get(name, ())) > 1:
            state.write(shell.holder(name), name, entering)
        state.alive = bool(entering)
        state.meet(falls)
        if state.alive:
            tests = origins_of(join(*[answer for found in answers.values() for answer in found]))
            process.note_tests(tests)
            condition = At(node.at.source, node.subject.at.start, node.subject.at.end)
            shell.set_status(SUCCESS)
            with process.inside(
                Branch(condition, arm.body.at if arm.body.commands else arm.patterns[0].at, tests) if is_open else None
            ):
                run(shell, arm.body)
            state.leave(done if arm.end == ";;" else falls)
        state.undo(falls)
    state.alive = bool(subject)
    if state.alive:
        shell.set_status(SUCCESS)
    state.meet(falls)
    state.meet(done)
