"""The methods of lists, tuples, arrays and sets."""

from plugproof.analysis.behaviour import Branch
from plugproof.analysis.code import calls, operators
from plugproof.analysis.code.callbacks import is_callable
from plugproof.analysis.code.data import sequences_of, shown, truth
from plugproof.analysis.code.loops import over
from plugproof.analysis.code.machine import Arguments, Machine
from plugproof.analysis.state import Meeting
from plugproof.analysis.values import (
    ANYTHING,
    EMPTY,
    ITEMS,
    PAYLOAD,
    Item,
    List,
    Many,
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
    only,
    string,
    texts,
    values_in,
)

ITERATING = frozenset(
    {"forEach", "map", "flatMap", "filter", "find", "findLast", "findIndex", "some", "every", "reduce"}
)
_DISORDERING = frozenset(
    """remove discard delete clear sort reverse fill rotate copyWithin extendleft difference_update intersection_update
    symmetric_difference_update""".split()  # noqa: SIM905
)
_STOPS_AT = {"find": True, "findIndex": True, "some": True, "every": False}


def loosened(sequences: list[Sequence], more: Values = ()) -> Sequence:
    """Any of their items, in any order."""
    every = join(elements(tuple(sequences)), more)
    return Sequence((Many(every),) if every else ())


def with_new(sequence: Sequence, items: tuple[Item, ...]) -> Sequence:
    """As a set takes them: an item that may be there already may add nothing."""
    known = set(elements((sequence,)))
    added: list[Item] = []
    is_open = any(type(one) is Text and one.known is None for one in known)
    for item in items:
        values = values_in(item)
        is_unknown = any(type(one) is Text and one.known is None for one in values)
        may_be_there = is_open or (is_unknown and bool(known)) or not known.isdisjoint(values)
        added.append(Many(values) if may_be_there else item)
        known.update(values)
        is_open = is_open or is_unknown
    return Sequence((*sequence.items, *added))


def consult(m: Machine, function: Values, sequences: list[Sequence], arguments: Arguments) -> None:
    """As sorting asks a function about the items."""
    if function:
        over(
            m,
            [loosened(sequences)],
            lambda item: m.call(function, arguments.any(item)._replace(keywords=())),
            Branch(m.at, m.at),
        )


def list_method(m: Machine, holder: List, name: str, arguments: Arguments) -> Values:
    sequences = m.items(holder)
    if name in ITERATING:
        return iterate(m, sequences, name, arguments, (holder,))
    if changed := _grown(m, sequences, name, arguments):
        result = (holder,) if name == "add" else ANYTHING if name in ("append", "push", "unshift") else m.nothing
    elif name in ("insert", "splice"):
        changed, result = _spliced(sequences, name, arguments), m.new_list(loosened(sequences))
    elif name in ("shift", "popleft", "pop"):
        changed, result = _taken(m, sequences, name, arguments.get(0))
    elif name in _DISORDERING:
        if name == "sort":
            consult(m, arguments.all, sequences, arguments)
        more = arguments.get(0) if name == "fill" else ()
        if name in ("extendleft", "symmetric_difference_update"):
            more = elements(tuple(sequences_of(m, arguments.get(0), arguments.at)))
        changed, result = [loosened(sequences, more)], (holder,)
    else:
        return _read(m, holder, sequences, name, arguments)
    m.state.write(holder, ITEMS, gather(changed))
    return result


def _grown(m: Machine, sequences: list[Sequence], name: str, arguments: Arguments) -> list[Sequence]:
    """Empty unless the method adds items at one end."""
    given = arguments.items
    if name in ("append", "push"):
        return [Sequence(one.items + given) for one in sequences]
    if name == "add":
        return [with_new(one, given) for one in sequences]
    if name in ("extend", "update"):
        added = sequences_of(m, arguments.get(0), arguments.at) or [Sequence(())]
        return [Sequence(one.items + more.items) for one in sequences for more in added]
    if name in ("unshift", "appendleft"):
        return [Sequence(given + one.items) for one in sequences]
    if name == "insert" and only(arguments.get(0)) == 0:
        return [Sequence(given[1:] + one.items) for one in sequences]
    return []


def _spliced(sequences: list[Sequence], name: str, arguments: Arguments) -> list[Sequence]:
    start = only(arguments.get(0))
    count, added = (0, arguments.items[1:]) if name == "insert" else (only(arguments.get(1)), arguments.items[2:])
    if type(start) is int and type(count) is int and min(start, count) >= 0:
        end = start + count
        if all(Sequence(one.items[:end]).is_exact for one in sequences):
            return [Sequence(one.items[:start] + added + one.items[end:]) for one in sequences]
    return [loosened(sequences, elements((Sequence(added),)))]


def _taken(m: Machine, sequences: list[Sequence], name: str, index: Values) -> tuple[list[Sequence], Values]:
    """What is left, and the item."""
    if name != "pop" or only(index) == 0:
        left = [loosened(sequences)] if m.state.loops else [after(one, 1) for one in sequences]
        return left, join(*[item_at(one, 0, m.nothing) for one in sequences])
    if not index and not m.state.loops and all(one.is_exact for one in sequences):
        left = [Sequence(one.items[:-1]) for one in sequences]
        return left, join(*[item_at(one, -1, m.nothing) for one in sequences])
    return [loosened(sequences)], join(elements(tuple(sequences)), m.nothing)


