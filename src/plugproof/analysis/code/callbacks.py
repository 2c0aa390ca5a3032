"""Functions that are handed to code which is not followed.

Such code may call them, so each is followed for any arguments. That is why a call of an unknown value hides nothing:
whatever function it may be was followed when it was handed over.
"""

from plugproof.analysis.behaviour import Branch, distinct
from plugproof.analysis.code.data import without_missing
from plugproof.analysis.code.machine import Arguments, Callback, Machine, Scope
from plugproof.analysis.knowledge.libraries import action_of, is_harmless, is_outward
from plugproof.analysis.state import Meeting, is_current
from plugproof.analysis.values import ITEMS, Bound, Function, Library, List, Record, Value, Values, elements, join

_MOST_ROUNDS = 6


def is_callable(option: Value) -> bool:
    return type(option) is Function or type(option) is Bound or (isinstance(option, Record) and option.kind == "class")


def escape(m: Machine, values: Values, arguments: Arguments, *, now: bool = True, depth: int = 0) -> Values:
    """Gives what the functions among them return."""
    results: list[Values] = []
    for option in values:
        if is_callable(option):
            callback = later(m, option, arguments.any(), repeats=True)
            if callback and now and not depth:
                results.append(_run(m, callback))
        elif type(option) is Library:
            _library(m, option, arguments)
        elif isinstance(option, List) and depth < 3:
            escape(m, elements(option.slots[ITEMS]), arguments, depth=depth + 1)
        elif isinstance(option, Record) and depth < 3 and (option, len(option.slots)) not in m.escaped:
            m.escaped.add((option, len(option.slots)))
            m.world.steps -= len(option.slots) // 2
            for name, function in methods_of(option):
                m.methods.setdefault(name, {})[Bound(function, (option,))] = None
            for key in list(option.slots):
                escape(m, without_missing(m.read(option, key)), arguments, depth=depth + 1)
    return join(*results)


def methods_of(instance: Record) -> list[tuple[str, Function]]:
    """Those that it has from its classes."""
    found: list[tuple[str, Function]] = []
    waiting, seen = list(instance.parents), set()
    while waiting:
        if isinstance(parent := waiting.pop(), Record) and parent not in seen and not isinstance(parent, Scope):
            seen.add(parent)
            waiting += parent.parents
            found += [(name, one) for name, values in parent.slots.items() for one in values if type(one) is Function]
    return found


def _library(m: Machine, library: Library, arguments: Arguments) -> None:
    language, name = m.language, library.name
    action = action_of(language.actions, name)
    if name == "!resolved":
        m.escaped.add(library)
    elif name == "getter":
        escape(m, library.held, arguments, now=False)
    elif is_outward(action, name, language.actions) or (
        not action and "." in name and not is_harmless(name, language.harmless)
    ):
        m.process.gap("library", f"{name.lstrip('!')} is handed to code that is not followed", arguments.at)


def _site(callee: Value) -> object:
    while type(callee) is Bound:
        callee = callee.target
    return callee.site if isinstance(callee, Record) else callee


def later(
    m: Machine, callee: Value, arguments: Arguments, *, repeats: bool = False, branch: Branch | None = None
) -> Callback | None:
    """None when it leads back to itself, as a timer that sets itself again does."""
    if m.chain.count(_site(callee)) > 1:
        return None
    when = m.process.when
    when = when._replace(branches=(*when.branches, branch)) if branch else when
    key = callee, arguments.items, arguments.keywords
    return m.callbacks.get(key) or m.callbacks.setdefault(key, Callback(callee, arguments, when, repeats, m.chain))


def _run(m: Machine, callback: Callback) -> Values:
    state, process = m.state, m.process
    outer = process.when, m.chain, m.thrown
    process.when = callback.when._replace(tested=process.when.tested)
    m.chain, m.thrown = (*callback.chain, _site(callback.callee)), []
    callback.reads, start, results = [], Meeting(state), []

    def call() -> None:
        results.append(m.call((callback.callee,), callback.arguments))

    if callback.repeats:
        process.repeat(call, None, callback.arguments.at)
    else:
        for is_called in state.each((True, False)):
            if is_called:
                call()
    seen = {(store, key): None for store, key, _ in state.reads[start.reads :] if store.born < start.time}
    callback.reads = [
        (store, key, store.slots[key]) if key in store.slots else (store, key, state.read(store, key))
        for store, key in seen
    ]
    process.when, m.chain, m.thrown = outer
    return join(*results)


def run_waiting(m: Machine, since: int = 0) -> None:
    """Those that have not run yet."""
    index = since
    while index < len(m.callbacks) and m.state.alive:
        waiting = list(m.callbacks.values())[index:]
        index += len(waiting)
        for callback in waiting:
            if callback.reads is None:
                _run(m, callback)


def run_all(m: Machine) -> None:
    """At the end: each of them again, for as long as what it read has changed since it ran."""
    m.state.alive = True
    for _ in range(_MOST_ROUNDS):
        run_waiting(m)
        stale = [one for one in m.callbacks.values() if one.reads and not is_current(one.reads)]
        if not stale:
            return
        before = len(distinct(m.process.log))
        for callback in stale:
            _run(m, callback)
        if len(distinct(m.process.log)) == before:
            return
