"""Where a specifier leads, as Node.js resolves it."""

import posixpath
from collections.abc import Iterator

from plugproof.analysis.files import COMPILED_FROM, Files
from plugproof.model.json_file import read_json
from plugproof.model.value import Value
from plugproof.source.tree import join

_SUFFIXES = (".js", ".cjs", ".mjs", ".json", ".ts", ".mts", ".cts", ".tsx", ".jsx", ".node")


def folders_above(files: Files, path: str) -> Iterator[str]:
    while path != files.owner.root and files.is_own(path := posixpath.dirname(path)):
        yield path


def _package(files: Files, folder: str) -> Value:
    return files.once(("package", folder), lambda: read_json(files.tree, join(folder, "package.json")))


def is_es_module(files: Files, path: str) -> bool:
    if not path.endswith(".js"):
        return path.endswith((".mjs", ".mts"))
    packages = (_package(files, folder) for folder in folders_above(files, path))
    return next((package["type"].string for package in packages if package), "") == "module"


def as_file(files: Files, path: str, depth: int = 0) -> str | None:
    stem, suffix = posixpath.splitext(path)
    candidates = [
        path,
        *(path + other for other in _SUFFIXES),
        *(stem + other for other in COMPILED_FROM.get(suffix, ())),
    ]
    if found := next(filter(files.is_shipped, candidates), None):
        return found
    if depth or not files.is_own(path) or not files.tree.is_folder(path):
        return None
    main = _package(files, path)["main"].string
    return (as_file(files, join(path, main), 1) if main else None) or as_file(files, join(path, "index"), 1)


def package_name(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def in_packages(files: Files, importer: str, specifier: str, condition: str) -> str | None:
    """The file of a shipped package. `condition` is `require` or `import`."""
    name = package_name(specifier)
    inside = "." + specifier.removeprefix(name)
    for above in folders_above(files, importer):
        folder = join(above, "node_modules", name)
        if files.tree.is_folder(folder) and not files.tree.is_ignored(folder):
            exports = _package(files, folder)["exports"]
            entry = exports if inside == "." and inside not in exports else exports[inside]
            target = _target(entry, condition)
            return as_file(files, join(folder, target or inside))
    return None


def _target(entry: Value, condition: str) -> str:
    options = [value for key, value in entry.items() if key in (condition, "node", "default")] or entry.elements()
    return entry.string or next(filter(None, (_target(option, condition) for option in options)), "")
