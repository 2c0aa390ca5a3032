import pytest

from plugproof.analysis.shell import parse_shell
from plugproof.source.text import File


def read(text, **variables):
    return parse_shell(File("x.sh", text).snippet(), {"0": "/p/s/x.sh", "BASH_SOURCE": "/p/s/x.sh", **variables})


def last(text):
    return read(text).commands[-1]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('a=1; x "$a/b"', ("1/b",)),
        ('x "$HOME"/b\\ c', ("${HOME}/b c",)),
        ("x ~/b", ("${HOME}/b",)),
        ('x "${A:-d}"', ("${A}", "d")),
        ('if t; then a=1; else a=2; fi; x "$a"', ("1", "2")),
        ('x "$(dirname "$0")/../y"', ("/p/s/../y",)),
        ('d="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"; x "$d/y"', ("/p/s/y",)),
        ('x "${0%/*}/y"', ("/p/s/y",)),
        ('x "a $(date) b"', ("a … b",)),
        ('f() { x "$1"; }; f arg', ("arg",)),
        ('read -r a < f; x "$a"', ("…",)),
        ('for a in 1 2; do x "$a"; done', ("1", "2")),
        ('x "say \\"$A\\" $B"', ('say "${A}" ${B}',)),
    ],
)
def test_values(text, values):
    assert last(text).words[1].values == values


@pytest.mark.parametrize(
    ("text", "streams"),
    [
        ("a; b >&2; c > f; d 2>/dev/null", ["stdout", "stderr", "file", "stdout"]),
        ("a && b >&2", ["stdout", "stderr"]),
        ("a | b > f", ["captured", "file"]),
        ("x=$(a); { b; c; } >&2", ["captured", "stderr", "stderr"]),
        ("f() { a; }; f >&2; f", ["stderr", "stdout"]),
        ("cat <<E >&2\nx\nE", ["stderr"]),
        ("cat <<E | b\nx\nE", ["captured", "stdout"]),
    ],
)
def test_where_output_goes(text, streams):
    assert [command.stdout for command in read(text).commands if command.words] == streams


def test_comments_and_functions_that_nobody_calls_run_nothing():
    script = read("# curl x\nunused() { curl y; }\non_exit() { rm z; }\ntrap on_exit EXIT")
    assert [command.program for command in script.commands] == ["trap", "rm"]


def test_here_documents_expand_unless_quoted():
    assert last("a=1; cat <<E\nx $a\nE").stdin.value == "x 1\n"
    assert last("a=1; cat <<'E'\nx $a\nE").stdin.value == "x $a\n"


def test_places_count_characters():
    span = last("echo é漢\necho 😀 here").words[2].span
    assert (span.line, span.column, span.text) == (2, 8, "here")


def test_recursion_and_deep_nesting_end():
    assert read("f() { f; f; }; f").commands
    assert read("(" * 3000 + "x" + ")" * 3000 + "; " + "$(" * 2000 + ")" * 2000).gaps


@pytest.mark.parametrize("end", ["tail -1", "tail", "tail -1  # last", "tail -1 2>&1", "tail >out", "tail \\\n -1"])
def test_lines_after_a_long_pipeline_are_commands_of_their_own(end):
    text = f"echo a | cat | {end}\ncurl URL\nls 2>/dev/null | cat\n"
    script = parse_shell(File("x.sh", text).snippet())
    assert [command.program for command in script.commands] == ["echo", "cat", "tail", "curl", "ls", "cat"]
