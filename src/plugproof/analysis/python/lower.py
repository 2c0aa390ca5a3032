"""Python's syntax as the engine's nodes."""

import re
from collections.abc import Callable

from tree_sitter import Node as Syntax

from plugproof.analysis.code import nodes
from plugproof.analysis.code.lowering import Lowering, awaited, first, gives_up, parts
from plugproof.analysis.code.nodes import (
    NOTHING,
    UNKNOWN_VALUE,
    Assign,
    Block,
    Const,
    Node,
    Parameter,
    builtin,
    method,
    text,
)
from plugproof.analysis.shell.cursor import unescaped
from plugproof.analysis.values import FALSE, NONE, TRUE, Constant

_ANY_ERROR = r"\b(?:(?:Base)?Exception|(?:OS|IO|Permission|Import|ModuleNotFound|FileNotFound)Error)\b|^except\s*$"
_NONE = Const((NONE,))


def _number(lower: Lowering, syntax: Syntax) -> Node:
    digits = lower.text(syntax)
    return (
        Const((Constant(int(digits)),)) if digits.isdigit() and len(digits) < 16 and digits.isascii() else UNKNOWN_VALUE
    )


def _string(lower: Lowering, syntax: Syntax) -> Node:
    pieces: list[Node] = []
    for string in parts(syntax) if syntax.type == "concatenated_string" else [syntax]:
        prefix = lower.text(string.children[0]).lower() if string.children else ""
        for piece in string.children:
            if piece.type == "string_content":
                content = lower.text(piece)
                content = content if "r" in prefix else unescaped(content.replace("\\\n", ""), "'\"")
                pieces.append(lower.string(content.replace("{{", "{").replace("}}", "}") if "f" in prefix else content))
            elif piece.type == "interpolation":
                value, is_plain = lower.field(piece, "expression"), len(parts(piece)) == 1
                pieces.append(value if is_plain else nodes.Opaque((value,)))
    if len(pieces) == 1 and type(pieces[0]) is Const:
        return pieces[0]
    return nodes.Template(tuple(pieces)) if pieces else text("")


def _attribute(lower: Lowering, syntax: Syntax) -> Node:
    name = syntax.child_by_field_name("attribute")
    return nodes.Member(lower.field(syntax, "object"), text(lower.text(name) if name else ""), lower.at(syntax))


def _subscript(lower: Lowering, syntax: Syntax) -> Node:
    holder, keys, at = lower.field(syntax, "value"), syntax.children_by_field_name("subscript"), lower.at(syntax)
    if len(keys) != 1:
        return nodes.Member(holder, nodes.ListOf(lower.all(keys)), at, is_item=True)
    if keys[0].type != "slice":
        return nodes.Member(holder, lower(keys[0]), at, is_item=True)
    bounds: list[Node] = [_NONE]
    for child in keys[0].children:
        if child.type == ":":
            bounds.append(_NONE)
        else:
            bounds[-1] = lower(child)
    return builtin("slice", at, holder, *bounds)


def _call(lower: Lowering, syntax: Syntax) -> Node:
    given = syntax.child_by_field_name("arguments")
    arguments, keywords = [], []
    for argument in [given] if given and given.type == "generator_expression" else parts(given):
        if argument.type == "keyword_argument":
            keywords.append((lower.text(argument.children[0]), lower.field(argument, "value")))
        elif argument.type == "dictionary_splat":
            keywords.append(("", lower(first(argument))))
        else:
            arguments.append(lower(argument))
    is_driven = lower.place(syntax, "function").text.endswith(("asyncio.run", ".run_until_complete"))
    if is_driven and arguments and type(arguments[0]) is nodes.Call:
        arguments[0] = arguments[0]._replace(form="awaited")
    return nodes.Call(lower.field(syntax, "function"), tuple(arguments), lower.at(syntax), tuple(keywords))


def _dictionary(lower: Lowering, syntax: Syntax) -> Node:
    entries = [
        (lower.field(entry, "key"), lower.field(entry, "value"))
        if entry.type == "pair"
        else (None, lower(first(entry)))
        for entry in parts(syntax)
    ]
    return nodes.RecordOf("table", tuple(entries), lower.at(syntax))


