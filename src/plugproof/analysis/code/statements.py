"""Blocks, loops, jumps and handlers of errors."""

from collections.abc import Callable

from plugproof.analysis.behaviour import Branch, Raised
from plugproof.analysis.code import calls, nodes
from plugproof.analysis.code.conditions import decide
from plugproof.analysis.code.data import sequences_of
from plugproof.analysis.code.expressions import assign
from plugproof.analysis.code.loops import over
from plugproof.analysis.code.machine import Arguments, Machine, Scope, Target
from plugproof.analysis.state import Meeting
from plugproof.analysis.values import ANYTHING, Library, Values, elements, join, texts

_MOST_EXACT_TURNS = 12


def block(m: Machine, node: nodes.Block) -> Values:
    if not node.has_scope:
        return m.run(node.body)
    outer = m.scope
    m.scope = Scope(outer, "block")
    values = m.run(node.body)
    m.scope = outer
    return values


def outer(m: Machine, node: nodes.Outer) -> Values:
    m.scope.outer += node.names
    return m.nothing


def labelled(m: Machine, node: nodes.Labelled) -> Values:
    end = Meeting(m.state)
    m.targets.append(Target(node.label, end, None))
    m.value(node.body)
    m.targets.pop()
    m.state.meet(end)
    return m.nothing


def jump(m: Machine, node: nodes.Jump) -> Values:
    for label, end, next_turn in reversed(m.targets):
        is_meant = label == node.label if node.label else next_turn or (node.kind == "break" and not label)
        if is_meant:
            m.state.leave(next_turn if node.kind == "continue" and next_turn else end)
            break
    return ()


def _turn(m: Machine, label: str, end: Meeting, body: Callable[[], object]) -> None:
    next_turn = Meeting(m.state)
    m.targets.append(Target(label, end, next_turn))
    body()
    m.targets.pop()
    m.state.meet(next_turn)


def while_loop(m: Machine, node: nodes.While) -> Values:
    state, end, branch = m.state, Meeting(m.state), Branch(*node.places)

    def turn() -> None:
        enters = Meeting(state)
        m.process.note_tests(decide(m, node.test, enters, end))
        state.resume(enters)
        if state.alive:
            _turn(m, node.label, end, lambda: m.value(node.body))
        if node.step and state.alive:
            m.value(node.step)

    for _ in range(_MOST_EXACT_TURNS):  # turn by turn while every run takes the same way
        waiting, steps = state.waiting, m.world.steps
        with m.process.inside(branch):
            turn()
        if not state.alive or state.waiting != waiting or steps - m.world.steps > 400:
            break
    if state.alive:
        m.process.repeat(turn, branch, node.places[0])
    state.meet(end)
    return m.nothing


def for_loop(m: Machine, node: nodes.For) -> Values:
    end, scope = Meeting(m.state), m.scope

    def turn(values: Values) -> None:
        m.scope = Scope(scope, "block") if node.declares == "block" else scope
        assign(m, node.target, values, node.declares)
        _turn(m, node.label, end, lambda: m.value(node.body))
        m.scope = scope

    over(m, sequences_of(m, m.value(node.items), node.places[0]), turn, Branch(*node.places))
    if node.otherwise and m.state.alive:
        m.value(node.otherwise)
    m.state.meet(end)
    return m.nothing


def returning(m: Machine, node: nodes.Return) -> Values:
    values = calls.returned(m, node)
    if m.frames and m.state.alive:
        m.frames[-1].results.append(values)
        m.state.leave(m.frames[-1].end)
    elif m.state.alive:  # a CommonJS module may return
        m.state.leave(m.targets[0].end)
    return ()


def yielding(m: Machine, node: nodes.Yield) -> Values:
    value = node.value
    values = (
        elements(tuple(sequences_of(m, m.value(value.value), m.at))) if type(value) is nodes.Spread else m.value(value)
    )
    if m.frames:
        m.frames[-1].yielded.append(values)
    return ANYTHING


def throw(m: Machine, node: nodes.Throw) -> Values:
    value = node.value
    said: Values = ()
    if type(value) is nodes.Call and value.arguments and type(value.arguments[0]) is not nodes.Spread:
        said = m.value(value.arguments[0])
        value = value._replace(arguments=(nodes.Const(said or ANYTHING), *value.arguments[1:]))
    values = m.value(value)
    if not m.state.alive:
        return ()
    for option in values:
        if type(option) is Library and option.name == "SystemExit":
            return m.call(m.library("!exit"), Arguments((option.held or m.nothing,), node.at))
    if m.thrown:
        m.thrown[-1].append(values)
    else:
        m.process.log += [Raised(text, node.at, m.process.when) for text in texts(said)]
    m.state.alive = False
    return ()


def attempt(m: Machine, node: nodes.Try) -> Values:
    state, process = m.state, m.process
    start = Meeting(state)
    thrown: list[Values] = []
    state.handlers += 1
    if node.handlers:
        m.thrown.append(thrown)
    with process.inside(may_fail=node.goes_on):
        results = [m.value(node.body)]
    if node.handlers:
        m.thrown.pop()
    if node.otherwise and state.alive:
        m.value(node.otherwise)
    results = results if state.alive else []
    state.settle(start)
    state.leave(start)
    caught = join(*[tuple([one for one in values if not isinstance(one, Library)]) for values in thrown], ANYTHING)
    for handler in node.handlers:
        state.blur(start)
        scope, own = m.scope, Meeting(state)
        m.scope = scope if m.is_python else Scope(scope, "block")
        with process.inside(Branch(*handler.places, handles_error=True)):
            if handler.target:
                assign(m, handler.target, caught, "function" if m.is_python else "block")
            values = m.value(handler.body)
        m.scope = scope
        results += [values] if state.alive else []
        state.settle(own)
        state.leave(start)
    if node.final:
        _on_the_way_out(m, node.final, start)
    state.handlers -= 1
    if not state.handlers:
        del state.writes[start.writes :]
    state.resume(start)
    if node.final and state.alive:
        m.value(node.final)
    return join(*results)


def _on_the_way_out(m: Machine, final: nodes.Node, start: Meeting) -> None:
    """A `finally` also runs for an error, a return or an exit, at any moment of the body."""
    m.state.blur(start)
    m.value(final)
    m.state.alive = False
