"""Putting the parts together, and running a whole program."""

from collections.abc import Callable
from typing import Any

from plugproof.analysis.code import callbacks, calls, conditions, expressions, nodes, statements
from plugproof.analysis.code.machine import Language, Machine, Scope, Target
from plugproof.analysis.process import SUCCESS, Process
from plugproof.analysis.state import Meeting
from plugproof.analysis.syntax import At
from plugproof.analysis.values import ANYTHING, MISSING, Values

_HANDLERS: dict[type, Callable[[Machine, Any], Values]] = {
    nodes.Const: lambda _, node: node.values,
    nodes.Name: expressions.name,
    nodes.Member: expressions.member,
    nodes.Call: expressions.call,
    nodes.Template: expressions.template,
    nodes.ListOf: expressions.list_of,
    nodes.RecordOf: expressions.record_of,
    nodes.Code: expressions.function,
    nodes.ClassOf: expressions.class_of,
    nodes.Binary: expressions.binary,
    nodes.Assign: expressions.assignment,
    nodes.Export: expressions.export,
    nodes.Opaque: expressions.opaque,
    nodes.Unsupported: expressions.unsupported,
    nodes.Invalid: expressions.invalid,
    nodes.Await: expressions.awaited,
    nodes.Spread: expressions.spread,
    nodes.Not: conditions.negation,
    nodes.Logic: conditions.logic,
    nodes.If: conditions.conditional,
    nodes.Block: statements.block,
    nodes.Outer: statements.outer,
    nodes.Labelled: statements.labelled,
    nodes.While: statements.while_loop,
    nodes.For: statements.for_loop,
    nodes.With: statements.managed,
    nodes.Jump: statements.jump,
    nodes.Return: statements.returning,
    nodes.Yield: statements.yielding,
    nodes.Throw: statements.throw,
    nodes.Try: statements.attempt,
    **dict.fromkeys((nodes.Unpack, nodes.Pick, nodes.Default), lambda *_: ANYTHING),  # only in code that does not parse
}


def machine(process: Process, language: Language, at: At) -> Machine:
    return Machine(process, language, _HANDLERS, calls.call, at)


def run_module(m: Machine, scope: Scope, body: tuple[nodes.Node, ...]) -> Values:
    end = Meeting(m.state)
    outer = m.scope, m.frames, m.targets, m.state.loops
    m.scope, m.frames, m.targets, m.state.loops = scope, [], [Target("\0module", end, None)], 0  # a module runs once
    values = m.run(body)
    m.scope, m.frames, m.targets, m.state.loops = outer
    m.state.meet(end)
    return values


def finish(m: Machine) -> None:
    """After the last line: whatever still waits to be called, and the status."""
    process, has_ended = m.process, m.state.alive
    callbacks.run_all(m)
    if has_ended or not process.status:
        process.status += tuple(
            [SUCCESS[0] if one is MISSING else one for one in m.state.read(m.shared, "process.exitCode")]
        )
