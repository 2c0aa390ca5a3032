"""A quick pass over code that there was no room to follow. It lists the hosts and programs at their call sites."""

import posixpath
import re

from plugproof.analysis.behaviour import ALWAYS, Effect
from plugproof.analysis.files import Files
from plugproof.analysis.syntax import At, Source
from plugproof.analysis.values import ANY, concat, literal, paths
from plugproof.source.text import File
from plugproof.source.tree import join

_MOST_BYTES = 24 * 2**20
_ARGUMENT = r"""\(\s*(?:\[\s*)?(?:f?["'`]([^"'`\n${]{0,200})(.))?"""
_CONTACTS = ("fetch", "urlopen", "Request", "WebSocket", "https.get", "https.request", "http.get", "http.request")
_CLIENTS = tuple(f"{client}.{verb}" for client in ("requests", "httpx", "axios") for verb in ("get", "post", "put"))
_STARTS = ("spawn", "spawnSync", "execSync", "execFile", "execFileSync", "os.system", "subprocess.run")
_MORE_STARTS = ("subprocess.call", "subprocess.Popen", "subprocess.check_output", "subprocess.check_call")
_IMPORTED = r"""(?:from|import|require\()\s*\(?["'](\.\.?/[^"'\n]{1,200})["']"""
_SUFFIXES = ("", ".js", ".cjs", ".mjs", ".ts", "/index.js")


def flat_effects(files: Files, first: list[str]) -> list[Effect]:
    """Of these files, and of the files that they import by a relative path."""
    found: list[Effect] = []
    waiting, seen, size = list(first), set(first), 0
    while waiting and size < _MOST_BYTES:
        path = waiting.pop()
        size += files.tree.size(path)
        effects, imported = files.once(("flat", path), lambda path=path: _scan(files, path))  # type: ignore[misc]
        found += effects
        waiting += [other for other in imported if other not in seen]
        seen.update(imported)
    return found


def _scan(files: Files, path: str) -> tuple[list[Effect], list[str]]:
    data = files.tree.read_bytes(path, _MOST_BYTES) or b""
    file = File(path, data.decode(errors="replace"))
    source = Source(file.snippet(), in_bytes=False)
    effects: dict[tuple[str, str], Effect] = {}
    for name in (*_CONTACTS, *_CLIENTS, *_STARTS, *_MORE_STARTS):
        for call in re.finditer(rf"{re.escape(name)}\)?{_ARGUMENT}", file.text):  # a bundler writes (0, x.spawn)(...)
            before = file.text[call.start() - 1 : call.start()]
            if before.isalnum() or before == "_" or (name == "fetch" and before == "."):
                continue
            text = ANY if not call[1] else literal(call[1]) if call[2] in "\"'`" else concat(call[1], ANY)
            at = At(source, call.start(), call.end())
            if name in _STARTS or name in _MORE_STARTS:
                effect = Effect("run", text, at, ALWAYS)
            elif "://" in text.head or name != "Request":
                effect = Effect("network", paths.host_of(text) if "://" in text.head else ANY, at, ALWAYS)
            else:
                continue
            effects.setdefault((effect.kind, effect.target.shown), effect)
    imported = []
    for name in set(re.findall(_IMPORTED, file.text)) if len(data) < 2**20 else ():
        candidates = (join(posixpath.dirname(path), name + suffix) for suffix in _SUFFIXES)
        imported += [candidate for candidate in candidates if files.is_shipped(candidate)][:1]
    return list(effects.values()), sorted(imported)
