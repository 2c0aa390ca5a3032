"""Read Python, JavaScript and TypeScript in the order of a run, without running any of it."""

from __future__ import annotations

from plugproof.analysis.behaviour import Code, Flow, Follower

__all__ = ["read_javascript", "read_python"]


def read_python(code: Code, follower: Follower, flow: Flow) -> None:
    from plugproof.analysis.code.python import Python

    Python(code, follower, flow).read()


def read_javascript(code: Code, follower: Follower, flow: Flow) -> None:
    """The suffix of the code's path tells TypeScript and JSX."""
    from plugproof.analysis.code.javascript import JavaScript

    JavaScript(code, follower, flow).read()
