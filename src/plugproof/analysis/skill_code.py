"""The shell steps of skills, commands and agents, and the scripts that they lead to."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from plugproof.analysis.behaviour import Behaviour
from plugproof.analysis.files import LANGUAGES
from plugproof.analysis.follow import QUICK, Effort, Following
from plugproof.analysis.instructions import Page, pages
from plugproof.analysis.markdown import ShellText, shell_texts
from plugproof.analysis.values import SOMETHING, Mask, Values, token
from plugproof.model.definition import Definition
from plugproof.model.subject import Subject
from plugproof.source.text import Snippet

_PLACEHOLDER = re.compile(r"(?<![<\d])<[A-Za-z](?:[\w ./:,|@#=\"'-]{0,80}[\w./\"'])?>|\$ARGUMENTS(?:\[\d+\])?")
_REPLACED: dict[str, Values] = {
    name: (token(name),) for name in ("CLAUDE_PLUGIN_ROOT", "CLAUDE_SKILL_DIR", "CLAUDE_PLUGIN_DATA")
}


def following_for(definition: Definition, effort: Effort) -> Following:
    return Following(definition.owner, effort, definition.folder if definition.kind == "skill" else None)


def as_meant(step: ShellText) -> tuple[Snippet, Mask | None]:
    """Without its prompts and sample output, and with what the model or the host fills in as unknown parts."""
    text = step.snippet.text
    if step.form == "fence" and re.match(r"(?:\s*#.*\n)*\s*\$ ", text):
        lines = re.split(r"(?<!\\)\n", text)
        text = "\n".join(
            re.sub(r"^(\s*)\$", r"\1 ", one) if one.lstrip()[:2] == "$ " else re.sub(".", " ", one) for one in lines
        )
    masked = _PLACEHOLDER.sub(lambda found: SOMETHING * len(found[0]), text) if "<" in text or "$ARG" in text else text
    return step.snippet._replace(text=masked), Mask() if masked != text else None


def follow_step(page: Page, step: ShellText, effort: Effort, into_scripts: bool = True) -> Behaviour:
    following = following_for(page.definition, effort)
    following.enters_scripts = into_scripts
    snippet, mask = as_meant(step)
    return following.shell(snippet, mask=mask, variables=_REPLACED, is_sample=step.form != "inline")


def steps_with(page: Page, pattern: str) -> Iterator[Behaviour]:
    """What each shell step that holds the pattern does by itself."""
    for step in shell_texts(page.file, page.start) if re.search(pattern, page.file.text) and not page.teaches else ():
        if re.search(pattern, step.snippet.text):
            yield follow_step(page, step, QUICK, into_scripts=False)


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
