"""The slots of one running program, along every path through it.

One path is followed at a time. Each write goes into a journal, so that a path can be put aside, undone, and joined
with others where they meet.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from plugproof.analysis.values import ABSENT, Store, Values, join
from plugproof.analysis.values.objects import clock
from plugproof.analysis.values.options import widen

Slot = tuple[Store, str]
Access = tuple[Store, str, Values]
_MOST_TURNS = 7
_T = TypeVar("_T")


class _Path(NamedTuple):
    changes: dict[Slot, Values]
    time: int


class Meeting:
    """A point of the run, and the paths that went on from it and now wait to be joined."""

    __slots__ = ("journal", "paths", "reads", "time", "waiting", "writes")

    def __init__(self, state: "State") -> None:
        self.journal, self.reads, self.writes = len(state.journal), len(state.reads), len(state.writes)
        self.waiting = state.waiting
        self.time = next(clock)
        self.paths: list[_Path] = []


class State:
    def __init__(self) -> None:
        self.alive = True  # whether any run gets here
        self.journal: list[Access] = []  # with the values that were replaced
        self.reads: list[Access] = []
        self.writes: list[Access] = []  # kept while a handler of errors may need them, undone or not
        self.handlers = 0
        self.waiting = 0  # paths that are put aside
        self.loops = 0

    def read(self, store: Store, key: str) -> Values:
        values = store.slots.get(key, ABSENT)
        self.reads.append((store, key, values))
        return values

    def write(self, store: Store, key: str, values: Values) -> None:
        self.journal.append((store, key, store.slots.get(key, ABSENT)))
        store.slots[key] = values
        if self.handlers:
            self.writes.append((store, key, values))

    def add(self, store: Store, key: str, values: Values) -> None:
        """A write that may not happen."""
        self.write(store, key, join(store.slots.get(key, ABSENT), values))

    def leave(self, meeting: Meeting) -> None:
        """Put this path aside until the meeting is resumed."""
        if self.alive:
            changes = {(store, key): store.slots[key] for store, key, _ in self.journal[meeting.journal :]}
            meeting.paths.append(_Path(changes, next(clock)))
            self.waiting += 1
            self.alive = False

    def undo(self, meeting: Meeting) -> None:
        journal = self.journal
        while len(journal) > meeting.journal:
            store, key, values = journal.pop()
            if values is ABSENT:
                store.slots.pop(key, None)
            else:
                store.slots[key] = values
        self.alive = True

    def resume(self, meeting: Meeting) -> None:
        """Go on with the paths that wait there, in place of this one."""
        self.undo(meeting)
        paths, meeting.paths = meeting.paths, []
        self.waiting -= len(paths)
        self.alive = bool(paths)
        for slot in {slot: None for path in paths for slot in path.changes}:
            store, key = slot
            before = store.slots.get(key, ABSENT)
            values = join(*[path.changes.get(slot, before) for path in paths if store.born < path.time])
            if values is not before:
                self.write(store, key, values)

    def meet(self, meeting: Meeting) -> None:
        """Go on with this path and those that wait there."""
        if meeting.paths:
            self.leave(meeting)
            self.resume(meeting)

    def settle(self, since: Meeting) -> None:
        """Stores that were born since then belong to this path alone, so nothing about them is ever undone."""
        if self.waiting == since.waiting:
            time = since.time
            for log, start in ((self.journal, since.journal), (self.reads, since.reads), (self.writes, since.writes)):
                if len(log) > start:
                    log[start:] = [entry for entry in log[start:] if entry[0].born < time]

    def each(self, options: Sequence[_T]) -> Iterator[_T]:
        """The body of a `for` over these runs as one of several alternatives."""
        if len(options) < 2:
            yield from options
            return
        done = Meeting(self)
        for option in options:
            self.undo(done)
            start = Meeting(self)
            yield option
            self.settle(start)
            self.leave(done)
        self.resume(done)

    def blur(self, since: Meeting) -> None:
        """Go on from any moment between then and now, as a handler of errors does."""
        self.undo(since)
        seen: dict[Slot, list[Values]] = {}
        for store, key, values in self.writes[since.writes :]:
            seen.setdefault((store, key), []).append(values)
        for (store, key), several in seen.items():
            self.add(store, key, join(*several))

    def repeat(self, body: Callable[[], object]) -> bool:
        """Follow a body that runs any number of times, until one more turn would show nothing new."""
        self.loops += 1
        is_settled = False
        for turn in range(_MOST_TURNS):
            start = Meeting(self)
            body()
            self.settle(start)
            has_left = self.waiting != start.waiting
            ended = {(store, key): store.slots[key] for store, key, _ in self.journal[start.journal :] if self.alive}
            self.undo(start)
            before: dict[Slot, Values] = {}
            for (store, key), values in ended.items():
                old = store.slots.get(key, ABSENT)
                new = values if store.born > start.time else widen(old, values, turn)
                if new is not old:
                    self.write(store, key, new)
                    if store.born < start.time:
                        before[store, key] = old
            takes_news_out = has_left and turn == 0 and any(old is not ABSENT for old in before.values())
            if is_settled := not (takes_news_out or self._was_read(before, start)):
                break
        self.loops -= 1
        return is_settled

    def _was_read(self, before: dict[Slot, Values], since: Meeting) -> bool:
        """Whether the turn saw any of these as they were when it began."""
        for store, key, values in self.reads[since.reads :] if before else ():
            old = before.get((store, key))
            if old is not None and (old is values or not set(old).isdisjoint(values)):
                return True
        return False


def is_current(reads: Sequence[Access]) -> bool:
    """Whether each of these would read the same now."""
    return all((now := store.slots.get(key, ABSENT)) is values or now == values for store, key, values in reads)
