"""A marketplace's list of plugins, in Claude Code's format or as a private catalog with download addresses."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin

from plugproof.errors import PlugproofError
from plugproof.source import limits
from plugproof.source.layout import CATALOG, META_FOLDER
from plugproof.source.remote.cache import scratch
from plugproof.source.remote.fetch import Fetched, fetch, inside
from plugproof.source.remote.http import Token, download
from plugproof.source.remote.registry import find_marketplace, read_object
from plugproof.source.remote.spec import Source, checked, format_source, is_remote_url, without_login

_FILES = (CATALOG, "catalog.json")


class Catalog(NamedTuple):
    """`home` is the fetched marketplace; None when only its list was downloaded. `spec` is how the user named it."""

    spec: str
    source: Source
    document: dict[str, Any]
    home: Fetched | None
    token: Token | None = None

    @property
    def entries(self) -> list[dict[str, Any]]:
        listed = self.document.get("plugins")
        if not isinstance(listed, list):
            return []
        return [entry for entry in listed if isinstance(entry, dict) and isinstance(entry.get("name"), str)]

    def source_of(self, entry: dict[str, Any]) -> Source | str:
        """Where to fetch an entry from, or its folder in the marketplace."""
        source = entry.get("source")
        if isinstance(source, str):
            metadata = self.document.get("metadata")
            root = metadata.get("pluginRoot", ".") if isinstance(metadata, dict) else "."
            return source if source.startswith(".") else f"{root}/{source}"
        if isinstance(address := entry.get("downloadUrl"), str) and source is None:
            source = {"source": "archive", "url": urljoin(self.source.get("url", ""), address)}
        if not isinstance(source, dict):
            raise PlugproofError(f"the entry {entry['name']} has no source")
        if source.get("source") == "archive" and "checksum" in entry and "sha256" not in source:
            source = {**source, "sha256": str(entry["checksum"]).removeprefix("sha256:") or "empty"}
        if source.get("source") in ("url", "git-subdir"):
            url = str(source.get("url"))
            if re.fullmatch(r"[\w-]+/[\w.-]+", url):
                url = f"https://github.com/{url}.git"
            source = {**source, "source": "git", "url": url}
        is_here = self.source["source"] in ("directory", "file") or str(self.source.get("url")).startswith("file:")
        if "url" in source and not is_here and not is_remote_url(str(source["url"])):
            raise PlugproofError(f"the entry {entry['name']} points at this machine's files")
        return checked(source)

    def fetch_entry(self, entry: dict[str, Any]) -> Fetched:
        source = self.source_of(entry)
        if not isinstance(source, str):
            fetched = fetch(source, self.token)
        elif self.home is None:
            raise PlugproofError(f"the entry {entry['name']} is a relative path, but only the list was downloaded")
        else:
            fetched = self.home._replace(folder=inside(self.home.folder, source, self.spec))
        origin = {
            key: without_login(value) if key == "url" else value
            for key, value in self.source.items()
            if key != "headers"
        }
        name = str(self.document.get("name") or self.spec)
        return fetched._replace(
            spec=f"{entry['name']}@{self.spec}", entry=entry, marketplace=name, marketplace_source=origin
        )


def catalog_in(home: Fetched) -> Catalog | None:
    file = next((home.folder / name for name in _FILES if (home.folder / name).is_file()), None)
    if file is None or not file.resolve().is_relative_to(home.top.resolve()) or file.stat().st_size > limits.FILE_BYTES:
        return None
    return Catalog(home.spec, home.source, read_object(file, f"the catalog of {home.spec}"), home)


def open_catalog(name: str) -> Catalog:
    """By a marketplace's name, or by its source."""
    source, variable = find_marketplace(name)
    spec = name if re.fullmatch(r"[\w-][\w.-]*", name) and not os.path.exists(name) else format_source(source)
    if source["source"] == "url":
        token = Token(variable, source["url"]) if variable else None
        with scratch() as work:
            with (work / "catalog").open("wb") as stream:
                download(source["url"], stream, limits.FILE_BYTES, token)
            return Catalog(spec, source, read_object(work / "catalog", without_login(source["url"])), None, token)
    if source["source"] == "file":
        file = Path(source["path"])
        folder = file.parent.parent if file.parent.name == META_FOLDER else file.parent
        return Catalog(spec, source, read_object(file), fetch({"source": "directory", "path": str(folder)}))
    at_top = {key: value for key, value in source.items() if not (key == "path" and str(value).endswith(".json"))}
    if (catalog := catalog_in(fetch(at_top if "path" in at_top else checked(at_top)))) is None:
        raise PlugproofError(f"{spec} has no {_FILES[0]}")
    return catalog._replace(spec=spec)
