"""Python's syntax, for the interpreter."""

from __future__ import annotations

import builtins
import re
import sys
from typing import TYPE_CHECKING

from plugproof.analysis.code import harmless, tables
from plugproof.analysis.code.machine import Call, number, parts, unescaped
from plugproof.analysis.code.members import Interpreter
from plugproof.analysis.code.values import (
    MISSING,
    Function,
    Lib,
    Module,
    Obj,
    Option,
    Seq,
    Value,
    concatenated,
    element,
    joined_path,
    parent_path,
    text,
    truth,
)
from plugproof.analysis.syntax import STDIN, UNKNOWN, At, Source, is_known, parser

if TYPE_CHECKING:
    from tree_sitter import Node

_PLAIN_DECORATORS = tables.words("staticmethod classmethod property cached_property cache lru_cache wraps dataclass")


class Python(Interpreter):
    actions = tables.PYTHON
    aliases = tables.PYTHON_VALUES
    libraries = sys.stdlib_module_names | tables.PYTHON_PACKAGES | {"loop", "document"}
    harmless = harmless.PYTHON
    starred = ""  # the last library of which all names were imported
    constructor = "__init__"
    skipped = tables.words("comment type future_import_statement float type_alias_statement")

    def parse(self, source: Source, path: str) -> Node:
        return parser("python").parse(source.data).root_node

    def prepare(self, module: Module) -> None:
        module.scope.parents = (Obj("parameters"),)
        module.scope.parents[0].put("__name__", "__main__" if module.is_main else "module")
        module.scope.put("__file__", module.path or UNKNOWN)
        if module.is_main and module.path:
            self.search_path.append(text(parent_path(module.path)))

    def imported(self, name: str, at: At, is_optional: bool = False) -> Value:
        bare = name.lstrip(".")
        dots, top = len(name) - len(bare), bare.partition(".")[0]
        if not is_known(name):
            self.gap("the name of this module is known only in a run", at)
            return UNKNOWN
        folders = [text(parent_path(self.module.path, dots))] if dots else self.search_path
        stems = [text(joined_path([folder, bare.replace(".", "/")])) for folder in dict.fromkeys(folders)]
        if found := self.own([stem + end for stem in stems for end in ("/__init__.py", ".py")]):
            if "." in bare and not is_optional:
                self.imported(name.rpartition(".")[0], at, is_optional=True)
            return self.load(found[0], at)
        if not dots and (top in sys.stdlib_module_names or top in tables.PYTHON_PACKAGES):
            return Lib(name)
        if is_optional:
            return MISSING
        if dots:
            return self.load(stems[0] + ".py", at)
        self.gap(f"the package `{top}` is not part of the plugin", at)
        return UNKNOWN

    def _names(self, node: Node) -> list[tuple[str, str]]:
        return [
            (
                self.spelling(child.child_by_field_name("name") or child),
                self.spelling(child.child_by_field_name("alias")),
            )
            for child in node.children_by_field_name("name")
        ]

    def on_import_statement(self, node: Node) -> Value:
        for name, alias in self._names(node):
            value = self.imported(name, self.at(node))
            top, *inner = name.split(".")
            for key in () if alias else reversed(inner):
                value = Lib(top) if type(value) is Lib else Obj("module", slots={key: [Option(value)]})
            self.scope.put(alias or top, value, self.branches)

    def on_import_from_statement(self, node: Node) -> Value:
        origin, at = self.spelling(node.child_by_field_name("module_name")), self.at(node)
        module = self.imported(origin, at, is_optional=True)
        for name, alias in self._names(node):
            value = MISSING
            if type(module) is not Lib and not (type(module) is Obj and module.owner(name)):
                value = self.imported(origin + "." * (not origin.endswith(".")) + name, at, is_optional=True)
            if value is MISSING:
                value = self.member(self.imported(origin, at) if module is MISSING else module, name, at)
            self.scope.put(alias or name, value, self.branches)
        if node.named_children[-1].type == "wildcard_import":
            self._import_all(self.imported(origin, at), at)

    def _import_all(self, module: Value, at: At) -> None:
        names = list(module.slots) if type(module) is Obj else []
        if type(module) is Lib:
            self.starred = module.name if self.is_unlisted(module.name + ".x") else self.starred
            known = [name for name in (*self.actions, *self.aliases) if name.startswith(module.name + ".")]
            names = [name[len(module.name) + 1 :].partition(".")[0] for name in known]
        for name in names:
            if not name.startswith("_"):
                self.scope.put(name, self.member(module, name, at), self.branches)

    def lookup(self, name: str) -> Value:
        is_starred = self.starred and self.scope.owner(name) is None and not hasattr(builtins, name)
        return Lib(f"{self.starred}.{name}") if is_starred else super().lookup(name)

    def on_none(self, node: Node) -> Value:
        return None

    def on_integer(self, node: Node) -> Value:
        return number(self.spelling(node))

    def on_string(self, node: Node) -> Value:
        prefix, pieces = self.spelling(node.child(0)).lower(), []
        for child in node.named_children[1:-1]:
            if child.type == "interpolation":
                pieces.append(self.part(child, "expression"))
                continue
            piece = self.spelling(child) if "r" in prefix else unescaped(self.spelling(child))
            pieces.append(piece.replace("{{", "{").replace("}}", "}") if "f" in prefix else piece)
        return pieces[0] if len(pieces) == 1 and type(pieces[0]) is str else concatenated(pieces)

    def on_concatenated_string(self, node: Node) -> Value:
        return concatenated([self.evaluate(child) for child in parts(node)])

    def on_list(self, node: Node) -> Value:
        return self.sequence(parts(node), "list_splat")

    on_tuple = on_set = on_expression_list = on_list

    def on_await(self, node: Node) -> Value:
        return self.first(node)

    def on_yield(self, node: Node) -> Value:
        self.returns.append(Option(Seq([self.first(node)], open=True)))
        return UNKNOWN

    def on_dictionary(self, node: Node) -> Value:
        result = Obj()
        for child in parts(node):
            if child.type == "pair":
                self.store(result, self.part(child, "key"), self.part(child, "value"), self.at(child))
            else:
                self.spread(result, self.first(child))
        return result

    def on_list_comprehension(self, node: Node) -> Value:
        outer, self.scope = self.scope, Obj("scope", (self.scope,))
        for clause in parts(node)[1:]:
            if clause.type == "for_in_clause":
                self.bind(clause.child_by_field_name("left"), element(self.part(clause, "right")))
            else:
                self.first(clause)
        item, self.scope = self.part(node, "body"), outer
        return UNKNOWN if node.type == "dictionary_comprehension" else Seq([item], open=True)

    on_set_comprehension = on_generator_expression = on_dictionary_comprehension = on_list_comprehension

    def on_attribute(self, node: Node) -> Value:
        return self.member(
            self.part(node, "object"), self.spelling(node.child_by_field_name("attribute")), self.at(node)
        )

    def on_subscript(self, node: Node) -> Value:
        target, index = self.part(node, "value"), node.child_by_field_name("subscript")
        key = self.evaluate(index)
        if index is None or index.type != "slice":
            return self.member(target, key, self.at(node))
        start = number(self.spelling(index).removesuffix(":"))
        if type(target) is Seq:
            return Seq(target.items[start:], target.open) if type(start) is int else Seq(list(target.items), open=True)
        return STDIN if target == STDIN else UNKNOWN

    def on_call(self, node: Node) -> Value:
        function, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if function is None or listed is None:
            return UNKNOWN
        method = function.child_by_field_name("attribute")
        target = self.part(function, "object") if method else self.evaluate(function)
        given = parts(listed) if listed.type == "argument_list" else [listed]
        named = [child for child in given if child.type in ("keyword_argument", "dictionary_splat")]
        arguments, keywords = self.sequence([c for c in given if c not in named], "list_splat").items, {}
        for child in named:
            if child.type == "keyword_argument":
                keywords[self.spelling(child.child_by_field_name("name"))] = self.part(child, "value")
            elif type(extra := self.first(child)) is Obj:
                keywords.update({name: extra.get(name) for name in extra.slots})
            else:
                keywords[UNKNOWN] = UNKNOWN
        call = Call(arguments, keywords, self.at(node), self.at(method or function))
        return self.call_method(target, self.spelling(method), call) if method else self.apply(target, call)

    def on_binary_operator(self, node: Node) -> Value:
        operator = self.spelling(node.child_by_field_name("operator"))[:1]
        one, other = self.part(node, "left"), self.part(node, "right")
        if operator == "+":
            return self.added(one, other)
        if operator == "/" and type(other) is not int:
            return joined_path([one, other])
        if operator == "|" and type(one) is Obj:
            return self.do_dict(Lib("dict"), Call([one, other], {}, self.at(node), self.at(node)))
        return re.sub(r"%(\(\w+\))?[\d.]*[sdrf]", UNKNOWN, one) if operator == "%" and type(one) is str else UNKNOWN

    def on_boolean_operator(self, node: Node) -> Value:
        return self.logical(node, self.spelling(node.child_by_field_name("operator")))

    def on_not_operator(self, node: Node) -> Value:
        value, steady = self.settled(node.child_by_field_name("argument"))
        return not value if steady and truth(value) is not None else UNKNOWN

    def on_comparison_operator(self, node: Node) -> Value:
        found = [self.settled(child) for child in parts(node)]
        if len(found) != 2:
            return UNKNOWN
        (one, steady), (other, also_steady) = found
        operator = node.children_by_field_name("operators")[0].type
        if operator in ("in", "not in"):
            return self.contains(other, one, self.at(node))
        if operator not in ("==", "!=", "is", "is not"):
            return UNKNOWN
        result = self.equal(one, other, self.at(node), operator in ("!=", "is not"))
        return result if steady and also_steady else UNKNOWN

    def on_conditional_expression(self, node: Node) -> Value:
        if len(found := parts(node)) != 3:
            return self.children(node)
        return self.choose(found[1], found[0], lambda: self.evaluate(found[2]), self.at(found[2]))

    def on_assignment(self, node: Node) -> Value:
        right = node.child_by_field_name("right")
        value = self.evaluate(right) if right else UNKNOWN
        self.bind(node.child_by_field_name("left"), value)
        return value

    def on_augmented_assignment(self, node: Node) -> Value:
        self.bind(node.child_by_field_name("left"), self.on_binary_operator(node))

    def on_named_expression(self, node: Node) -> Value:
        self.bind(node.child_by_field_name("name"), value := self.part(node, "value"))
        return value

    def on_global_statement(self, node: Node) -> Value:
        for child in parts(node):
            self.scope.put("global " + self.spelling(child), node.type == "global_statement")

    on_nonlocal_statement = on_global_statement

    def bind(self, target: Node | None, value: Value) -> None:
        if target is None:
            return
        if target.type == "identifier":
            name, scope = self.spelling(target), self.scope
            if "global " + name in scope.slots:
                scope = scope.owner(name) or self.module.scope
            elif scope.parents and scope.parents[0].kind == "parameters" and name in scope.parents[0].slots:
                scope.slots.setdefault(name, list(scope.parents[0].slots[name]))
                self.module.reassigned |= {name}
            scope.put(name, value, self.branches)
        elif target.type == "attribute":
            key = self.spelling(target.child_by_field_name("attribute"))
            self.store(self.part(target, "object"), key, value, self.at(target))
        elif target.type == "subscript":
            self.store(self.part(target, "value"), self.part(target, "subscript"), value, self.at(target))
        elif target.type == "as_pattern_target":
            self.bind(target.named_child(0), value)
        else:
            for index, child in enumerate(parts(target)):
                self.bind(child, self.member(value, index, self.at(child)) if "splat" not in child.type else UNKNOWN)

    def on_as_pattern(self, node: Node) -> Value:
        self.bind(node.child_by_field_name("alias"), self.first(node))

    def on_if_statement(self, node: Node) -> Value:
        self._arms([node, *node.children_by_field_name("alternative")])

    def _arms(self, arms: list[Node]) -> None:
        if arms and arms[0].type == "else_clause":
            self.part(arms[0], "body")
        elif arms:
            condition, then = arms[0].child_by_field_name("condition"), arms[0].child_by_field_name("consequence")
            self.choose(condition, then, lambda: self._arms(arms[1:]), self.between(arms[len(arms) > 1], arms[-1]))

    def on_for_statement(self, node: Node) -> Value:
        self.bind(node.child_by_field_name("left"), element(self.part(node, "right")))
        self.loop(node)

    def on_match_statement(self, node: Node) -> Value:
        subject, literals = node.child_by_field_name("subject"), []
        value = self.evaluate(subject)
        for case in parts(node.child_by_field_name("body")):
            pending = [child for child in parts(case) if child.type == "case_pattern"]
            while pending:
                pattern = pending.pop(0)
                literals += [self.evaluate(pattern)] if pattern.type == "string" else []
                pending += parts(pattern) if pattern.type in ("case_pattern", "union_pattern") else []
            self.part(case, "guard")
            self.maybe(self.at(subject or node), self.at(case), self.part, case, "consequence")
        self.compare(value, literals, self.at(subject or node))

    def on_try_statement(self, node: Node) -> Value:
        clauses, handlers = parts(node), []
        for clause in clauses:
            if clause.type.startswith("except") and (inside := parts(clause)):
                heading = inside[-2] if len(inside) > 1 else clause.children[0]
                handlers.append((self.between(clause, heading), clause))
        body = [clause for clause in clauses if clause.type in ("block", "else_clause")]
        self.attempt(body, handlers, next((clause for clause in clauses if clause.type == "finally_clause"), None))

    def on_raise_statement(self, node: Node) -> Value:
        raised = self.first(node)
        is_exit = type(raised) is Lib and raised.name == "SystemExit"
        if is_exit:
            self.exit(raised.held if "(" in self.spelling(node) else None, self.at(node), prints_text=True)
        self.left = "exit" if is_exit else "return"

    def on_lambda(self, node: Node) -> Value:
        scope = self.scope.parents[0].get("scope()") if self.scope.kind == "body" else self.scope
        return Function(node, scope, self.module)

    def on_function_definition(self, node: Node, decorator: str = "") -> Value:
        name, function = self.spelling(node.child_by_field_name("name")), self.on_lambda(node)
        function = function._replace(decorator=decorator)
        self.scope.put(name, function, self.branches)
        if self.scope.kind == "body":
            self.methods.setdefault(name, []).append(function._replace(receiver=UNKNOWN))
            if name.startswith("__") and name != "__init__":
                self.escaped.append(function)
        return function

    def on_decorated_definition(self, node: Node) -> Value:
        *decorators, definition = parts(node) or [node]
        names = [self.spelling(decorator).partition("(")[0].rpartition(".")[2].strip("@ ") for decorator in decorators]
        if definition.type != "function_definition":
            return self.children(node)
        function = self.on_function_definition(definition, names[0].removeprefix("cached_") if names else "")
        for name, decorator in zip(names, decorators, strict=True):
            if name not in _PLAIN_DECORATORS:
                self.escaped.append(function)
                self.escape(self.apply(self.first(decorator), Call([UNKNOWN], {}, at := self.at(decorator), at)), at)
        return function

    def on_class_definition(self, node: Node) -> Value:
        bases = [self.evaluate(base) for base in parts(node.child_by_field_name("superclasses"))]
        self.escape(Seq([base for base in bases if type(base) is Lib]), self.at(node))
        cls = Obj("class", tuple(base for base in bases if type(base) is Obj))
        outer, around = self.scope, Obj("scope", (self.scope,))
        around.put("scope()", around)
        around.put("bases()", Seq(list(cls.parents)))
        self.scope = Obj("body", (around,), slots=cls.slots)
        self.part(node, "body")
        self.scope = outer
        outer.put(self.spelling(node.child_by_field_name("name")), cls, self.branches)
        if any(type(base) is Lib and base.name.endswith(("Handler", "Thread", "Parser", "Visitor")) for base in bases):
            self.escape(cls, self.at(node))

    def enter(self, function: Function, call: Call) -> None:
        is_bound = function.receiver is not MISSING and function.decorator != "staticmethod"
        arguments, keywords = [function.receiver] * is_bound + list(call.arguments), dict(call.keywords)
        for node in parts(function.node.child_by_field_name("parameters")):
            label = node.child_by_field_name("name") or (
                node.named_child(0) if node.type == "typed_parameter" else node
            )
            name = self.spelling(label)
            if name.startswith("**"):
                value: Value = Obj(open=UNKNOWN in keywords, slots={k: [Option(v)] for k, v in keywords.items()})
            elif name.startswith("*"):
                value, arguments = Seq(arguments), []
            elif name == "/":
                continue
            elif arguments or name in keywords:
                value = keywords.pop(name) if name in keywords else arguments.pop(0)
            else:
                default = node.child_by_field_name("value")
                is_unsure = default is None or UNKNOWN in keywords or call.arguments[-1:] == (UNKNOWN,)
                value = UNKNOWN if is_unsure else self.evaluate(default)
            self.scope.put(name.lstrip("*"), value)
        if is_bound and type(bases := function.scope.get("bases()")) is Seq:
            self.scope.put("super()", Obj("super", tuple(bases.items), slots={"super()": [Option(function.receiver)]}))
        self.scope = Obj("scope", (self.scope,))
        result = self.part(function.node, "body")
        if function.node.type == "lambda":
            self.returns.append(Option(result))
            self.left = "return"
