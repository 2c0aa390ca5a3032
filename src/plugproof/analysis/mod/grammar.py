"""Parsing a module, and telling the author's syntax errors from what the grammars do not know.

The grammars lag behind the languages, so a failed parse proves nothing. An error is reported only with further proof.
"""

from collections import Counter

from tree_sitter import Node

from plugproof.analysis.mod.nodes import descendants
from plugproof.analysis.syntax import first_error, grammar_of, parser

_TYPESCRIPT_ONLY = ("type_annotation", "interface_declaration", "type_alias_declaration", "as_expression",
                    "satisfies_expression", "enum_declaration", "non_null_expression", "type")  # fmt: skip
_JSX = ("jsx_element", "jsx_self_closing_element")


def parse(path: str, data: bytes) -> Node:
    return parser(grammar_of(path)).parse(data).root_node


def proven_error(path: str, data: bytes, root: Node) -> tuple[Node, str, str] | None:
    """A place, what is wrong there, and what to do about it."""
    suffix = "." + path.rpartition(".")[2]
    if not root.has_error:
        may_have_jsx = suffix in (".js", ".mjs", ".cjs") and (b"</" in data or b"/>" in data)
        return _foreign_syntax(suffix, root) if may_have_jsx else None
    widest = parser("tsx").parse(data).root_node
    if not widest.has_error:
        return _foreign_syntax(suffix, widest)
    tokens = Counter(node.type for node in descendants(root) if not node.is_missing)
    tokens["{"] += tokens["${"]
    for pair in ["{}"] if suffix.endswith("x") else ["{}", "()", "[]"]:  # the text in JSX may hold the others
        opening, closing = pair[0], pair[1]
        surplus = tokens[opening] - tokens[closing]
        if surplus and surplus == data.count(opening.encode()) - data.count(closing.encode()):
            problem = f"a {opening} is never closed" if surplus > 0 else f"a {closing} closes nothing"
            return first_error(root), problem, "balance the brackets"
    return None


def _foreign_syntax(suffix: str, root: Node) -> tuple[Node, str, str] | None:
    is_typed = "ts" in suffix
    for node in descendants(root):
        if node.type in _JSX and not suffix.endswith("x"):
            return node, f"a {suffix} file cannot hold JSX", f"rename it to {'.tsx' if is_typed else '.jsx'}"
        if node.type in _TYPESCRIPT_ONLY and not is_typed:
            return node, f"a {suffix} file cannot hold TypeScript", "rename it to .ts or .tsx, or remove the types"
    return None