def _comprehension(lower: Lowering, syntax: Syntax) -> Node:
    made, at, [body, *clauses] = lower.temporary(syntax), lower.at(syntax), parts(syntax)
    is_table = body.type == "pair"
    step: Node = (
        Assign(nodes.Member(made, lower.field(body, "key"), at, True), lower.field(body, "value"))
        if is_table
        else method(made, "append", at, lower(body))
    )
    for clause in reversed(clauses):
        if clause.type == "if_clause":
            step = nodes.If(lower(first(clause)), step, NOTHING, (lower.at(clause), lower.at(body), at))
        else:
            target = _target(lower, clause.child_by_field_name("left"))
            step = nodes.For(target, lower.field(clause, "right"), step, (lower.at(clause), lower.at(body)), "block")
    empty = nodes.RecordOf("table", (), at) if is_table else nodes.ListOf(())
    return Block((Assign(made, empty, "block"), step, made), has_scope=True)


def _comparison(lower: Lowering, syntax: Syntax) -> Node:
    operands, at = lower.all(parts(syntax)), lower.at(syntax)
    operator = " ".join(child.type for child in syntax.children if not child.is_named)
    if len(operands) != 2:
        return nodes.Opaque(operands)
    if operator == "not in":
        return nodes.Not(nodes.Binary("in", operands[0], operands[1], at))
    return nodes.Binary({"is": "===", "is not": "!=="}.get(operator, operator), operands[0], operands[1], at)


def _operator(lower: Lowering, syntax: Syntax) -> str:
    operator = syntax.child_by_field_name("operator")
    return operator.type if operator else ""


def _boolean(lower: Lowering, syntax: Syntax) -> Node:
    places = lower.place(syntax, "left"), lower.place(syntax, "right")
    return nodes.Logic(
        "and" if _operator(lower, syntax) == "and" else "or",
        lower.field(syntax, "left"),
        lower.field(syntax, "right"),
        places,
    )


def _unary(lower: Lowering, syntax: Syntax) -> Node:
    operand = lower.field(syntax, "argument")
    if (
        _operator(lower, syntax) == "-"
        and type(operand) is Const
        and type(number := operand.values[0]) is Constant
        and type(number.value) is int
    ):
        return Const((Constant(-number.value),))
    return nodes.Opaque((operand,))


def _conditional(lower: Lowering, syntax: Syntax) -> Node:
    if len(pieces := parts(syntax)) != 3:
        return nodes.Opaque(lower.all(pieces))
    then, test, otherwise = pieces
    return nodes.If(lower(test), lower(then), lower(otherwise), (lower.at(test), lower.at(then), lower.at(otherwise)))


def _target(lower: Lowering, syntax: Syntax | None) -> Node:
    if syntax is not None and syntax.type in (
        "pattern_list",
        "tuple_pattern",
        "list_pattern",
        "tuple",
        "list",
        "expression_list",
    ):
        return nodes.Unpack(tuple(_target(lower, part) for part in parts(syntax)))
    if syntax is not None and syntax.type in ("list_splat_pattern", "list_splat"):
        return nodes.Spread(_target(lower, first(syntax)))
    if syntax is not None and syntax.type in ("as_pattern_target", "parenthesized_expression"):
        return _target(lower, first(syntax)) if parts(syntax) else lower.name(syntax)
    return lower(syntax)


def _assignment(lower: Lowering, syntax: Syntax) -> Node:
    left, right = syntax.child_by_field_name("left"), syntax.child_by_field_name("right")
    if right is None:
        return NOTHING
    target, at = _target(lower, left), lower.at(syntax)
    if type(target) is nodes.Call:  # a slice
        return method(target.arguments[0], "splice", at, UNKNOWN_VALUE, UNKNOWN_VALUE, nodes.Spread(lower(right)))
    if syntax.type == "assignment":
        return Assign(target, lower(right), "function")
    operator = _operator(lower, syntax)
    return Assign(
        target,
        nodes.Binary(operator if operator in ("+=", "|=") else operator[:-1], target, lower(right), at),
        "function",
    )


