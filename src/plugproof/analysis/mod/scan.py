"""Following `on` and `$` from a mod's `register` function to each place where they are used."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from tree_sitter import Node

from plugproof.analysis.behaviour import Gap
from plugproof.analysis.mod import created, forms, nodes, pitfalls
from plugproof.analysis.mod.forms import Breach
from plugproof.analysis.mod.loader import Loader
from plugproof.analysis.mod.module import Module, Place, top_function
from plugproof.analysis.mod.nodes import field, text
from plugproof.analysis.mod.reader import matchers_of
from plugproof.analysis.mod.result import Call, Fault, ModScan, Registration
from plugproof.host import mod_api
from plugproof.model.hook import Mod
from plugproof.source import limits

_SPELL_OUT = "write $.noun.method(...) at each call, or pass $ to a function declared at the top of the file"
_DECLARE = "declare it at the top of the file with function or const, and do not reassign it"


class Scanner:
    def __init__(self, mod: Mod) -> None:
        self.mod, self.scan = mod, ModScan()
        self.loader = Loader(mod, self.scan)
        self.followed: set[tuple[Place, Module | None]] = set()
        self.waiting: list[Callable[[], None]] = []  # helpers that are handed `$`
        self.sites: dict[tuple[Place, str], None] = {}
        self.unmatched: set[str] = set()

    def run(self) -> ModScan:
        if not (main := self.loader.load()):
            return self.scan
        self._register(main)
        while self.waiting:
            self.waiting.pop(0)()
        for call, member in self.sites:
            self.scan.uses.append(Call(member, call.at))
            self.scan.implied.update(forms.implied_members(member, call.node))
            if member == "wasm.compile":
                self.loader.find_wasm(call)
            elif member not in mod_api.MEMBERS:
                self.scan.gaps.append(Gap("library", f"$.{member}, which is not a known member of $", call.at))
        for module in self.loader.modules.values():
            self._report(module, forms.check_declarations(module.root))
            self.scan.missing_exports += pitfalls.missing_exports(module) if self.loader.is_whole else ()
            self.scan.missing_globals += pitfalls.missing_globals(module)
        self.scan.faults = list(dict.fromkeys(self.scan.faults))
        return self.scan

    def _refuse(self, module: Module, node: Node, problem: str, help: str) -> None:
        """What is wrong in a partly understood mod may be the parser's doing."""
        if self.loader.is_whole:
            self.scan.faults.append(Fault("form", problem, help, module.source.at(node).span))

    def _report(self, module: Module, breaches: Iterable[Breach]) -> None:
        for breach in breaches:
            self._refuse(module, *breach)

    def _register(self, main: Module) -> None:
        name, help = main.exports.get("register"), "write export function register(on) { ... } in this file"
        function = top_function(main.export("register"))
        if name and function and function.module is main:
            self._follow_on(function, 0)
        elif name:
            self._refuse(main, name, "register is not a function declared in this file", help)
        else:
            first = main.exports.get("default") or main.root.descendant_for_byte_range(0, 0) or main.root
            self._refuse(main, first, "the module has no export named register", help)

    def _uses(self, function: Place, index: int, role: str, home: Module | None = None) -> Iterator[Place]:
        """Where a function uses one of its parameters, the first time that it is asked."""
        names = nodes.parameters(function.node)
        rest = next((name for name in names[:index] if name.type == "rest_pattern"), None)
        parameter = rest or (names[index] if index < len(names) else None)
        if not parameter or (key := (Place(function.module, parameter), home)) in self.followed:
            return
        self.followed.add(key)
        self._report(function.module, forms.check_declarations(field(function.node, "body")))
        self._report(function.module, forms.check_binding(function, parameter, role))
        for node in function.module.mentions(text(parameter), function.node):
            if node != parameter and function.module.declaration(node) == parameter:
                yield Place(function.module, node)

    def _follow_on(self, function: Place, index: int, depth: int = 0) -> None:
        if depth > limits.NESTING:
            self.scan.gaps.append(Gap("limit", "helpers that hand on to each other too deeply", function.at))
            return
        for use in self._uses(function, index, "on"):
            if call := nodes.call_of(use.node):
                self._registration(Place(use.module, call), function.node)
            elif not (passed := _passed(use)):
                self._refuse(*use, "on is used as a value", "call it, or pass it to a top-level function")
            elif helper := self._function(passed[0], "the function that is handed on"):
                self._follow_on(helper, passed[1], depth + 1)

    def _function(self, place: Place, role: str) -> Place | None:
        """The function that an expression is or names."""
        module, node = place
        if node.type in nodes.FUNCTION_LITERALS:
            return place
        declared = module.definition(node) if node.type == "identifier" else None
        function = top_function(declared)
        if declared and function and not _is_reassigned(declared):
            return function
        self._refuse(module, node, f"{role} is not a top-level function of the plugin", _DECLARE)
        return None

    def _registration(self, call: Place, function: Node) -> None:
        module, given = call.module, nodes.arguments(call.node)
        if len(given) not in (2, 3) or any(node.type == "spread_element" for node in given):
            self._refuse(*call, "on is not given two or three arguments", "write on(event, [matcher,] hook)")
            return
        pattern = self._pattern(Place(module, given[0]), is_matched=len(given) == 3)
        handler = self._catch(call, function)
        hook = self._function(Place(module, given[-1]), "the hook")
        if pattern:
            denials = pitfalls.denials(hook) if hook else []
            waits = bool(hook and denials and pitfalls.waits_unguarded(hook, denials[-1].at.start))
            matcher = matchers_of(self.mod).get((module.path, call.node.start_byte), {}) if len(given) == 3 else {}
            at = module.source.at(given[0])
            self.scan.hooks.append(Registration(pattern, at, matcher, handler is not None, denials, waits))
            streams = matcher.get("to", () if len(given) == 3 else (mod_api.CLOSED_STREAM,))
            if pattern.startswith("telemetry.") and mod_api.CLOSED_STREAM in streams:
                problem = "the hook stands on Anthropic's own telemetry stream"
                self._refuse(module, given[0], problem, 'give it the matcher { to: "collector" }')
        for found in filter(None, (hook, handler)):
            self._report(found.module, forms.check_hook(found, pattern))
            self.scan.tier_skips += pitfalls.tier_skips(found)
            self._follow_engine(found, 0, found.module)
        if hook and pattern == "engine.create":
            self._follow_created(hook)

    def _pattern(self, place: Place, is_matched: bool) -> str:
        pattern = nodes.literal(place.node)
        if pattern is None:
            self._refuse(*place, "the event's name is not a string literal", "write it out; no constant will do")
        elif not mod_api.is_pattern(pattern):
            problem = f"{text(place.node)} is not an event of mods"
            self.scan.faults.append(Fault("event", problem, forms.event_help(pattern), place.at.span))
        elif not is_matched or pattern.startswith("!") or pattern.endswith("*"):
            if pattern in self.unmatched:
                self._refuse(*place, f"{pattern} is hooked twice", "join the two hooks into one")
            self.unmatched.add(pattern)
        return pattern or ""

    def _catch(self, call: Place, function: Node) -> Place | None:
        """The handler in `on(...).catch(handler)`, which is all that may be done with a registration."""
        member = nodes.member_of(call.node)
        catch = nodes.call_of(member) if member and nodes.property_name(member) == "catch" else None
        if not forms.is_discarded(catch or call.node, function):
            help = "make it a statement of its own, with at most one .catch(handler)"
            self._refuse(call.module, call.node.children[0], "the value of on(...) is kept or used", help)
        if catch and len(given := nodes.arguments(catch)) == 1:
            return self._function(Place(call.module, given[0]), "the .catch handler")
        if catch:
            self._refuse(call.module, catch, ".catch is not given one handler", "write .catch(($, e, next) => ...)")
        return None

    def _follow_engine(self, function: Place, index: int, home: Module) -> None:
        """`home` is the file of the hook that `$` came from."""
        for use in self._uses(function, index, "$", home):
            if self._member_use(use):
                continue
            if passed := _passed(use):
                self._pass_engine(*passed, home)
            else:
                self._refuse(*use, f"{text(use.node)} is used other than to call one of its methods", _SPELL_OUT)

    def _member_use(self, use: Place) -> bool:
        """Record `$.noun.method(...)`. Also true for the plugin's name and root, which are values."""
        noun = nodes.member_of(use.node)
        method = nodes.member_of(noun) if noun else None
        member = f"{nodes.property_name(noun)}.{nodes.property_name(method)}"
        if method and member.startswith("plugin."):
            return True
        if not method or not (call := nodes.call_of(method)):
            return False
        self.sites[Place(use.module, call), member] = None
        self._report(use.module, forms.check_arguments(member, Place(use.module, call)))
        return True

    def _pass_engine(self, name: Place, index: int, call: Place, home: Module) -> None:
        declared = name.module.declaration(name.node)
        specifier, exported = (name.module.origin(declared) if declared else None) or ("", "")
        if specifier == mod_api.LIBRARY and index == 0 and exported in mod_api.LIBRARY_CALLS:
            self.sites |= {(call, member): None for member in mod_api.LIBRARY_CALLS[exported]}
            self._report(call.module, forms.check_source(call))
        elif helper := self._function(name, f"{text(name.node)}, which is handed $,"):
            if helper.module is not home and helper.node.type not in nodes.DECLARED_FUNCTIONS:
                problem = f"{text(name.node)} is handed $ outside the hook's file, but is not a function declaration"
                self._refuse(*name, problem, f"declare it as function {text(name.node)}($) {{ ... }}")
            self.waiting.append(partial(self._follow_engine, helper, index, home))

    def _follow_created(self, hook: Place) -> None:
        for use in created.uses(hook):
            if isinstance(use, Breach):
                self._refuse(hook.module, *use)
            elif not self._member_use(use):
                self._report(hook.module, created.misuse(use.node))
                self.scan.gaps.append(Gap("computed", "a use of the engine under construction", use.at))


def _passed(use: Place) -> tuple[Place, int, Place] | None:
    """For an argument of a plain call of a name: that name, the argument's position, and the call."""
    holder = nodes.wrapped(use.node).parent
    call = holder.parent if holder and holder.type == "arguments" else None
    name = nodes.callee(call) if call else None
    if not call or not name or name.type != "identifier" or nodes.call_of(name) != call:
        return None
    given = nodes.arguments(call)
    if use.node not in given or any(node.type == "spread_element" for node in given):
        return None
    return Place(use.module, name), given.index(use.node), Place(use.module, call)


def _is_reassigned(declared: Place) -> bool:
    module, name = declared
    assigned = module.tokens(rf"{re.escape(text(name))}(?=\s*=[^=>])") if name.type == "identifier" else ()
    return any(nodes.is_assigned(node) and module.declaration(node) == name for node in assigned)