def _read(m: Machine, holder: List, sequences: list[Sequence], name: str, arguments: Arguments) -> Values:
    first, at = arguments.get(0), arguments.at
    if name in ("includes", "has", "__contains__"):
        return operators.contains(m, (holder,), first, at)
    if name in ("indexOf", "index", "count", "lastIndexOf"):
        return derived(operators.contains(m, (holder,), first, at))
    if name == "join":
        return joined(m, sequences, first or string(","), arguments)
    if name in ("copy", "values"):
        return m.new_list(*sequences)
    if name == "slice":
        return m.new_list(*[sliced(one, first, arguments.get(1)) for one in sequences])
    if name == "at":
        index = only(first)
        if isinstance(index, int):
            return join(*[item_at(one, index, m.nothing) for one in sequences])
        return join(elements(tuple(sequences)), m.nothing)
    if name in ("concat", "union"):
        for item in arguments.items:
            more = _flat(m, Sequence((item,)), arguments)
            longer = gather([Sequence(one.items + other.items) for one in sequences for other in more])
            sequences = [one for one in longer if type(one) is Sequence]
        return m.new_list(*sequences)
    if name == "flat":
        return m.new_list(*[flat for one in sequences for flat in _flat(m, one, arguments)])
    if name == "entries":
        return m.any_list(m.new_list(Sequence((ANYTHING, elements(tuple(sequences)) or ANYTHING))))
    if name in ("toSorted", "toReversed", "intersection", "difference"):
        consult(m, tuple(filter(is_callable, arguments.all)), sequences, arguments)
        return m.new_list(loosened(sequences))
    if name in ("toString", "decode") and elements(tuple(sequences)) == (PAYLOAD,):
        return (PAYLOAD,)
    return calls.unfollowed(m, arguments._replace(items=(*arguments.items, (holder,))))


def _flat(m: Machine, sequence: Sequence, arguments: Arguments) -> list[Sequence]:
    items: list[Item] = []
    for item in sequence.items:
        values = values_in(item)
        inner = [one for option in values if type(option) is List for one in m.items(option)]
        plain = tuple([option for option in values if type(option) is not List])
        may_be_list = any(type(one) is Text and one.is_computed and not one.has_content for one in plain)
        if not inner and not may_be_list:
            items.append(item)
        elif len(inner) == 1 and not plain and type(item) is not Many:
            items += inner[0].items
        else:
            items += loosened(inner, plain).items
    return [Sequence(tuple(items))]


def bounds(start: Values, end: Values) -> slice | None:
    """None when they are not known."""
    low, high = only(start), only(end)
    is_known = all(type(known) is int or not texts(bound) for known, bound in ((low, start), (high, end)))
    return slice(low, high) if is_known else None


def sliced(sequence: Sequence, start: Values, end: Values) -> Sequence:
    cut = bounds(start, end)
    if cut and sequence.is_exact:
        return Sequence(sequence.items[cut])
    if cut and cut.stop is None and (cut.start or 0) >= 0:
        return after(sequence, cut.start or 0)
    return loosened([sequence])


def joined(m: Machine, sequences: list[Sequence], separator: Values, arguments: Arguments) -> Values:
    found: list[Values] = []
    for sequence in sequences:
        if elements((sequence,)) == (PAYLOAD,):
            found.append((PAYLOAD,))
            continue
        pieces: list[list[Text]] = []
        for item in sequence.items[:60] + ((Many(ANYTHING),) if len(sequence.items) > 60 else ()):
            options = texts(derived(item.values) if isinstance(item, Many) else shown(m, item, arguments.at))
            if isinstance(item, Many):  # a character beyond ASCII stays in sight, for the rules about encodings
                symbols = [one for one in item.values if type(one) is Text and not (one.head + one.tail).isascii()]
                options += [concat(one, *options) for one in symbols[:1]]
            pieces += [texts(separator), options] if pieces else [options]
        found.append(concatenated(pieces))
    return join(*found) or (EMPTY,)


def iterate(m: Machine, sequences: list[Sequence], name: str, arguments: Arguments, whole: Values = ANYTHING) -> Values:
    """A method that calls a function for each item."""
    callback, at = arguments.get(0), arguments.at
    receiver = () if name == "reduce" else arguments.get(1)
    kept: list[Item] = []
    answers: list[Values] = []
    # Only its slot is used, so that each path has its own.
    total = List(arguments.get(1) or join(*[item_at(one, 0, ()) for one in sequences]) or ANYTHING)

    if name == "reduce" and not arguments.get(1):
        sequences = [after(one, 1) for one in sequences]
    end = Meeting(m.state)

    def turn(item: Values) -> None:
        if name == "find" and kept and type(kept[-1]) is not Many and not m.state.loops:
            return
        given = (m.state.read(total, ITEMS), item) if name == "reduce" else (item,)
        result = m.call(callback, arguments.only(*given, ANYTHING, whole), receiver)
        if not m.state.alive:
            return
        answers.append(result)
        if name in _STOPS_AT and any(truth(m, option) in (None, _STOPS_AT[name]) for option in result):
            m.state.branch_off(end)
        if name == "reduce":
            m.state.write(total, ITEMS, result)
        elif name in ("map", "flatMap"):
            kept.append(result)
        elif name in ("filter", "find", "findLast"):
            is_truth_test = callback in (m.library("Boolean"), m.library("bool"))
            truths = {truth(m, option) for option in (item if is_truth_test else result)}
            passing = tuple([one for one in item if not is_truth_test or truth(m, one) is not False])
            kept.extend([] if truths == {False} else [passing if truths == {True} else Many(passing)])

    is_exact = over(m, sequences, turn, Branch(at, at))
    m.state.meet(end)
    sequence = Sequence(tuple(kept)) if is_exact else loosened([Sequence(tuple(kept))])
    if name in ("map", "filter"):
        return m.new_list(sequence)
    if name == "flatMap":
        return m.new_list(*_flat(m, sequence, arguments))
    if name in ("find", "findLast"):
        return item_at(sequence, 0 if name == "find" else -1, m.nothing)
    return m.state.read(total, ITEMS) if name == "reduce" else derived(*answers)
