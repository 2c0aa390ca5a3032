"""Code whose changes end with it: a whole script, a subshell, a stage of a pipeline, a substitution."""

from collections.abc import Callable

from plugproof.analysis import loading
from plugproof.analysis.behaviour import Branch
from plugproof.analysis.shell.machine import Frame, Shell, Sink
from plugproof.analysis.shell.nodes import Node, Script
from plugproof.analysis.shell.parser import parse
from plugproof.analysis.state import Meeting
from plugproof.analysis.syntax import At, Source
from plugproof.analysis.values import ANYTHING, EMPTY, Text, Values, join, texts
from plugproof.source.text import File


def parsed_file(shell: Shell, file: File) -> Script:
    def make() -> Script:
        shell.process.world.steps -= len(file.text) // 20
        return parse(Source(file.snippet(), in_bytes=False))

    return shell.process.world.files.once(("shell", file.path), make)


def parsed_text(shell: Shell, code: Text, at: At) -> Script:
    return shell.process.world.files.once(("shell", code, at), lambda: parse(loading.inline(code, at, in_bytes=False)))


def run_script(shell: Shell, script: Script) -> None:
    for what, version, at in script.features:
        if shell.launcher in ("sh", "dash") or (shell.launcher == "bash" and version > 3):
            shell.process.trait("bash-4" if shell.launcher == "bash" else "bash-only", at, what)
    shell.run(script.body)


def to_the_end(shell: Shell, body: Callable[[], None]) -> None:
    """Run it, join the paths that exit, and run the traps."""
    state, frame = shell.state, Frame(Meeting(shell.state), [])
    shell.frames.append(frame)
    outer = shell.returns, shell.loops
    shell.returns, shell.loops = [], []
    state.handlers += 1
    body()
    state.meet(frame.end)
    state.handlers -= 1
    for code, at, is_signal in list(frame.traps) if state.alive else ():
        status, before = shell.status, Meeting(state)
        state.leave(frame.end)
        state.undo(before)
        for store, key, values in state.writes[frame.end.writes :] if is_signal else ():  # it may come at any moment
            state.add(store, key, values)
        with shell.process.inside(Branch(at, at, handles_error=True) if is_signal else None):
            for text in state.each(texts(code)):
                shell.run(parsed_text(shell, text, at).body)
        if state.alive:
            shell.set_status(status)
        state.meet(frame.end)
    shell.returns, shell.loops = outer
    shell.frames.pop()


def captured(shell: Shell, node: Node, keeps_stdout: bool = False) -> Values:
    """Run it in a subshell, whose status becomes this shell's. Gives what it prints."""
    state, start = shell.state, Meeting(shell.state)
    options = shell.exports_all, shell.stops_on_error
    cell = f"printed {len(shell.frames)}"
    outer = {key: values for key, values in shell.cells.slots.items() if key.startswith("printed")}
    with shell.own_streams():
        if not keeps_stdout:
            shell.sinks["1"] = Sink("captured", cell=cell)
        state.write(shell.cells, cell, (EMPTY,))
        to_the_end(shell, lambda: shell.run(node))
    ended = dict(shell.cells.slots) if state.alive else {"?": ANYTHING, cell: ANYTHING}
    state.undo(start)
    del state.writes[start.writes :]
    shell.exports_all, shell.stops_on_error = options
    for key in outer.keys() - {cell}:
        if key in ended and ended[key] is not outer[key]:
            state.write(shell.cells, key, ended[key])
    shell.set_status(ended["?"])
    return join(ended[cell])
