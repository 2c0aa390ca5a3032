"""A catalog of downloads becomes a marketplace, and a list of marketplaces in settings becomes the real key."""

import posixpath
import re
from typing import Any

from plugproof.host.manifest import ENTRY, MARKETPLACE
from plugproof.migrate.manifest import mend_details, person
from plugproof.migrate.plan import Plan
from plugproof.model.marketplace import Marketplace
from plugproof.source.layout import CATALOG


def migrate_catalog(plan: Plan, marketplace: Marketplace) -> None:
    source, target, unread = marketplace.location, marketplace.path(CATALOG), marketplace.path("catalog.json")
    old, catalog = plan.table(source), plan.table(source)
    if source != unread and b'"downloadUrl"' in (plan.tree.read_bytes(unread) or b""):
        plan.leave(unread, f"it is never read, and {marketplace.file} exists; left in place")
    if not isinstance(catalog.get("plugins"), list):
        raise plan.refuse(source, '"plugins" is not a list')
    folder = posixpath.basename(plan.tree.on_disk(marketplace.root))
    name = catalog.get("name") or re.sub(r"[^a-z0-9]+", "-", folder.lower()).strip("-") or "plugins"
    for key in ("name", "owner"):
        if key not in catalog:
            plan.note(target, f'"{key}" is required and was set to {name}; change it if that is wrong')
    catalog = {"name": name, "owner": {"name": name}, **catalog}
    if isinstance(catalog["owner"], str):
        catalog["owner"] = person(catalog["owner"])
    listed, catalog["plugins"] = catalog["plugins"], []
    for entry in listed:
        if isinstance(entry, dict):
            mend_details(plan, target, entry, catalog)
        if not isinstance(entry, dict) or "downloadUrl" not in entry or "source" in entry:
            catalog["plugins"].append(entry)
        elif problem := _problem(archive := _as_archive(entry)):
            key = f"plugin-{entry.get('name')}"
            plan.park(target, catalog, key, entry, f"{entry.get('name')} cannot be listed: {problem}")
        else:
            catalog["plugins"].append(archive)
    for fault in MARKETPLACE(catalog, ()):
        plan.leave(target, f"{fault.field} {fault.problem}; left in place")
    if catalog != old or source != target:
        plan.put_json(target, catalog, source)
    if source != target:
        plan.delete(source)


def _as_archive(entry: dict[str, Any]) -> dict[str, Any]:
    source = {"source": "archive", "url": entry["downloadUrl"]}
    if "checksum" in entry:
        source["sha256"] = re.sub(r"(?i)^sha-?256[:=]", "", str(entry["checksum"]))
    return {key: value for key, value in entry.items() if key not in ("downloadUrl", "checksum")} | {"source": source}


def _problem(entry: dict[str, Any]) -> str:
    if re.search(r"(?i)\.(?:tar(?:\.\w+)?|tgz)(?:[?#]|$)", str(entry["source"]["url"])):
        return "only zip archives install"
    return next((f"{fault.field} {fault.problem}" for fault in ENTRY(entry, ())), "")


def migrate_known_marketplaces(plan: Plan, path: str) -> None:
    settings = plan.table(path)
    listed = settings.get("marketplaces")
    known = settings.setdefault("extraKnownMarketplaces", {})
    if not isinstance(listed, list) or not isinstance(known, dict):
        return
    left = []
    for item in listed:
        source = _url_source(item)
        if source is None or known.setdefault(item["name"], {"source": source}) != {"source": source}:
            plan.leave(path, "a marketplace has unknown fields, or a name that is taken; left in place")
            left.append(item)
        else:
            plan.note(path, f"{item['url']} must now serve a marketplace.json; migrate its catalog too")
            if "${" in str(source.get("headers")):
                plan.note(path, f"the header of {item['name']} names a variable; check that it is filled in")
    if left != listed:
        settings["marketplaces"] = left
        plan.put_json(path, {key: value for key, value in settings.items() if left or key != "marketplaces"})


def _url_source(item: Any) -> dict[str, Any] | None:
    match item:
        case {"name": str(), "url": str(url), "auth": {"type": "bearer", "token": str(token), **more}, **rest}:
            headers = {"Authorization": f"Bearer {token}"}
            return None if more or rest else {"source": "url", "url": url, "headers": headers}
        case {"name": str(), "url": str(url), **rest} if not rest:
            return {"source": "url", "url": url}
    return None
