"""Turn what the interpreter meets into a Behaviour."""

from __future__ import annotations

import json
from typing import Any, Literal

from plugproof.analysis.behaviour import (
    Comparison,
    Effect,
    Exit,
    FieldRead,
    Flow,
    Follower,
    Gap,
    Output,
    Variable,
    Written,
)
from plugproof.analysis.code.values import Branches, Field, Json, Value, choices, options, text, texts
from plugproof.analysis.syntax import UNKNOWN, At, is_known

_DEVICES = {"/dev/stdout": "stdout", "1": "stdout", "/dev/stderr": "stderr", "2": "stderr"}


class Recorder:
    """`branches` are the conditions under which the code being read runs."""

    def __init__(self, follower: Follower, flow: Flow) -> None:
        self.follower = follower
        self.behaviour = follower.behaviour
        self.flow = flow
        self.branches = flow.branches
        self._seen: set[tuple[int, Any]] = set()

    def _once(self, records: list[Any], record: Any) -> None:
        if (id(records), record) not in self._seen:
            self._seen.add((id(records), record))
            records.append(record)

    def _under(self, origin: Branches) -> Branches:
        return self.branches + tuple(branch for branch in origin if branch not in self.branches)

    def gap(self, reason: str, at: At) -> None:
        self._once(self.behaviour.gaps, Gap(reason, at))

    def touch(self, kind: Literal["read", "write"], path: Value, at: At) -> None:
        for one in texts(path):
            if one not in ("/dev/null", "0", "1", "2"):
                self._once(self.behaviour.effects, Effect(kind, one, at))

    def write(self, path: Value, content: Value, at: At, is_open: bool = False) -> None:
        if not is_open:
            self.touch("write", path, at)
        for one in texts(path):
            if one in _DEVICES:
                self.output(_DEVICES[one], content, at)
                continue
            for written in texts(content):
                if written.strip(UNKNOWN + "{}\n "):
                    self._once(self.behaviour.written, Written(one, written, at))

    def variable(self, name: Value, at: At, has_default: bool = False) -> str:
        known = [one for one in texts(name) if is_known(one)]
        for one in known:
            self._once(self.behaviour.variables, Variable(one, at, has_default))
        return "${" + known[0] + "}" if known == [text(name)] else UNKNOWN

    def fall_back(self, since: int) -> None:
        """The variables that were read after the first `since` have a default."""
        variables = self.behaviour.variables
        variables[since:] = [variable._replace(has_default=True) for variable in variables[since:]]

    def field(self, parent: Field, key: Value, at: At) -> Value:
        if type(key) is not str or not is_known(key) or len(parent.keys) > 6:
            return UNKNOWN
        self._once(self.behaviour.fields, FieldRead((*parent.keys, key), at))
        return Field((*parent.keys, key))

    def compare(self, subject: Value, candidates: list[Value], at: At) -> None:
        fields = [choice for choice in choices(subject) if type(choice) is Field and choice.keys]
        if fields:
            found = (c for candidate in candidates for c in choices(candidate) if type(c) is str and is_known(c))
            literals = tuple(dict.fromkeys(found))
            for field in fields if literals else ():
                self._once(self.behaviour.comparisons, Comparison(field.keys, literals, at))

    def output(self, stream: str, value: Value, at: At) -> None:
        target = self.flow.stdout if stream == "stdout" else "stderr"
        if target != "stdout" and target != "stderr":
            return
        for printed, origin, _ in options(value):
            data = printed.data if type(printed) is Json else _parsed(text(printed))
            shown = json.dumps(data, ensure_ascii=False) if type(printed) is Json else text(printed)
            self.behaviour.outputs.append(Output(target, shown, data, at, self._under(origin)))

    def exit(self, value: Value, at: At, prints_text: bool = False) -> None:
        """With `prints_text`, a text is a message for stderr and stands for 1."""
        for code, origin, returned_at in options(value):
            if prints_text and type(code) is str and code.strip(UNKNOWN) and not code.startswith("${"):
                self.output("stderr", code, at)
                code = 1
            if self.flow.ends_hook:
                number = int(code or 0) % 256 if code is None or type(code) in (int, bool) else None
                self.behaviour.exits.append(Exit(number, returned_at or at, self._under(origin)))

    def child_flow(self, inherits: bool) -> Flow:
        return Flow(self.branches, self.flow.stdout if inherits else "captured", ends_hook=False)


def _parsed(printed: str) -> dict[str, Any] | None:
    if not printed.lstrip().startswith("{"):
        return None
    try:
        data: dict[str, Any] = json.loads(printed, strict=False)
    except ValueError:
        return {UNKNOWN: UNKNOWN} if UNKNOWN in printed or "${" in printed else None
    return data
