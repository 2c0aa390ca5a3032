"""One read of a documentation set, and the file that stores it."""

import hashlib
import json
import os
from datetime import UTC, datetime
from typing import NamedTuple

from plugproof.errors import PlugproofError
from plugproof.source.changes import write_atomically
from plugproof.source.tree import is_under

FORMAT = 1


class Capture(NamedTuple):
    """`pages` holds each page's text, and `unread` the reason for each page or folder that failed.

    `earlier` holds the last known text of unread pages, so that a change made during an outage is still seen.
    """

    source: str
    captured: str
    commit: str
    pages: dict[str, str]
    unread: dict[str, str]
    earlier: dict[str, str]

    @property
    def corpus_hash(self) -> str:
        """Of the names and texts of the pages read, wherever and whenever that was."""
        digest = hashlib.sha256()
        for name, text in sorted(self.pages.items()):
            for part in (name, text):
                data = part.encode(errors="surrogatepass")
                digest.update(b"%d:%b" % (len(data), data))
        return digest.hexdigest()

    @property
    def known(self) -> dict[str, str]:
        return self.earlier | self.pages

    def why_unread(self, page: str) -> str:
        return next((reason for name, reason in self.unread.items() if is_under(page, name)), "")

    def after(self, previous: "Capture") -> "Capture":
        return self._replace(earlier={name: text for name, text in previous.known.items() if self.why_unread(name)})


def new_capture(source: str, pages: dict[str, str], unread: dict[str, str], commit: str = "") -> Capture:
    if not pages:
        causes = "".join(f"\n{name}: {reason}" for name, reason in sorted(unread.items())[:3])
        raise PlugproofError(f"no page was read from {source}{causes}")
    return Capture(source, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), commit, pages, unread, {})


def save(capture: Capture, path: str) -> None:
    document = {"format": FORMAT, "corpus_hash": capture.corpus_hash, **capture._asdict()}
    write_atomically(os.path.abspath(path), json.dumps(document, indent=1, sort_keys=True).encode() + b"\n")


def load(path: str, data: bytes) -> Capture:
    try:
        document = json.loads(data)
        if document["format"] != FORMAT:
            raise PlugproofError(f"{path} has format {document['format']!r}; this plugproof reads format {FORMAT}")
        capture = Capture(*(document[field] for field in Capture._fields))
        texts = (*capture.pages.values(), *capture.unread.values(), *capture.earlier.values())
        if not all(isinstance(text, str) for text in (capture.source, capture.captured, capture.commit, *texts)):
            raise TypeError
        if capture.corpus_hash != document["corpus_hash"]:
            raise PlugproofError(f"{path} is damaged: its pages do not match its corpus hash")
    except json.JSONDecodeError as error:
        raise PlugproofError(f"{path} is not a capture: line {error.lineno} is not valid JSON") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise PlugproofError(f"{path} is not a capture made by `plugproof docs capture`") from None
    return capture
