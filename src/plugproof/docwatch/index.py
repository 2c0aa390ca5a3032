"""Read the pages that an llms.txt index lists."""

import io
import os
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote, urljoin, urlsplit

from plugproof.docwatch.capture import Capture, new_capture
from plugproof.errors import PlugproofError
from plugproof.source import limits
from plugproof.source.remote.cache import progress
from plugproof.source.remote.http import download
from plugproof.source.remote.spec import without_login
from plugproof.source.tree import Tree, join

_ENTRY = r"(?m)^[ \t]*(?:[-*+]|\d+\.)[ \t]+[*_]*\[.*?\]\(<?((?:[^\s()<>]|\([^\s()]*\))+)"
_WEB = ("http://", "https://")


def from_url(url: str) -> Capture:
    return _read_listed(_download(url), url)


def from_file(path: str, data: bytes) -> Capture:
    return _read_listed(data.decode("utf-8-sig", "replace"), path)


def _read_listed(text: str, index: str) -> Capture:
    remote = index.startswith(_WEB)
    source = without_login(index) if remote else index
    pages: dict[str, str] = {}
    unread: dict[str, str] = {}
    links: dict[str, str] = {}
    for written in re.findall(_ENTRY, text.replace("\r", "\n")):
        try:
            if link := written.partition("#")[0]:
                link = urljoin(index, link) if remote else link
                name = _name(link, index)
                links[name if links.get(name, link) == link else link] = link
        except ValueError:
            unread[without_login(written)] = "it is not a valid URL"

    def read(name: str) -> None:
        try:
            pages[name] = _page(links[name], index)
        except PlugproofError as error:
            unread[name] = str(error)

    with progress(source), ThreadPoolExecutor(8) as pool:
        list(pool.map(read, links))
    return new_capture(source, pages, unread)


def _name(link: str, index: str) -> str:
    """The page's path, from the index's folder if it lies there."""
    folder = urlsplit(index).path.rpartition("/")[0] + "/" if index.startswith(_WEB) else ""
    return join(unquote(urlsplit(link).path.removeprefix(folder)).lstrip("/")) or "index"


def _page(link: str, index: str) -> str:
    if index.startswith(_WEB):
        if not link.startswith(_WEB) or urlsplit(link).hostname != urlsplit(index).hostname:
            raise PlugproofError("it is on another host than the index")
    elif not link.startswith(_WEB):
        tree, path = Tree(os.path.dirname(index) or ".", packed=True), join(unquote(link))
        if (data := tree.read_bytes(path)) is None:
            raise PlugproofError(tree.unread[-1].reason if tree.unread else "it is not a file in the index's folder")
        return _text(data, "it")
    text = _download(link)
    if urlsplit(link).path.endswith((".md", ".mdx")) and re.match(r"(?i)\s*<(!doctype html|html)", text):
        raise PlugproofError("the server sent a web page in place of Markdown")
    return text


def _download(url: str) -> str:
    stream = io.BytesIO()
    download(url, stream, limits.FILE_BYTES)
    return _text(stream.getvalue(), without_login(url))


def _text(data: bytes, name: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise PlugproofError(f"{name} is not UTF-8") from None
