"""Calling a shell function."""

from plugproof.analysis.shell import nodes
from plugproof.analysis.shell.machine import Shell
from plugproof.analysis.state import Meeting
from plugproof.analysis.values import ABSENT, ANYTHING, Function, Many, Sequence, Store, Values, elements, join


def call_function(shell: Shell, function: Function, arguments: Sequence) -> None:
    definition = function.site
    assert isinstance(definition, nodes.Definition)
    if id(definition) in shell.recursions:
        _start_again(shell, definition, arguments)
    elif any(active is definition for active in shell.active):
        _recurse(shell, definition, arguments)
    else:
        _enter(shell, definition, arguments)


def _enter(shell: Shell, definition: nodes.Definition, arguments: Sequence) -> None:
    state, environment = shell.state, shell.process.environment
    returned, scope = Meeting(state), Store({"@": (arguments,)})
    loops, references = shell.loops, dict(shell.references)
    outer = [(store, dict(store.slots)) for store in (environment, shell.exported)]
    shell.scopes.append(scope)
    shell.active.append(definition)
    shell.returns.append(returned)
    shell.loops = []
    shell.run(definition.body)
    shell.loops, shell.references = loops, references
    shell.returns.pop()
    shell.active.pop()
    shell.scopes.pop()
    state.meet(returned)
    for store, before in outer if state.alive else ():
        for name in scope.slots.keys() & store.slots.keys():  # a local variable is exported no longer
            write = state.add if ABSENT[0] in scope.slots[name] else state.write
            write(store, name, before.get(name, ABSENT))
    state.settle(returned)


def _key(definition: nodes.Definition) -> str:
    return f"arguments of {definition.name}"


def _recurse(shell: Shell, definition: nodes.Definition, arguments: Sequence) -> None:
    """A function that calls itself is followed as a loop, whose next turn starts at each deeper call."""
    state, key = shell.state, _key(definition)

    def turn() -> None:
        again = shell.recursions[id(definition)] = Meeting(state)
        for given in state.each([one for one in state.read(shell.cells, key) if type(one) is Sequence]):
            _enter(shell, definition, given)
        state.meet(again)
        del shell.recursions[id(definition)]

    state.write(shell.cells, key, (arguments,))
    shell.process.repeat(turn, None, definition.at)
    shell.set_status(ANYTHING)


def _start_again(shell: Shell, definition: nodes.Definition, arguments: Sequence) -> None:
    state, here = shell.state, Meeting(shell.state)
    given: Values = elements((arguments,))
    if arguments not in shell.positional():
        is_new = not set(given) <= set(elements(shell.positional()))
        arguments = Sequence((Many(join(given, ANYTHING) if is_new else given),) if given else ())
    state.write(shell.cells, _key(definition), (arguments,))
    state.leave(shell.recursions[id(definition)])
    state.undo(here)
    shell.set_status(ANYTHING)
