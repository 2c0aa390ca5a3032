"""Walk a shell syntax tree in the order of a run, following variables, functions and sourced files."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from plugproof.analysis.shell.grammar import parse
from plugproof.analysis.shell.script import Assignment, Command, Redirect, Script, Word
from plugproof.analysis.shell.streams import input_of
from plugproof.analysis.shell.words import Expander, Values, merged
from plugproof.analysis.syntax import UNKNOWN, At, Branch, Source, Stream, first_error
from plugproof.source import limits
from plugproof.source.text import Snippet

if TYPE_CHECKING:
    from tree_sitter import Node

Include = Callable[[Command], Snippet | None]
_MOST_COMMANDS = 20_000
_MOST_CALLS = 12  # of one function; later calls are followed once more, with unknown arguments
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_POSITIONAL = ("@", "*", *"123456789")


def parse_shell(
    snippet: Snippet,
    variables: Mapping[str, str] | None = None,
    include: Include | None = None,
    arguments: Sequence[str] | None = None,
) -> Script:
    """`variables` are known values, such as `0` for the script's own path. `include` finds a sourced file."""
    reader = _Reader(include)
    reader.words.variables.update({name: (value,) for name, value in (variables or {}).items()})
    reader.set_arguments(None if arguments is None else [(argument,) for argument in arguments])
    source = Source(snippet)
    try:
        reader.read(source, _Context())
        reader.read_functions_called_indirectly()
    except RecursionError:
        reader.script.gaps.append((At(source, 0, 0), "it nests too deeply or is too long to follow"))
    return reader.script


class _Context(NamedTuple):
    stdout: Stream = "stdout"
    branches: tuple[Branch, ...] = ()
    redirects: tuple[Redirect, ...] = ()
    piped_from: Command | None = None
    has_fallback: bool = False
    in_subshell: bool = False
    output_file: str = ""


