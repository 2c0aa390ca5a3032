"""Sources as users write them, and as Claude Code's marketplaces do."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from plugproof.errors import PlugproofError
from plugproof.source.local import ARCHIVE_SUFFIXES

Source = dict[str, Any]
_NAME = r"[A-Za-z0-9][\w.-]*"
_PACKAGE = rf"(?:@{_NAME}/)?{_NAME}"
_VERSION = r"[\w.^~<>=*|+ -]+"


def without_login(url: str) -> str:
    """For showing and storing. A query may be a signature, so it goes too. The `git@` of an SSH address stays."""
    return re.sub(r"^(https?://)[^/]*@|^(\w+://[^/:@]*):[^/@]*(?=@)|\?[^#]*", lambda m: m[1] or m[2] or "", url)


def is_remote_url(url: str) -> bool:
    return bool(re.match(r"(?:https?|ssh|git)://|[\w.-]+@[\w.-]+:", url))


def parse_source(spec: str) -> Source | None:
    """None for what names a plugin in a marketplace, or nothing at all."""
    if os.path.exists(spec):
        is_archive = os.path.isfile(spec) and spec.lower().endswith(ARCHIVE_SUFFIXES)
        kind = "archive" if is_archive else "directory" if os.path.isdir(spec) else "file"
        return {"source": kind, "path": os.path.abspath(spec)}
    if spec.startswith("gh:"):
        if not (match := re.fullmatch(r"gh:([\w-]+/[\w.-]+)(?:/([^@]+?))?/?(?:[@#](.+))?", spec)):
            raise PlugproofError(f"{spec} is not of the form gh:owner/repo[/folder][@ref]")
        return _present(source="github", repo=match[1].removesuffix(".git"), path=match[2], ref=match[3])
    if spec.startswith("npm:"):
        if not (match := re.fullmatch(rf"npm:({_PACKAGE})(?:@({_VERSION}))?", spec)):
            raise PlugproofError(f"{spec} is not of the form npm:package[@version]")
        return _present(source="npm", package=match[1], version=match[2])
    if not re.match(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w-]+\.[\w.-]+:[^/]", spec):
        return None
    url, _, fragment = spec.partition("#")
    path = urlsplit(url).path.lower() if url.startswith("http") else ""
    if path.endswith(ARCHIVE_SUFFIXES) or fragment.startswith("sha256="):
        return _present(source="archive", url=url, sha256=fragment.removeprefix("sha256="))
    if path.endswith(".json"):
        return {"source": "url", "url": url}
    if pinned := re.fullmatch(r"(.*\.git)@([^:]+)", url):
        url, fragment = pinned.groups()
    ref, _, folder = fragment.partition(":")
    return _present(source="git", url=url, ref=ref, path=folder)


def split_entry(spec: str) -> tuple[str, str] | None:
    """The plugin and the marketplace of `plugin@marketplace` or `marketplace:plugin`."""
    if match := re.fullmatch(rf"({_NAME})@(.+)", spec):
        return match[1], match[2]
    match = re.fullmatch(rf"({_NAME}):({_NAME})", spec)
    return (match[2], match[1]) if match else None


def format_source(source: Source) -> str:
    """The reverse of `parse_source`, without credentials."""
    ref, path = source.get("sha") or source.get("ref"), source.get("path")
    match source.get("source"):
        case "github":
            return f"gh:{source['repo']}" + (f"/{path}" if path else "") + (f"@{ref}" if ref else "")
        case "npm":
            return f"npm:{source['package']}" + (f"@{source['version']}" if source.get("version") else "")
        case "git":
            return without_login(source["url"]) + (f"#{ref or ''}:{path}" if path else f"#{ref}" if ref else "")
        case _ if "url" in source:
            return without_login(source["url"]) + (f"#sha256={source['sha256']}" if source.get("sha256") else "")
    return str(path)


def checked(source: Source) -> Source:
    """A source that a marketplace gives, with only the forms that git and npm take as plain names."""
    kind = source.get("source")
    needed = {"github": "repo", "git": "url", "url": "url", "archive": "url", "npm": "package"}.get(str(kind))
    if needed is None:
        reason = (
            "runs a command, which plugproof never does" if kind == "command" else "is not one that plugproof knows"
        )
        raise PlugproofError(f"the source kind {kind} {reason}")
    patterns = {"repo": r"[\w-]+/[\w.-]+", "package": _PACKAGE, "version": _VERSION, "sha": "[0-9a-fA-F]{7,64}"}
    for key in (needed, *(source.keys() & {"version", "sha", "ref", "path", "sha256", "registry"})):
        if not isinstance(source.get(key), str) or not re.fullmatch(patterns.get(key, r"[^-\0][^\0]*"), source[key]):
            raise PlugproofError(f'the source has no valid "{key}"')
    return source


def _present(**fields: str | None) -> Source:
    return {key: value for key, value in fields.items() if value}