def _parameter(lower: Lowering, syntax: Syntax, is_named: bool) -> Parameter:
    inner = (first(syntax) or syntax) if syntax.type == "typed_parameter" else syntax
    name = lower.name(inner.child_by_field_name("name") or first(inner) or inner)
    if inner.type in ("list_splat_pattern", "dictionary_splat_pattern"):
        return Parameter("", name, kind="rest" if inner.type[0] == "l" else "keywords")
    return Parameter(name.name, name, kind="named" if is_named else "plain")


def _function(lower: Lowering, syntax: Syntax) -> nodes.Code:
    def inside() -> tuple[tuple[Parameter, ...], tuple[Node, ...]]:
        parameters, is_named = [], False
        for part in parts(syntax.child_by_field_name("parameters")):
            if not part.type.endswith("separator"):
                parameters.append(_parameter(lower, part, is_named))
            is_named = is_named or part.type == "keyword_separator" or lower.text(part).startswith("*")
        body = syntax.child_by_field_name("body")
        statements = (
            (nodes.Return(lower(body), lower.at(syntax)),) if syntax.type == "lambda" else lower.all(parts(body))
        )
        return tuple(parameters), statements

    defaults = [
        (lower.text(part.children[0]), lower.field(part, "value"))
        for part in parts(syntax.child_by_field_name("parameters"))
        if part.type.endswith("default_parameter")
    ]
    is_async = syntax.children[0].type == "async"
    return nodes.Code(
        lower.at(syntax), lower.function(inside), is_async=is_async, starts_late=is_async, defaults=tuple(defaults)
    )


def _class(lower: Lowering, syntax: Syntax) -> Node:
    bases = [part for part in parts(syntax.child_by_field_name("superclasses")) if part.type != "keyword_argument"]
    body = parts(syntax.child_by_field_name("body"))
    declared = [first(one) for one in body if one.type == "expression_statement"]
    fields = [
        lower.text(one.children[0])
        for one in declared
        if one and one.type == "assignment" and one.child_by_field_name("type")
    ]
    plain = [(base.child_by_field_name("value") or base) if base.type == "subscript" else base for base in bases]
    return nodes.ClassOf(lower.all(plain), lower.all(body), lower.place(syntax, "name"), tuple(fields))


def _definition(lower: Lowering, syntax: Syntax) -> Node:
    inner = syntax.child_by_field_name("definition") or syntax
    name = lower.field(inner, "name")
    value = _class(lower, inner) if inner.type == "class_definition" else _function(lower, inner)
    for decorator in reversed([part for part in parts(syntax) if part.type == "decorator"]):
        if lower.text(decorator).endswith(".deleter"):
            return nodes.Opaque((value,))
        if lower.text(decorator).endswith(".setter"):
            return nodes.setter(lower.place(inner, "name").text, value, lower.at(decorator))
        value = builtin("decorate", lower.at(decorator), lower(first(decorator)), value)
    return Assign(name, value, "function")


def _if(lower: Lowering, syntax: Syntax) -> Node:
    node: Node = NOTHING
    place = lower.place(syntax, "condition")
    for clause in reversed([syntax, *syntax.children_by_field_name("alternative")]):
        if clause.type == "else_clause":
            node = lower.field(clause, "body")
        else:
            places = lower.place(clause, "condition"), lower.place(clause, "consequence"), place
            node = nodes.If(lower.field(clause, "condition"), lower.field(clause, "consequence"), node, places)
        place = lower.at(clause)
    return node


def _otherwise(lower: Lowering, syntax: Syntax) -> Node | None:
    clause = syntax.child_by_field_name("alternative")
    return lower.field(clause, "body") if clause else None


def _for(lower: Lowering, syntax: Syntax) -> Node:
    target, places = (
        _target(lower, syntax.child_by_field_name("left")),
        (lower.place(syntax, "right"), lower.place(syntax, "body")),
    )
    return nodes.For(
        target, lower.field(syntax, "right"), lower.field(syntax, "body"), places, "function", _otherwise(lower, syntax)
    )


