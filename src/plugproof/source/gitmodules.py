"""What a repository's .gitmodules declares."""

import os
from collections.abc import Iterator

from plugproof.source import limits

GITMODULES = ".gitmodules"


def declared_submodules(folder: str) -> dict[str, str]:
    """The URL of each, by its path from `folder`. Empty when the file is absent, or is one that git would refuse."""
    file = os.path.join(folder, GITMODULES)
    if os.path.islink(file) or not os.path.isfile(file):
        return {}
    import configparser

    parser = configparser.ConfigParser(
        strict=False, interpolation=None, allow_no_value=True, inline_comment_prefixes=("#", ";")
    )
    try:
        with open(file, encoding="utf-8-sig", errors="surrogateescape") as stream:
            parser.read_file(map(str.strip, stream.readlines(limits.FILE_BYTES)))  # to git, an indent means nothing
    except (OSError, configparser.Error):
        return {}
    return {
        path.strip('"').rstrip("/"): (section.get("url") or "").strip('"')
        for section in parser.values()
        if (path := section.get("path"))
    }


def declared_above(folder: str) -> Iterator[str]:
    """The paths, from `folder`, of the submodules that the repository around it has there."""
    prefix = ""
    while not os.path.exists(os.path.join(folder, ".git")) and os.path.dirname(folder) != folder:
        folder, name = os.path.split(folder)
        prefix = f"{name}/{prefix}"
        yield from (path.removeprefix(prefix) for path in declared_submodules(folder) if path.startswith(prefix))
