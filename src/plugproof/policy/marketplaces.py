"""Whether a policy admits a marketplace. A source is the object under `source` in settings."""

import re

from plugproof.host.matchers import BadMatcher, search
from plugproof.policy.settings import Table, listed, table

OFFICIAL = "claude-plugins-official"
OFFICIAL_SOURCE = {"source": "github", "repo": f"anthropics/{OFFICIAL}"}
SKILLS_DIR = {"source": "skills-dir"}
NOT_REGISTERED = ("builtin", "synced", "inline", "skills-dir")  # marketplace names that need no registration


def registered_source(scope: Table, marketplace: str) -> Table | None:
    source = table(table(table(scope.get("extraKnownMarketplaces")).get(marketplace)).get("source"))
    return source or (OFFICIAL_SOURCE if marketplace == OFFICIAL else None)


def is_local(source: Table) -> bool:
    return source.get("source") in ("directory", "file")


def is_local_folder(source: Table | None) -> bool:
    source = source or {}
    return source.get("source") == "directory" and bool(re.match(r"/|[A-Za-z]:[\\/]", str(source.get("path"))))


def refusal(policy: Table, source: Table) -> str | None:
    """The key that keeps this source out."""
    if any(_blocks(table(entry), source) for entry in listed(policy.get("blockedMarketplaces"))):
        return "blockedMarketplaces"
    allowed = policy.get("strictKnownMarketplaces")
    if allowed is not None and not any(_allows(table(entry), source) for entry in listed(allowed)):
        return "strictKnownMarketplaces"
    return None


def host_of_source(source: Table) -> str:
    if source.get("source") == "github":
        return "github.com"
    match = re.match(r"(?:[a-z+]+://)?(?:[^/@]*@)?([^/:]+)", str(source.get("url", "")))
    return match[1].lower() if match else ""


def _by_pattern(entry: Table, source: Table) -> bool:
    kind = entry.get("source")
    if kind not in ("hostPattern", "pathPattern") or not isinstance(entry.get(kind), str):
        return False
    value = str(source.get("path", "")) if is_local(source) else host_of_source(source)
    try:
        return is_local(source) == (kind == "pathPattern") and bool(value) and bool(search(entry[kind], [value]))
    except BadMatcher:
        return False


def _allows(entry: Table, source: Table) -> bool:
    """Exact in every field, but for `owner/*`."""
    if _by_pattern(entry, source):
        return True
    if entry.get("source") != source.get("source"):
        return False
    if re.fullmatch(r"[^/*]+/\*", repo := str(entry.get("repo"))):
        pinned = all(entry[key] == source.get(key) for key in ("ref", "path") if key in entry)
        return pinned and str(source.get("repo")).startswith(repo[:-1])
    return all(entry.get(key) == source.get(key) for key in ("repo", "url", "path", "ref", "package"))


def _place(source: Table) -> str:
    """One spelling for the several that a repository has."""
    if source.get("source") == "github":
        return f"github.com/{source.get('repo')}".lower()
    if "url" not in source:
        return f"{source.get('source')}:{source.get('path') or source.get('package')}"
    url = re.sub(r"^(?:[a-z+]+://)?(?:[^/@]*@)?(?:www\.)?([^/:]+)(?::\d+/|[:/])", r"\1/", str(source["url"]).lower())
    return url.rstrip("/").removesuffix(".git")


def _blocks(entry: Table, source: Table) -> bool:
    """Wider than the allowlist: spellings are alike, and an entry without `ref` or `path` covers all."""
    if not entry or _by_pattern(entry, source):
        return bool(entry)
    blocked, place = _place(entry), _place(source)
    covers = place.startswith(blocked[:-1]) if re.fullmatch(r"github\.com/[^/*]+/\*", blocked) else blocked == place
    return covers and all(entry[key] == source.get(key) for key in ("ref", "path") if key in entry)
