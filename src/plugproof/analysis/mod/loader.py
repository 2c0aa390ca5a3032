"""Finding and parsing a mod's files, with the faults that stop Claude Code before it looks at any hook."""

import posixpath

from tree_sitter import Node

from plugproof.analysis.behaviour import Gap
from plugproof.analysis.files import COMPILED_FROM
from plugproof.analysis.mod import nodes
from plugproof.analysis.mod.grammar import proven_error
from plugproof.analysis.mod.module import Module, Place
from plugproof.analysis.mod.result import Fault, FaultKind, ModScan
from plugproof.analysis.syntax import At, Source, first_error
from plugproof.host.mod_api import LIBRARY, SUFFIXES
from plugproof.model.hook import Mod
from plugproof.source import limits
from plugproof.source.text import Span
from plugproof.source.tree import is_under, join


class Loader:
    """`is_whole` stays true while every file was read and understood."""

    def __init__(self, mod: Mod, scan: ModScan) -> None:
        self.mod, self.scan, self.tree = mod, scan, mod.owner.tree
        self.modules: dict[str, Module] = {}
        self.is_whole = True

    def load(self) -> Module | None:
        """The entry module, with all that it imports."""
        entry = self.mod.entry
        main = self._open([self.mod.path], "file", entry.string, Source(entry.snippet), entry.span)
        waiting = [main] if main else []
        while waiting:
            module = waiting.pop()
            self._check_syntax(module)
            known = len(self.modules)
            for specifier in module.specifiers:
                self._import(module, specifier)
            waiting += list(self.modules.values())[known:]
        return main

    def find_wasm(self, call: Place) -> None:
        for node in nodes.arguments(call.node)[:1]:
            if (name := nodes.literal(node) or "").startswith(("./", "../")):
                path, at = join(posixpath.dirname(call.module.path), name), call.module.source.at(node)
                if not is_under(path, self.mod.owner.path()):
                    self._refuse("file", f"{name} is outside the plugin's folder", "move it into the plugin", at.span)
                elif not self.tree.is_file(path):
                    self.scan.missing_wasm.append(at)

    def _import(self, module: Module, node: Node) -> None:
        specifier, span = nodes.literal(node) or "", module.source.at(node).span
        if specifier.startswith(("./", "../")) or specifier in (".", ".."):
            path = join(posixpath.dirname(module.path), specifier)
            stem, suffix = posixpath.splitext(path)
            candidates = [path, *(stem + other for other in COMPILED_FROM.get(suffix, ()))]
            candidates += [base + other for base in (path, join(path, "index")) for other in SUFFIXES]
            if found := self._open(candidates, "import", specifier, Source(span.file.snippet(*span[1:])), span):
                module.imported[specifier] = found
        elif specifier != LIBRARY:
            help = f'import only "{LIBRARY}" and the plugin\'s own files, by relative path; reach the machine through $'
            self._refuse("import", f"a mod cannot import {specifier}", help, span)

    def _open(self, candidates: list[str], kind: FaultKind, name: str, naming: Source, span: Span) -> Module | None:
        if name.startswith("/") or not is_under(candidates[0], self.mod.owner.path()):
            self._refuse(kind, f"{name} is outside the plugin's folder", "move the file into the plugin", span)
        elif not (path := next(filter(self.tree.is_file, candidates), "")):
            self._refuse(kind, f"{name} is not in the plugin", "give its path relative to this file", span)
        elif not path.endswith(SUFFIXES):
            self._refuse(kind, f"{name} is not named like code", f"use one of {', '.join(SUFFIXES)}", span)
        elif path in self.modules:
            return self.modules[path]
        elif self.tree.size(path) > limits.MOD_BYTES:
            self.tree.skip(path, f"it is larger than the limit of {limits.MOD_BYTES >> 20} MiB for a mod's file")
        elif file := self.tree.read(path):
            return self.modules.setdefault(path, Module(file))
        self.is_whole = False
        self.scan.gaps.append(
            Gap(
                "missing" if not self.scan.valid else "syntax",
                f"{name}, which could not be read",
                At(naming, 0, len(naming.data)),
            )
        )
        return None

    def _check_syntax(self, module: Module) -> None:
        if proven := proven_error(module.path, module.source.data, module.root):
            self._refuse("syntax", proven[1], proven[2], Place(module, proven[0]).at.span)
        if module.root.has_error:
            self.is_whole = False
            at = Place(module, first_error(module.root)).at
            self.scan.gaps.append(Gap("syntax", "code that could not be parsed", at))
            if not proven:
                self.tree.skip(module.path, f"line {at.span.line} has a syntax error, or syntax too new for the parser")
        for node in module.tokens(r"\bwith(?=\s*[(/])") if not module.root.has_error else ():
            if nodes.kind(node.parent) == "with_statement":
                help = "name the object at each use"
                self._refuse("syntax", "a module cannot use a with statement", help, Place(module, node).at.span)
        for node in module.tokens(r"import(?=\s*[(/])"):
            if node.parent and (call := nodes.call_of(node) or nodes.call_of(node.parent)) and _is_dynamic_import(call):
                help = 'use a declaration: import { name } from "./file.js"'
                self._refuse("import", "a mod cannot use import()", help, Place(module, call).at.span)
        for node in module.tokens(r"\\u"):
            if node.type.endswith("identifier"):
                self.scan.gaps.append(Gap("syntax", "a name spelt with escapes", Place(module, node).at))

    def _refuse(self, kind: FaultKind, problem: str, help: str, span: Span) -> None:
        self.scan.faults.append(Fault(kind, problem, help, span))


def _is_dynamic_import(call: Node) -> bool:
    """As opposed to the type `import("x").Name`, which the grammar reads as a call too."""
    if nodes.kind(nodes.field(call, "function")) != "import" or nodes.is_in_type(call):
        return False
    cast = nodes.enclosing(call, ("as_expression", "satisfies_expression"))
    return not cast or nodes.contains(nodes.parts(cast)[0], call)
