"""Tests, and what a variable can still be on each side of one."""

from plugproof.analysis.behaviour import Branch, Variable
from plugproof.analysis.code import nodes
from plugproof.analysis.code.data import truth
from plugproof.analysis.code.machine import Machine
from plugproof.analysis.state import Meeting
from plugproof.analysis.values import (
    EMPTY,
    NO_ORIGINS,
    Constant,
    Origin,
    Text,
    Values,
    is_nothing,
    join,
    only,
    origins_of,
    verdict,
)

_MOST_NARROWED = 16
_COMPARISONS = ("==", "===", "!=", "!==", "typeof", "in")
_TYPE_TESTS = ("isinstance(", "Array.isArray(")


def decide(m: Machine, node: nodes.Node, yes: Meeting, no: Meeting) -> frozenset[Origin]:
    """Evaluate it, and leave for `yes` where it holds and for `no` where it does not."""
    state = m.state
    if type(node) is nodes.Not:
        return decide(m, node.value, no, yes)
    if type(node) is nodes.Logic and node.operator != "??":
        goes_on, waiting = Meeting(state), len(yes.paths) + len(no.paths)
        m.depth += 1
        tests = decide(m, node.left, *((goes_on, no) if node.operator == "and" else (yes, goes_on)))
        m.depth -= 1
        is_open = len(yes.paths) + len(no.paths) > waiting
        state.resume(goes_on)
        if state.alive and is_open:
            with m.process.inside(Branch(*node.places, tests)):
                tests |= decide(m, node.right, yes, no)
                state.alive = True  # it has left for a meeting, and not for good
        elif state.alive:
            tests |= decide(m, node.right, yes, no)
        state.alive = False
        return tests
    values = m.value(node)
    return _split(m, node, values, [truth(m, option) for option in values], yes, no)


def _split(
    m: Machine, node: nodes.Node | None, values: Values, answers: list[bool | None], yes: Meeting, no: Meeting
) -> frozenset[Origin]:
    state = m.state
    if not state.alive:
        return NO_ORIGINS
    if None not in answers and len(set(answers)) == 1:
        state.leave(yes if answers[0] else no)
        return NO_ORIGINS
    start, sides = Meeting(state), _narrowed(m, node) if node else None
    for side, holds in ((yes, True), (no, False)):
        state.undo(start)
        if sides and sides[1][holds]:
            m.bind(sides[0], sides[1][holds], "")
        state.leave(side)
    return origins_of(values, 1)


def _subject(node: nodes.Node) -> nodes.Name | None:
    """The one variable that a test without effects is about."""
    if type(node) is nodes.Name:
        return node
    if type(node) is nodes.Binary and node.operator in _COMPARISONS:
        others = node.right.items if node.operator == "in" and type(node.right) is nodes.ListOf else (node.right,)
        return _subject(node.left) if all(type(other) is nodes.Const for other in others) else None
    if type(node) is nodes.Call and node.arguments and type(node.arguments[0]) is nodes.Name:
        return node.arguments[0] if node.at.text.startswith(_TYPE_TESTS) else None
    return None


def _narrowed(m: Machine, test: nodes.Node) -> tuple[str, dict[bool, Values]] | None:
    subject = _subject(test)
    scope = m.holder(subject.name) if subject else None
    if subject is None or scope is None or not 1 < len(options := scope.slots[subject.name]) <= _MOST_NARROWED:
        return None
    log, reads = len(m.process.log), len(m.state.reads)
    answers = []
    for option in options:
        scope.slots[subject.name] = (option,)
        answers.append({truth(m, result) for result in m.value(test)})
    scope.slots[subject.name] = options
    del m.process.log[log:], m.state.reads[reads:]
    kept = {
        holds: tuple([one for one, found in zip(options, answers, strict=True) if found != {not holds}])
        for holds in (True, False)
    }
    return subject.name, {holds: values if len(values) < len(options) else () for holds, values in kept.items()}


def conditional(m: Machine, node: nodes.If) -> Values:
    results = []
    for holds in m.process.fork(lambda yes, no: decide(m, node.test, yes, no), node.places[0], node.places[1:]):
        side = node.then if holds else node.otherwise
        values = m.value(side)
        if m.state.alive:
            is_code = type(side) is nodes.Const and type(values[0]) is Constant and type(values[0].value) is int
            results.append(
                m.process.exit_here(values, node.places[0]) if is_code and only(values) in (1, 2) else values
            )
    return join(*results)


def negation(m: Machine, node: nodes.Not) -> Values:
    values = m.value(node.value)
    return verdict([None if (answer := truth(m, option)) is None else not answer for option in values], values)


def logic(m: Machine, node: nodes.Logic) -> Values:
    log = len(m.process.log)
    left = m.value(node.left)
    if node.operator == "??":
        settles = [
            False if is_nothing(one) else None if type(one) is Text and truth(m, one) is None else True for one in left
        ]
    else:
        settles = [None if (answer := truth(m, one)) is None else answer == (node.operator == "or") for one in left]
    kept = tuple([option for option, answer in zip(left, settles, strict=True) if answer is not False])
    if all(settles) or not m.state.alive:
        return kept
    if not kept or type(node.right) is nodes.Const or type(node.right) is nodes.Name:
        right = m.value(node.right)
    else:
        right = ()
        wanted = node.operator == "and"
        answers = [None if answer is None else answer != wanted for answer in settles]
        test = None if node.operator == "??" else node.left
        places = node.places[::-1] if wanted else node.places
        for holds in m.process.fork(lambda yes, no: _split(m, test, left, answers, yes, no), node.places[0], places):
            if holds == wanted:
                right = m.value(node.right)
                right = right if m.state.alive else ()
    if node.operator != "and" and any(one != EMPTY and not is_nothing(one) for one in right):
        note_default(m, log)
    if node.operator == "and":  # an unknown value that is false is no program and no host
        kept = tuple([verdict([None], (one,))[0] if type(one) is Text and one.parts else one for one in kept])
    return join(kept, right)


def note_default(m: Machine, since: int) -> None:
    """The variables that were read since then have something to fall back on."""
    log = m.process.log
    if since < len(log) and type(log[since]) is Variable:
        log[since] = log[since]._replace(has_default=True)
