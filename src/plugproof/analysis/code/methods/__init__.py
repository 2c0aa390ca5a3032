"""The methods that values have by their type."""

from plugproof.analysis.code import calls
from plugproof.analysis.code.data import sequences_of
from plugproof.analysis.code.machine import Arguments, Machine
from plugproof.analysis.code.methods.lists import list_method
from plugproof.analysis.code.methods.tables import table_method
from plugproof.analysis.code.methods.texts import text_method
from plugproof.analysis.values import (
    ANYTHING,
    Bound,
    Constant,
    Library,
    List,
    Record,
    Text,
    Value,
    Values,
    derived,
    gather,
    join,
)

_OF_FUNCTIONS = ("call", "apply", "bind")


def is_builtin_method(m: Machine, holder: Value, name: str) -> bool:
    if name == "then" and not m.is_python:  # a promise is its value
        return not (isinstance(holder, Record) and name in holder.slots)
    return type(holder) in (Text, Constant) or (type(holder) is List and name not in holder.slots)


def call_method(m: Machine, holders: Values, name: str, arguments: Arguments) -> Values:
    if name == "then":
        return m.call(arguments.get(0), arguments.only(holders))
    texts = tuple([holder for holder in holders if type(holder) is Text])
    others = [holder for holder in holders if type(holder) is not Text]
    m.world.steps -= len(others) * (len(others) - 1) // 4  # each has its own path, and all of those are joined
    results = []
    for holder in m.state.each([*others, *texts[:1]]):
        if type(holder) is Text:
            results.append(text_method(m, texts, name, arguments))
        elif type(holder) is List:
            results.append(list_method(m, holder, name, arguments))
        elif name == "__subclasses__":
            results.append(m.any_list(tuple([one for one in m.classes if holder in one.parents])))
        elif isinstance(holder, Record) and (holder.kind == "table" or m.is_python):
            results.append(table_method(m, holder, name, arguments))
        elif name in _OF_FUNCTIONS and type(holder) is not Constant:
            results.append(_of_function(m, holder, name, arguments))
        else:
            results.append(derived(holders) if name == "hasOwnProperty" else calls.unfollowed(m, arguments))
    return join(*results) or ANYTHING


def _of_function(m: Machine, function: Value, name: str, arguments: Arguments) -> Values:
    receiver, rest = arguments.get(0), arguments.items[1:]
    if type(function) is Bound and type(function.target) is Library and function.target.name.startswith("!method"):
        function = function._replace(receiver=receiver)  # it is borrowed, as in `[].slice.call(arguments)`
    if name == "bind":
        return (Bound(function, receiver, rest),)
    if name == "call":
        return m.call((function,), arguments._replace(items=rest), receiver)
    lines = sequences_of(m, arguments.get(1), arguments.at)
    called = [m.call((function,), arguments._replace(items=line.items), receiver) for line in m.state.each(lines)]
    return (
        gather(option for values in called for option in values)
        if lines
        else m.call((function,), arguments.only(), receiver)
    )
