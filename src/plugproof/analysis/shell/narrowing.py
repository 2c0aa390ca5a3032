"""What the outcome of a test tells about a variable."""

import re

from plugproof.analysis.shell import expand, nodes
from plugproof.analysis.shell.conditions import test
from plugproof.analysis.shell.machine import Shell
from plugproof.analysis.values import ANYTHING, FALSE, MISSING, TRUE, Sequence, Values, gather, string, texts


def operands_of(shell: Shell, node: nodes.Test) -> list[Values]:
    operator = node.words[1].plain if len(node.words) == 3 else ""
    if operator not in ("=", "==", "!=", "=~"):
        return [expand.value(shell, word) for word in node.words]
    left = expand.value(shell, node.words[0])
    right = expand.expression(shell, node.words[2]) if operator == "=~" else expand.pattern(shell, node.words[2])
    return [left, string(operator), gather(right)]


def narrow(shell: Shell, node: nodes.Node, holds: bool) -> None:
    """After a test of one variable, keep the options for which the test can come out so."""
    if isinstance(node, nodes.Simple) and len(node.words) in (3, 4, 5) and isinstance(node.words[0], nodes.Word):
        if node.words[0].plain not in ("[", "test"):
            return
        words = [
            word for word in node.words[1 : -1 if node.words[0].plain == "[" else None] if type(word) is nodes.Word
        ]
    elif isinstance(node, nodes.Test):
        words = list(node.words)
    else:
        return
    variables = [index for index, word in enumerate(words) if any(type(p) is not nodes.Chars for p in word.pieces)]
    name = variable_of(words[variables[0]]) if len(variables) == 1 else ""
    if name in shell.volatile or name in shell.references:
        return
    options = shell.holder(name).slots.get(name, ())
    if len(options) < 2 or any(type(option) is Sequence for option in options):
        return
    is_split = isinstance(node, nodes.Simple) and not all(
        piece.is_quoted for piece in words[variables[0]].pieces if type(piece) is nodes.Parameter
    )
    log = len(shell.process.log)
    operands = (
        operands_of(shell, node) if isinstance(node, nodes.Test) else [expand.value(shell, word) for word in words]
    )
    kept = []
    for option in options:
        operands[variables[0]] = ANYTHING if option == MISSING else tuple(texts((option,))) or string("")
        is_one_word = not is_split or all(
            re.fullmatch(r"[\w./-]+", text.known or "") for text in texts(operands[variables[0]])
        )
        if not is_one_word or test(shell, operands, node.at) != (FALSE if holds else TRUE,):
            kept.append(option)
    del shell.process.log[log:]
    if kept and len(kept) < len(options):
        shell.state.write(shell.holder(name), name, tuple(kept))


def variable_of(word: nodes.Word) -> str:
    """Its name, when the word is just `$name` or `${name:-}`."""
    piece = word.pieces[0] if len(word.pieces) == 1 else None
    if not isinstance(piece, nodes.Parameter) or piece.prefix or piece.subscript:
        return ""
    return piece.name if piece.operator in ("", ":-", "-") and not (piece.operand and piece.operand.pieces) else ""
