"""What a piece of code does, in the same terms for every language."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, Protocol

from plugproof.analysis.syntax import At, Branch, Stream
from plugproof.host.mod_api import EffectKind
from plugproof.source.text import File, Snippet


class Effect(NamedTuple):
    """`detail` is a value: a path, a variable's name, a command line, or a host."""

    kind: EffectKind
    detail: str
    at: At


class Gap(NamedTuple):
    """Code that was not followed. `reason` completes "not followed: ..."."""

    reason: str
    at: At


class Flow(NamedTuple):
    """How a place in the code is reached: under which conditions, outermost first, and where its stdout goes.

    A handler of errors is a branch whose condition starts with `except` or `catch`.
    """

    branches: tuple[Branch, ...] = ()
    stdout: Stream = "stdout"
    ends_hook: bool = True  # whether an exit here is the exit of the whole hook


class Output(NamedTuple):
    """Something printed. `data` is set when it is a JSON object.

    In `data`, a string is a value, anything unknown is UNKNOWN, and an object that may have further keys has the key
    UNKNOWN. An output that is one of several objects is recorded once for each.
    """

    stream: Literal["stdout", "stderr"]
    text: str
    data: dict[str, Any] | None
    at: At
    branches: tuple[Branch, ...]


class Exit(NamedTuple):
    """`code` is None when only a run could tell."""

    code: int | None
    at: At
    branches: tuple[Branch, ...]


class Variable(NamedTuple):
    """A read of the environment. `has_default` when the code falls back on something that is not empty."""

    name: str
    at: At
    has_default: bool = False


class FieldRead(NamedTuple):
    """A read of the JSON on stdin, such as ("tool_input", "command")."""

    keys: tuple[str, ...]
    at: At


class Comparison(NamedTuple):
    """A field of the JSON on stdin is tested against literals: for equality or membership, or in a switch."""

    keys: tuple[str, ...]
    literals: tuple[str, ...]
    at: At


class Written(NamedTuple):
    """Text that goes into a file, where some of it is known."""

    path: str
    text: str
    at: At


class Behaviour:
    """Each list is in the order of a run. Code that nothing calls is left out."""

    def __init__(self) -> None:
        self.effects: list[Effect] = []
        self.gaps: list[Gap] = []
        self.outputs: list[Output] = []
        self.exits: list[Exit] = []
        self.variables: list[Variable] = []
        self.fields: list[FieldRead] = []
        self.comparisons: list[Comparison] = []
        self.written: list[Written] = []
        self.outside: list[Effect] = []  # files outside the subject that are imported or sourced, as "read"
        self.filters: set[str] = set()  # programs that are started, but graded on their arguments alone
        self.files: dict[str, File] = {}  # every script that was followed


class Follower(Protocol):
    """What a language's reader needs from whoever knows the files and the other languages."""

    behaviour: Behaviour
    steps_left: int  # syntax nodes that the readers may still evaluate, all together

    def is_file(self, path: str) -> bool:
        """Whether a path value names a file of the subject."""

    def load(self, path: str, at: At) -> Snippet | None:
        """The text of a file that is imported or sourced. When there is none, the gap is recorded."""

    def run(self, argv: list[str], at: At, flow: Flow) -> None:
        """A program is started without a shell. It is graded, or followed if it is the subject's own."""

    def run_shell(self, command: str, at: At, flow: Flow) -> None:
        """A command line is handed to a shell."""

    def reach(self, address: str, at: At) -> None:
        """A URL or host is contacted."""


class Code(NamedTuple):
    """Text for a reader. `path` is its file's path as a value, or empty for inline code."""

    snippet: Snippet
    path: str = ""
    arguments: tuple[str, ...] = ()
    stdin_is_payload: bool = True
