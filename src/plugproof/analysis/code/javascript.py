"""The syntax of JavaScript and TypeScript, for the interpreter."""

from __future__ import annotations

import re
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
    choices,
    concatenated,
    either,
    element,
    joined_path,
    normal_path,
    parent_path,
    text,
    truth,
)
from plugproof.analysis.syntax import UNKNOWN, At, Source, is_known, parser

if TYPE_CHECKING:
    from tree_sitter import Node

_ENDINGS = ("", ".js", ".cjs", ".mjs", ".ts", ".tsx", ".jsx", ".json", "/index.js", "/index.ts")
_HOISTED = ("function_declaration", "generator_function_declaration")
_IS_MAIN = re.compile(r"\(\s*(require\.main\s*([!=])==?\s*module|import\.meta\.main)\s*\)")
_LOGICAL = {"&&": "and", "||": "or", "??": "??"}


class JavaScript(Interpreter):
    actions = tables.JAVASCRIPT
    aliases = tables.JAVASCRIPT_VALUES
    libraries = tables.JAVASCRIPT_PACKAGES | {"Bun"}
    harmless = harmless.JAVASCRIPT
    constructor = "constructor"
    skipped = tables.words(
        "comment regex type_annotation interface_declaration type_alias_declaration ambient_declaration "
        "function_signature enum_declaration type_arguments " + " ".join(_HOISTED)
    )

    def parse(self, source: Source, path: str) -> Node:
        is_typed = path.endswith((".ts", ".mts", ".cts"))
        grammar = parser("tsx" if path.endswith(".tsx") else "typescript" if is_typed else "javascript")
        return grammar.parse(source.data).root_node

    def prepare(self, module: Module) -> None:
        path, exports, meta = module.path or UNKNOWN, Obj(), Obj()
        for name, value in {
            "url": path,
            "filename": path,
            "dirname": parent_path(path),
            "dir": parent_path(path),
        }.items():
            meta.put(name, value)
        own = Obj(slots={"exports": [Option(exports)]})
        given = {"__filename": path, "__dirname": parent_path(path), "module": own, "exports": exports}
        for name, value in (given | {"module()": own, "import.meta": meta}).items():
            module.scope.put(name, value)

    def imported(self, name: str, at: At) -> Value:
        name = name.removeprefix("node:").removeprefix("file://")
        if name.startswith((".", "/", "${")):
            folder = parent_path(self.module.path) if self.module.path and name[0] == "." else ""
            path = normal_path(text(joined_path([folder, name])))
            found = self.own([path + end for end in _ENDINGS] + [re.sub(r"js(x?)$", r"ts\1", path)])
            if (found or [path])[0].endswith(".json"):
                self.touch("read", (found or [path])[0], at)
                return UNKNOWN
            scope = self.load((found or [path])[0], at)
            return self.member(scope.get("module()"), "exports", at) if type(scope) is Obj else UNKNOWN
        if name.partition("/")[0] in tables.JAVASCRIPT_PACKAGES:
            return Lib(self.aliases.get(name, name))
        unknown = "the name of this module is known only in a run"
        self.gap(f"the package `{name}` is not part of the plugin" if is_known(name) else unknown, at)
        return UNKNOWN

    def on_import_statement(self, node: Node) -> Value:
        if any(child.type == "type" for child in node.children):
            return
        at, clause = self.at(node), node.named_children[0] if node.named_children else node
        module = self.imported(text(self.part(node, "source") or self.part(clause, "source")), at)
        for child in parts(clause) if clause.type.endswith("clause") else ():
            if child.type == "identifier":
                has_default = type(module) is Obj and "default" in module.slots
                self.scope.put(self.spelling(child), module.get("default") if has_default else module)
            elif child.type == "namespace_import":
                self.scope.put(self.spelling(child.named_child(0)), module)
            elif child.type == "named_imports":
                for name, alias in self._specifiers(child):
                    self.scope.put(alias, self.member(module, name, at))

    def _specifiers(self, node: Node) -> list[tuple[str, str]]:
        named = [parts(specifier) or [specifier] for specifier in parts(node)]
        return [(self.spelling(names[0]), self.spelling(names[-1])) for names in named]

    def on_export_statement(self, node: Node) -> Value:
        at, kinds = self.at(node), {child.type: child for child in node.children}
        exports = self.member(self.module.scope.get("module()"), "exports", at)
        source, declaration = node.child_by_field_name("source"), node.child_by_field_name("declaration")
        if "type" in kinds or type(exports) is not Obj:
            return
        origin = self.imported(text(self.evaluate(source)), at) if source else self.scope
        if declaration:
            self.evaluate(declaration)
            for declared in (declaration, *parts(declaration)):
                if name := self.spelling(declared.child_by_field_name("name")):
                    exports.put("default" if "default" in kinds else name, self.lookup(name))
        elif "export_clause" in kinds:
            for name, alias in self._specifiers(kinds["export_clause"]):
                exports.put(alias, self.member(origin, name, at))
        elif "namespace_export" in kinds:
            exports.put(self.spelling(kinds["namespace_export"].named_child(0)), origin)
        elif source:
            self.spread(exports, origin)
        else:
            exports.put("default", self.first(node))

    def on_program(self, node: Node) -> Value:
        children = node.named_children
        for child in children:
            declared = child.child_by_field_name("declaration") or child
            if declared.type in _HOISTED:
                self.scope.put(self.spelling(declared.child_by_field_name("name")), self.on_arrow_function(declared))
        self.statements(sorted(children, key=lambda child: child.type != "import_statement"))

    def on_statement_block(self, node: Node) -> Value:
        outer, self.scope = self.scope, Obj("block", (self.scope,))
        self.on_program(node)
        self.scope = outer

    def on_null(self, node: Node) -> Value:
        return None

    on_undefined = on_null

    def on_number(self, node: Node) -> Value:
        return number(self.spelling(node))

    def on_string(self, node: Node) -> Value:
        return unescaped(self.spelling(node)[1:-1])

    def on_template_string(self, node: Node) -> Value:
        return concatenated(
            [self.first(c) if c.type == "template_substitution" else unescaped(self.spelling(c)) for c in parts(node)]
        )

    def on_this(self, node: Node) -> Value:
        return self.lookup(self.spelling(node))

    on_super = on_import = on_meta_property = on_shorthand_property_identifier = on_this

    def on_await_expression(self, node: Node) -> Value:
        return self.first(node)

    on_as_expression = on_non_null_expression = on_satisfies_expression = on_else_clause = on_await_expression
    on_computed_property_name = on_await_expression

    def on_sequence_expression(self, node: Node) -> Value:
        return [UNKNOWN, *(self.evaluate(child) for child in parts(node))][-1]

    def on_array(self, node: Node) -> Value:
        return self.sequence(parts(node), "spread_element")

    def _key(self, node: Node | None) -> Value:
        return self.spelling(node) if node and node.type.endswith(("identifier", "pattern")) else self.evaluate(node)

    def on_object(self, node: Node) -> Value:
        result = Obj()
        for child in parts(node):
            if child.type == "spread_element":
                self.spread(result, self.first(child))
            elif child.type == "pair":
                if (value := child.child_by_field_name("value")) and value.type != "undefined":
                    self.store(
                        result, self._key(child.child_by_field_name("key")), self.evaluate(value), self.at(child)
                    )
            else:
                key = self._key(child.child_by_field_name("name") or child)
                self.store(result, key, self.evaluate(child), self.at(child))
        return result

    def _place(self, node: Node) -> tuple[Value, Value]:
        target = self.part(node, "object")
        return target, self.spelling(node.child_by_field_name("property")) or self.part(node, "index")

    def on_member_expression(self, node: Node) -> Value:
        return self.member(*self._place(node), self.at(node))

    on_subscript_expression = on_member_expression

    def on_call_expression(self, node: Node) -> Value:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor") or node.children[0]
        method = function.child_by_field_name("property") if function.type == "member_expression" else None
        target = self.part(function, "object") if method else self.evaluate(function)
        listed = node.child_by_field_name("arguments")
        given = [listed] if listed and listed.type == "template_string" else parts(listed)
        call = Call(self.sequence(given, "spread_element").items, {}, self.at(node), self.at(method or function))
        if function.type == "super":
            return self.call_method(target, self.constructor, call)
        return self.call_method(target, self.spelling(method), call) if method else self.apply(target, call)

    on_new_expression = on_call_expression

    def on_binary_expression(self, node: Node) -> Value:
        operator = self.spelling(node.child_by_field_name("operator"))
        if operator[:2] in _LOGICAL:
            return self.logical(node, _LOGICAL[operator[:2]])
        one, steady = self.settled(node.child_by_field_name("left"))
        other, also_steady = self.settled(node.child_by_field_name("right"))
        if operator in ("==", "===", "!=", "!=="):
            result = self.equal(one, other, self.at(node), operator[0] == "!")
            return result if steady and also_steady else UNKNOWN
        if operator == "in":
            return self.contains(other, one, self.at(node))
        return self.added(one, other) if operator in ("+", "+=") else UNKNOWN

    def on_unary_expression(self, node: Node) -> Value:
        value, steady = self.settled(node.child_by_field_name("argument"))
        return not value if node.children[0].type == "!" and steady and truth(value) is not None else UNKNOWN

    def on_update_expression(self, node: Node) -> Value:
        self.bind(node.child_by_field_name("argument"), UNKNOWN)
        return UNKNOWN

    def decide(self, node: Node) -> bool | None:
        spelled = self.spelling(node)
        if found := _IS_MAIN.fullmatch(spelled):
            return self.module.is_main != (found[2] == "!")
        if "process.argv[1]" in spelled and "import.meta" in spelled and "!" not in spelled:
            return self.module.is_main
        return super().decide(node)

    def on_if_statement(self, node: Node) -> Value:
        rest = node.child_by_field_name("alternative")
        condition, then = node.child_by_field_name("condition"), node.child_by_field_name("consequence")
        return self.choose(condition, then, lambda: self.evaluate(rest), self.at(rest or node))

    on_ternary_expression = on_if_statement

    def on_switch_statement(self, node: Node) -> Value:
        subject, cases = node.child_by_field_name("value") or node, parts(node.child_by_field_name("body"))
        self.compare(self.part(node, "value"), [self.part(case, "value") for case in cases], self.at(subject))
        for case in cases:
            self.maybe(self.at(subject), self.at(case), self.statements, case.children_by_field_name("body"))

    def on_for_statement(self, node: Node) -> Value:
        for name in ("initializer", "increment", "condition"):
            self.part(node, name)
        self.loop(node)

    on_do_statement = on_for_statement

    def on_for_in_statement(self, node: Node) -> Value:
        item, outer = element(self.part(node, "right")), self.scope
        self.scope = Obj("block", (outer,))
        self.bind(node.child_by_field_name("left"), item, self.scope)
        self.loop(node)
        self.scope = outer

    def on_try_statement(self, node: Node) -> Value:
        handler = node.child_by_field_name("handler")
        handlers = [(self.between(handler, handler.children[0]), handler)] if handler else []
        self.attempt(parts(node)[:1], handlers, node.child_by_field_name("finalizer"))

    def on_catch_clause(self, node: Node) -> Value:
        outer, self.scope = self.scope, Obj("block", (self.scope,))
        self.bind(node.child_by_field_name("parameter"), UNKNOWN, self.scope)
        self.part(node, "body")
        self.scope = outer

    def on_throw_statement(self, node: Node) -> Value:
        self.first(node)
        self.left = "return"

    def on_variable_declarator(self, node: Node) -> Value:
        scope, is_var = self.scope, node.parent is not None and node.parent.type == "variable_declaration"
        while is_var and scope.kind == "block":
            scope = scope.parents[0]
        self.bind(node.child_by_field_name("name"), self.part(node, "value"), scope)

    def on_assignment_expression(self, node: Node) -> Value:
        value = self.part(node, "right") if node.type == "assignment_expression" else self.on_binary_expression(node)
        self.bind(node.child_by_field_name("left"), value)
        return value

    on_augmented_assignment_expression = on_assignment_expression

    def bind(self, target: Node | None, value: Value, declared_in: Obj | None = None) -> None:
        if target is None:
            return
        kind = target.type
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            name = self.spelling(target)
            scope = declared_in or self.scope.owner(name) or self.module.scope
            if declared_in is None:
                self.module.reassigned |= {name}
                scope.kind = "scope" if scope.kind == "parameters" else scope.kind
            scope.put(name, value, self.branches)
        elif kind in ("member_expression", "subscript_expression"):
            self.store(*self._place(target), value, self.at(target.parent or target))
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            self.bind(target.child_by_field_name("left"), self._or_default(value, target, "right"), declared_in)
        elif kind in ("required_parameter", "optional_parameter"):
            self.bind(target.child_by_field_name("pattern"), self._or_default(value, target, "value"), declared_in)
        elif kind == "object_pattern":
            for child in parts(target):
                key = child.child_by_field_name("key") or child.child_by_field_name("left") or child
                item = UNKNOWN if child.type == "rest_pattern" else self.member(value, self._key(key), self.at(child))
                self.bind(child.child_by_field_name("value") or child, item, declared_in)
        elif kind == "array_pattern":
            index = 0
            for child in target.children:
                index += child.type == ","
                if child.is_named:
                    item = UNKNOWN if child.type == "rest_pattern" else self.member(value, index, self.at(child))
                    self.bind(child, item, declared_in)
        else:
            self.bind(target.named_child(0) if target.named_child_count else None, value, declared_in)

    def _or_default(self, value: Value, node: Node, field: str) -> Value:
        if value is None:
            return self.part(node, field)
        default = self.part(node, field)
        return either([value, default]) if any(type(c) in (Function, Lib) for c in choices(default)) else value

    def on_arrow_function(self, node: Node) -> Value:
        is_getter = node.type == "method_definition" and any(child.type == "get" for child in node.children)
        return Function(node, self.scope, self.module, decorator="property" if is_getter else "")

    on_function_expression = on_generator_function = on_method_definition = on_arrow_function

    def on_class(self, node: Node) -> Value:
        heritage = next((child for child in parts(node) if child.type == "class_heritage"), None)
        base = next((self.evaluate(c.child_by_field_name("value") or c) for c in parts(heritage)), None)
        cls, outer = Obj("class", (base,) if type(base) is Obj else ()), self.scope
        outer.put(self.spelling(node.child_by_field_name("name")), cls)
        self.scope = Obj("block", (outer,), slots={"this": [Option(cls)], "bases()": [Option(Seq(list(cls.parents)))]})
        for child in parts(node.child_by_field_name("body")):
            name = text(self._key(child.child_by_field_name("name") or child.child_by_field_name("property")))
            value = self.part(child, "value") if child.type.endswith("field_definition") else self.evaluate(child)
            cls.put(name, UNKNOWN if value is None else value)
            if type(value) is Function:
                self.methods.setdefault(name, []).append(value._replace(receiver=UNKNOWN))
        self.scope = outer
        return cls

    on_class_declaration = on_abstract_class_declaration = on_class

    def enter(self, function: Function, call: Call) -> None:
        node, scope = function.node, self.scope
        if function.receiver is not MISSING and node.type != "arrow_function":
            scope.put("this", function.receiver)
            if type(bases := function.scope.get("bases()")) is Seq:
                scope.put("super", Obj("super", tuple(bases.items), slots={"super()": [Option(function.receiver)]}))
        single = node.child_by_field_name("parameter")
        for index, parameter in enumerate([single] if single else parts(node.child_by_field_name("parameters"))):
            is_rest = (parameter.child_by_field_name("pattern") or parameter).type == "rest_pattern"
            self.bind(parameter, Seq(list(call.arguments[index:])) if is_rest else call.get(index, default=None), scope)
        self.scope = Obj("scope", (scope,))
        body = node.child_by_field_name("body")
        result = self.evaluate(body)
        if body and body.type != "statement_block" and not self.left:
            self.returns.append(Option(result))
            self.left = "return"
