"""A catalogue as a static site, a Markdown table and badges."""

import hashlib
import os
import re
from pathlib import Path

from plugproof.catalog.store import Document
from plugproof.report.badges import reach_badge, verdict_badge
from plugproof.report.html import render
from plugproof.report.site_markdown import markdown_table
from plugproof.report.site_pages import index_page, plugin_page

_ID = "[a-z0-9-]{1,40}-[0-9a-f]{10}"
_OUR_NAMES = {"plugins": rf"({_ID})\.html", "badges": rf"({_ID})-(?:reach|verdict)\.svg"}
_OUR_MARKS = (b'<meta name="generator" content="plugproof">', b' class="plugproof" ')


def write_site(folder: Path, catalog: Document) -> None:
    """The same catalogue gives the same bytes, and a file that has them already is not touched."""
    rows = [{**row, "id": _file_name(row["id"])} for row in catalog["plugins"]]
    rows.sort(key=lambda row: (row["name"].casefold(), row["id"]))
    catalog = {**catalog, "plugins": rows}
    for part in _OUR_NAMES:
        (folder / part).mkdir(parents=True, exist_ok=True)
    for row in rows:
        _write(f"{folder}/plugins/{row['id']}.html", plugin_page(row, catalog["sources"].get(row["source"], {})))
        _write(f"{folder}/badges/{row['id']}-reach.svg", reach_badge(row["level"], row["complete"]))
        _write(f"{folder}/badges/{row['id']}-verdict.svg", verdict_badge(row["verdicts"]))
    _write(f"{folder}/plugins/site.css", render("site.css"))
    _write(f"{folder}/README.md", markdown_table(catalog))
    _write(f"{folder}/index.html", index_page(catalog))
    _remove_gone(folder, {row["id"] for row in rows})


def _file_name(plugin_id: object) -> str:
    """An id that a scan cannot have made never becomes part of a path."""
    if isinstance(plugin_id, str) and re.fullmatch(_ID, plugin_id):
        return plugin_id
    return "plugin-" + hashlib.sha256(ascii(plugin_id).encode()).hexdigest()[:10]


def _write(path: str, text: str) -> None:
    """Not atomic, which would cost too much: a scan that was cut short writes the site again."""
    content = text.encode()
    if os.path.lexists(path):
        if not os.path.islink(path):
            with open(path, "rb", buffering=0) as old:
                if old.read() == content:
                    return
        os.unlink(path)
    with open(path, "xb") as new:
        new.write(content)


def _remove_gone(folder: Path, ids: set[str]) -> None:
    """Only files with both a name and a mark of ours."""
    for part, pattern in _OUR_NAMES.items():
        for name in os.listdir(folder / part):
            if (match := re.fullmatch(pattern, name)) and match[1] not in ids:
                file = folder / part / name
                if file.is_file() and any(mark in file.read_bytes() for mark in _OUR_MARKS):
                    file.unlink()
