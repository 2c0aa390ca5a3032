"""The shell steps of skills, commands and agents, and the scripts that they lead to."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from plugproof.analysis.behaviour import Code, Flow
from plugproof.analysis.follow import LANGUAGES, Following
from plugproof.analysis.instructions import Page, pages
from plugproof.analysis.markdown import ShellText, shell_texts
from plugproof.analysis.shell import literal_word
from plugproof.model.definition import Definition
from plugproof.model.subject import Subject


def following_for(definition: Definition) -> Following:
    return Following(definition.owner, definition.folder if definition.kind == "skill" else None)


def follow_step(page: Page, step: ShellText, into_scripts: bool = True) -> Following:
    following = following_for(page.definition)
    following.reads_files = into_scripts
    following.read("shell", Code(step.snippet, stdin_is_payload=False), Flow(), literal_word(step.snippet).at)
    return following


def steps_with(page: Page, pattern: str) -> Iterator[Following]:
    """What each shell step that holds the pattern does by itself."""
    for step in shell_texts(page.file, page.start) if re.search(pattern, page.file.text) and not page.teaches else ():
        if re.search(pattern, step.snippet.text):
            yield follow_step(page, step, into_scripts=False)


@lru_cache(maxsize=1)
def named_scripts(subject: Subject) -> dict[str, Definition]:
    """The subject's scripts that an instruction names, each with the definition that leads to it."""
    if not subject.definitions:
        return {}
    files = subject.tree.files(subject.path(".claude")) if subject.kind == "project" else subject.shipped
    suffixes = tuple(LANGUAGES)
    scripts = [path for path in files if path.endswith(suffixes)]
    found: dict[str, Definition] = {}
    for path in scripts:
        holder = next((skill for skill in subject.skills if path.startswith(f"{skill.folder}/".lstrip("/"))), None)
        name = posixpath.basename(path) if holder else subject.relative(path)
        for page in pages(subject):
            if (holder is None or page.definition is holder) and name in page.file.text:
                found[path] = page.definition
                break
    return found