def _while(lower: Lowering, syntax: Syntax) -> Node:
    places = lower.place(syntax, "condition"), lower.place(syntax, "body")
    loop = nodes.While(lower.field(syntax, "condition"), lower.field(syntax, "body"), None, places)
    otherwise = _otherwise(lower, syntax)
    return Block((loop, nodes.If(UNKNOWN_VALUE, otherwise, NOTHING, (*places, places[0])))) if otherwise else loop


def _try(lower: Lowering, syntax: Syntax) -> Node:
    handlers, others, goes_on = [], {}, False
    for clause in parts(syntax)[1:]:
        block = parts(clause)[-1] if parts(clause) else clause
        if not clause.type.startswith("except"):
            others[clause.type] = lower(block)
            continue
        colon = next((child for child in clause.children if child.type == ":"), block)
        head = lower.at(clause)._replace(end=colon.start_byte)
        named = re.search(r"\bas\s+(\w+)", head.text)
        handlers.append(
            nodes.Handler(nodes.Name(named[1], head) if named else None, lower(block), (head, lower.at(block)))
        )
        goes_on = goes_on or (bool(re.search(_ANY_ERROR, head.text)) and not gives_up(handlers[-1].body))
    return nodes.Try(
        lower.field(syntax, "body"), tuple(handlers), goes_on, others.get("else_clause"), others.get("finally_clause")
    )


def _with(lower: Lowering, syntax: Syntax) -> Node:
    body, at = lower.field(syntax, "body"), lower.at(syntax)
    items = [item for clause in parts(syntax) if clause.type == "with_clause" for item in parts(clause)]
    for item in reversed(items):
        value = first(item) or item
        if re.match(r"(?:contextlib\.)?suppress\(", lower.text(value)):
            body = nodes.Try(body, (nodes.Handler(None, NOTHING, (lower.at(item), at)),), goes_on=True)
        if value.type == "as_pattern":
            body = nodes.With(lower(first(value)), _target(lower, parts(value)[-1]), body, lower.at(item))
        else:
            body = nodes.With(lower(value), None, body, lower.at(item))
    return body


def _import(lower: Lowering, syntax: Syntax) -> Node:
    steps: list[Node] = []
    at, module = lower.at(syntax), syntax.child_by_field_name("module_name")
    if module and any(part.type == "wildcard_import" for part in parts(syntax)):
        return builtin("import_all", at, text(lower.text(module)))
    for item in syntax.children_by_field_name("name"):
        alias = item.child_by_field_name("alias")
        name = lower.text(item.child_by_field_name("name") or item)
        if module:
            value = builtin("import_from", at, text(lower.text(module)), text(name))
        else:
            value = builtin("import" if alias else "import top", at, text(name))
        steps.append(Assign(nodes.Name(lower.text(alias) if alias else name.partition(".")[0], at), value, "function"))
    return Block(tuple(steps))


def _match(lower: Lowering, syntax: Syntax) -> Node:
    given = lower.field(syntax, "subject")
    subject = given if type(given) is nodes.Name else lower.temporary(syntax)
    node: Node = NOTHING
    for case in reversed(parts(syntax.child_by_field_name("body"))):
        patterns, at = [part for part in parts(case) if part.type == "case_pattern"], lower.at(case)
        inner = first(patterns[0]) if len(patterns) == 1 else None
        choices = [] if inner is None else parts(inner) if inner.type == "union_pattern" else [inner]
        steps: list[Node] = []
        test: Node = Const((TRUE,)) if patterns and lower.text(patterns[0]) == "_" else UNKNOWN_VALUE
        if choices and all(choice.type in ("string", "integer", "true", "false", "none") for choice in choices):
            test = nodes.Binary("in", subject, nodes.ListOf(lower.all(choices)), at)
        else:
            names = {
                name
                for pattern in patterns
                for name in re.findall(r"""(?<![\w."'])[a-z]\w*(?![\w(."'=])""", lower.text(pattern))
            }
            steps = [Assign(nodes.Name(name, at), builtin("let_go", at, subject), "function") for name in sorted(names)]
        if guard := case.child_by_field_name("guard"):
            test = nodes.Logic("and", test, lower(first(guard)), (at, at))
        node = Block(
            (
                *steps,
                nodes.If(
                    test, lower.field(case, "consequence"), node, (lower.place(syntax, "subject"), at, lower.at(syntax))
                ),
            )
        )
    return Block((Assign(subject, given, "function"), node))