class _Reader:
    def __init__(self, include: Include | None) -> None:
        self.script = Script([], [], [], [], [], [])
        self.words = Expander(self.script.uses, self._substitute)
        self._include = include
        self._functions: dict[str, tuple[Source, Node]] = {}
        self._calls: dict[str, int] = {}
        self._running: list[str] = []
        self._directory = ""
        self._arguments: Sequence[Values] | None = None
        self._context = _Context()
        self._stdout: Stream = "stdout"  # until `exec` redirects it for good

    def read(self, source: Source, context: _Context) -> None:
        if len(source.data) > limits.SCRIPT_BYTES or source.data.count(b"|") > limits.SHELL_PIPES:
            raise RecursionError
        root = parse(source.data)
        self.script.sources.append((source, root))
        if root.has_error:
            self.script.gaps.append((source.at(first_error(root)), "this shell syntax was not understood"))
        self._walk(source, root, context)

    def read_functions_called_indirectly(self) -> None:
        """Through `trap`, `xargs` or a computed name."""
        commands = self.script.commands
        computed = any(command.words and UNKNOWN in command.words[0].value for command in commands)
        named = {
            part
            for c in commands
            if c.program in ("trap", "xargs")
            for a in c.arguments
            for part in a.replace(";", " ").split()
        }
        for name, (source, body) in list(self._functions.items()):
            if name not in self._calls and (computed or name in named):
                self._call(name, None, _Context(branches=(Branch(source.at(body), source.at(body)),)))

    def _walk(self, source: Source, node: Node, context: _Context) -> None:
        if self._stdout != "stdout" and context.stdout == "stdout":
            context = context._replace(stdout=self._stdout)
        self._context = context
        match node.type:
            case "comment":
                pass
            case "command":
                self._command(source, node, context)
            case "test_command":
                self._emit(self._test_words(source, node), source.at(node), context)
            case "variable_assignment":
                self._assign(source, node, context)
            case "declaration_command":
                self._declare(source, node, context)
            case "redirected_statement":
                self._redirected(source, node, context)
            case "list" | "pipeline":
                self._chain(source, node, context, ())
            case "if_statement" | "elif_clause" | "while_statement":
                self._conditional(source, node, context)
            case "case_statement":
                self._case(source, node, context)
            case "for_statement":
                self._loop(source, node, context)
            case "function_definition":
                name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
                if name and body:
                    self._functions[source.text(name)] = (source, body)
            case "subshell":
                directory = self._directory
                self._each(source, node.named_children, context._replace(in_subshell=True))
                self._directory = directory
            case "string" | "concatenation" | "expansion" | "simple_expansion" | "command_substitution":
                self.words.word(source, node)
            case _:
                self._each(source, node.named_children, context)

    def _each(self, source: Source, nodes: Sequence[Node], context: _Context) -> None:
        for node in nodes:
            self._walk(source, node, context)

    def _substitute(self, source: Source, node: Node) -> list[Command]:
        outer, directory, first = self._context, self._directory, len(self.script.commands)
        inner = _Context("captured", outer.branches, has_fallback=outer.has_fallback, in_subshell=True)
        for child in node.named_children:
            if child.type == "file_redirect":  # $(<file)
                self._emit((), source.at(child), inner._replace(redirects=self._redirects(source, [child])))
            else:
                self._walk(source, child, inner)
        self._context, self._directory = outer, directory
        depth = len(outer.branches)
        return [command._replace(branches=command.branches[depth:]) for command in self.script.commands[first:]]

    def _emit(self, words: Sequence[Word], at: At, context: _Context, environment: Sequence[str] = ()) -> Command:
        if len(self.script.commands) >= _MOST_COMMANDS:
            raise RecursionError
        command = Command(
            tuple(words), at, context.redirects, context.stdout, context.branches, context.piped_from,
            context.has_fallback, context.in_subshell, self._directory, tuple(environment), context.output_file,
        )  # fmt: skip
        self.script.commands.append(command)
        return command

    def _command(self, source: Source, node: Node, context: _Context) -> None:
        words, environment, redirects = [], [], []
        for child in node.children:
            if child.type == "variable_assignment":
                environment.append(source.text(child).partition("=")[0])
                self._each(source, child.named_children[1:], context)
            elif child.type in _REDIRECTS:
                redirects.append(child)
            elif child.type == "subshell":
                self._walk(source, child, context)
            elif child.type != "comment":
                words += self._split(self.words.word(source, child))
        context = _with_redirects(context, self._redirects(source, redirects))
        name = words[0].value if words else ""
        if name in self._functions and name not in self._running:
            if context.redirects:
                self._emit((), source.at(node), context)
            self._call(name, words[1:], context._replace(redirects=()))
            return
        command = self._emit(words, source.at(node), context, environment)
        operands = [word for word in words[1:] if not word.value.startswith("-")]
        if name in ("cd", "pushd") and operands:
            target = operands[0].value
            self._directory = (
                target
                if target.startswith(("/", "$", UNKNOWN)) or not self._directory
                else f"{self._directory}/{target}"
            )
        elif name in ("read", "mapfile", "readarray", "getopts") or (name, *command.arguments[:1]) == ("printf", "-v"):
            is_whole_input = name == "read" and len(operands) == 1 and not context.branches and not context.has_fallback
            self.words.variables.update(
                {word.value: (input_of(command) if is_whole_input else UNKNOWN,) for word in operands}
            )
        elif name == "exec" and len(words) == 1 and not context.in_subshell:
            self._stdout = context.stdout
        elif name == "shift":
            is_certain = self._arguments is not None and not context.branches and not operands
            self.set_arguments((self._arguments or [])[1:] if is_certain else None)
        elif name in (".", "source") and self._include and (included := self._include(command)):
            self._source(included, operands[0].value, context)

    @staticmethod
    def _split(word: Word) -> list[Word]:
        """An unquoted variable or a whole array is as many words as it holds."""
        if len(word.values) == 1 and " " in word.value and word.text.startswith(("$", '"$')):
            text = word.text
            if text.endswith(('[@]}"', '$@"')) or (text[0] == "$" and "/" not in text and text[1] != "("):
                return [word._replace(values=(value,)) for value in word.value.split()]
        return [word]

    def _source(self, snippet: Snippet, path: str, context: _Context) -> None:
        if any(source.snippet.file.path == snippet.file.path for source, _ in self.script.sources):
            return
        outer = self.words.variables.get("BASH_SOURCE", (UNKNOWN,))
        self.words.variables["BASH_SOURCE"] = (path,)
        self.read(Source(snippet), context._replace(redirects=()))
        self.words.variables["BASH_SOURCE"] = outer

    def set_arguments(self, arguments: Sequence[Values] | None) -> None:
        self._arguments, variables = arguments, self.words.variables
        for name in _POSITIONAL:
            variables.pop(name, None)
        if arguments is not None:
            variables.update({str(n): arguments[n - 1] if n <= len(arguments) else ("",) for n in range(1, 10)})
            variables["@"] = variables["*"] = (" ".join(values[0] for values in arguments),)

    def _call(self, name: str, arguments: Sequence[Word] | None, context: _Context) -> None:
        count = self._calls[name] = self._calls.get(name, 0) + 1
        if count > _MOST_CALLS + 1:
            return
        outer = self._arguments
        self.set_arguments(
            [word.values for word in arguments] if arguments is not None and count <= _MOST_CALLS else None
        )
        self._running.append(name)
        self._walk(*self._functions[name], context)
        self._running.pop()
        self.set_arguments(outer)

    def _test_words(self, source: Source, node: Node) -> list[Word]:
        if node.type == "test_command" or node.type.endswith("_expression"):
            return [word for child in node.children for word in self._test_words(source, child)]
        return [self.words.word(source, node)]

    def _assign(self, source: Source, node: Node, context: _Context, keyword: str = "") -> None:
        target, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        name = source.text(target).partition("[")[0] if target else ""
        word = self.words.word(source, value) if value else Word(("",), source.at(node))
        before, values = self.words.variables.get(name, ()), word.values
        if any(child.type == "+=" for child in node.children):
            values = tuple(old + UNKNOWN for old in before) or (UNKNOWN,)
        elif context.branches and keyword != "local":
            values = merged(filter(None, before), values)
        self.words.variables[name] = values
        self.script.assignments.append(Assignment(name, word, keyword == "export"))

    def _declare(self, source: Source, node: Node, context: _Context) -> None:
        keyword = source.text(node.children[0])
        for child in node.named_children:
            if child.type == "variable_assignment":
                self._assign(source, child, context, keyword)
            elif child.type == "variable_name" and keyword != "export":
                self.words.variables[source.text(child)] = ("",)
            else:
                self.words.word(source, child)

    def _redirects(self, source: Source, nodes: Sequence[Node]) -> tuple[Redirect, ...]:
        found: list[Redirect] = []
        for node in nodes:
            descriptor = node.child_by_field_name("descriptor")
            operands = [child for child in node.named_children if child.type != "file_descriptor"]
            if node.type == "heredoc_redirect":
                found += self._redirects(source, [child for child in operands if child.type == "file_redirect"])
                quoted = any(mark in source.text(operands[0]) for mark in "'\"\\")
                for body in (child for child in operands if child.type == "heredoc_body"):
                    text = Word((source.text(body),), source.at(body)) if quoted else self.words.word(source, body)
                    found.append(Redirect("", "<<", text))
            elif operands:
                operator = next((child.type for child in node.children if not child.is_named), "")
                target = self.words.word(source, operands[0])
                found.append(
                    Redirect(source.text(descriptor) if descriptor else "", operator.replace("<<<", "<<"), target)
                )
        return tuple(found)

    def _redirected(self, source: Source, node: Node, context: _Context) -> None:
        body = node.child_by_field_name("body")
        nodes = [child for child in node.named_children if child.type in _REDIRECTS]
        # The grammar hangs the rest of a here-document's line under the here-document.
        rest = [
            c
            for n in nodes
            for c in n.named_children
            if c.type in ("pipeline", "command", "list", "redirected_statement")
        ]
        piped = bool(rest) and rest[0].type == "pipeline"
        redirects = self._redirects(source, nodes)
        if body is not None and body.type in ("list", "pipeline"):  # and gives a last command's redirection to all
            self._chain(source, body, context, redirects)
        else:
            self._with(source, body or node, context._replace(stdout="captured") if piped else context, redirects)
        self._each(
            source,
            rest,
            context._replace(piped_from=self.script.commands[-1]) if piped and self.script.commands else context,
        )

    def _with(self, source: Source, node: Node, context: _Context, redirects: tuple[Redirect, ...]) -> None:
        if node.type in ("list", "pipeline"):
            self._chain(source, node, context, redirects)
        elif not redirects:
            self._walk(source, node, context)
        elif node.type == "command":
            self._walk(source, node, _with_redirects(context, redirects))
        else:
            inner = _with_redirects(context, redirects)
            self._emit((), source.at(node), inner)
            if node.type != "redirected_statement" or node.child_by_field_name("body"):
                self._walk(source, node, inner._replace(redirects=()))

    def _chain(self, source: Source, node: Node, context: _Context, redirects: tuple[Redirect, ...]) -> None:
        parts = [child for child in node.named_children if child.type != "comment"]
        if node.type == "list" and len(parts) == 2:
            handled = context.has_fallback or any(child.type == "||" for child in node.children)
            self._walk(source, parts[0], context._replace(has_fallback=handled))
            branch = Branch(source.at(parts[0]), source.at(parts[1]))
            self._with(source, parts[1], context._replace(branches=(*context.branches, branch)), redirects)
            return
        for part in parts[:-1]:
            self._walk(source, part, context._replace(stdout="captured", in_subshell=True))
            context = context._replace(piped_from=self.script.commands[-1] if self.script.commands else None)
        if parts:
            self._with(source, parts[-1], context, redirects)

    def _conditional(self, source: Source, node: Node, context: _Context) -> None:
        children = node.children
        split = next((i for i, child in enumerate(children) if child.type in ("then", "do_group")), len(children))
        tests = [child for child in children[:split] if child.is_named]
        self._each(source, tests, context._replace(has_fallback=True))
        condition = At(source, node.start_byte, tests[-1].end_byte if tests else node.start_byte)
        rest = [child for child in children[split:] if child.is_named]
        body = [child for child in rest if child.type not in ("elif_clause", "else_clause")]
        for group in (body, *([clause] for clause in rest[len(body) :])):
            if group:
                branch = Branch(condition, At(source, group[0].start_byte, group[-1].end_byte))
                self._each(source, group, context._replace(branches=(*context.branches, branch)))

    def _case(self, source: Source, node: Node, context: _Context) -> None:
        value = node.child_by_field_name("value")
        patterns: list[Word] = []
        if value is not None:
            self.script.cases.append((self.words.word(source, value), patterns))
        for item in (child for child in node.named_children if child.type == "case_item"):
            labels = item.children_by_field_name("value")
            patterns += [self.words.word(source, label) for label in labels]
            branch = Branch(source.at(value or item), source.at(item))
            self._each(
                source, item.named_children[len(labels) :], context._replace(branches=(*context.branches, branch))
            )

    def _loop(self, source: Source, node: Node, context: _Context) -> None:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values: Values = merged(*(self.words.word(source, v).values for v in node.children_by_field_name("value")))
        if variable and body:
            self.words.variables[source.text(variable)] = values or (UNKNOWN,)
            branch = Branch(At(source, node.start_byte, body.start_byte), source.at(body))
            self._walk(source, body, context._replace(branches=(*context.branches, branch)))


def _with_redirects(context: _Context, redirects: tuple[Redirect, ...]) -> _Context:
    stdout = context.stdout
    for descriptor, operator, target in redirects:
        if descriptor in ("", "1") and ">" in operator:
            to_stderr = target.value == "/dev/stderr" or (operator == ">&" and target.value == "2")
            stdout = "stderr" if to_stderr else stdout if target.value in ("1", "/dev/stdout") else "file"
            context = context._replace(output_file=target.value)
    return context._replace(stdout=stdout, redirects=context.redirects + redirects) if redirects else context