def _yield(lower: Lowering, syntax: Syntax) -> Node:
    lower.yields = True
    value = lower(first(syntax)) if parts(syntax) else _NONE
    return nodes.Yield(nodes.Spread(value) if any(child.type == "from" for child in syntax.children) else value)


def _statement(lower: Lowering, syntax: Syntax) -> Node:
    inner = parts(syntax)
    if len(inner) == 1:
        return (
            NOTHING
            if inner[0].type == "string" and not lower.text(inner[0]).startswith("f")
            else lower.statement(syntax, lower(inner[0]))
        )
    return Block(lower.all(inner))


def _delete(lower: Lowering, syntax: Syntax) -> Node:
    targets = lower.all(
        [one for part in parts(syntax) for one in (parts(part) if part.type == "expression_list" else [part])]
    )
    steps = [builtin("delete", one.at, one.holder, one.key) for one in targets if type(one) is nodes.Member]
    slices = [one for one in targets if type(one) is nodes.Call and one.arguments]
    steps += [builtin("delete", one.at, one.arguments[0], UNKNOWN_VALUE) for one in slices]
    return Block(tuple(steps))


def _list(lower: Lowering, syntax: Syntax) -> Node:
    return nodes.ListOf(lower.all(parts(syntax)), is_tuple=syntax.type in ("tuple", "expression_list"))


def _each(names: str, form: Callable[[Lowering, Syntax], Node]) -> dict[str, Callable[[Lowering, Syntax], Node]]:
    return dict.fromkeys(names.split(), form)


FORMS: dict[str, Callable[[Lowering, Syntax], Node]] = {
    "identifier": Lowering.name,
    "integer": _number,
    "true": lambda *_: Const((TRUE,)),
    "false": lambda *_: Const((FALSE,)),
    "none": lambda *_: _NONE,
    **_each("string concatenated_string", _string),
    **_each("list tuple set expression_list pattern_list", _list),
    **_each("list_comprehension set_comprehension dictionary_comprehension generator_expression", _comprehension),
    **_each("assignment augmented_assignment", _assignment),
    **_each("function_definition class_definition decorated_definition", _definition),
    **_each("import_statement import_from_statement", _import),
    **_each("pass_statement future_import_statement type_alias_statement", lambda *_: NOTHING),
    **_each("module block", lambda lower, syntax: Block(lower.all(parts(syntax)))),
    **_each("list_splat parenthesized_list_splat", lambda lower, syntax: nodes.Spread(lower(first(syntax)))),
    **_each("global_statement nonlocal_statement", lambda lower, s: nodes.Outer(tuple(map(lower.text, parts(s))))),
    "parenthesized_expression": lambda lower, syntax: lower(first(syntax)),
    "attribute": _attribute,
    "subscript": _subscript,
    "call": _call,
    "dictionary": _dictionary,
    "lambda": _function,
    "comparison_operator": _comparison,
    "boolean_operator": _boolean,
    "unary_operator": _unary,
    "conditional_expression": _conditional,
    "not_operator": lambda lower, syntax: nodes.Not(lower.field(syntax, "argument")),
    "binary_operator": lambda lower, s: nodes.Binary(
        _operator(lower, s), lower.field(s, "left"), lower.field(s, "right"), lower.at(s)
    ),
    "named_expression": lambda lower, syntax: Assign(
        lower.field(syntax, "name"), lower.field(syntax, "value"), "function"
    ),
    "await": awaited,
    "yield": _yield,
    "expression_statement": _statement,
    "if_statement": _if,
    "for_statement": _for,
    "while_statement": _while,
    "try_statement": _try,
    "with_statement": _with,
    "match_statement": _match,
    "delete_statement": _delete,
    "break_statement": lambda *_: nodes.Jump("break"),
    "continue_statement": lambda *_: nodes.Jump("continue"),
    "return_statement": lambda lower, s: nodes.Return(lower(first(s)) if parts(s) else _NONE, lower.at(s)),
    "raise_statement": lambda lower, s: nodes.Throw(lower(first(s)) if parts(s) else UNKNOWN_VALUE, lower.at(s)),
}
