"""skill.json, a skill file in the wrong case, and placeholders for arguments."""

import json
import re
from typing import Any

from plugproof.migrate.plan import Plan
from plugproof.model.frontmatter import split_frontmatter
from plugproof.model.plugin import is_skill_file
from plugproof.source.text import File
from plugproof.source.tree import join

_PLACEHOLDER = r"(?<![$\{])\{\{ ?(?P<name>input|files|args|arguments|ARGUMENTS) ?\}\}"
# Wider than CommonMark, which sees no fence after an <example> tag or a deep indent. Only as long a mark closes one.
_FENCE = r"^[ \t>]*+(?:[-*+] +|\d+[.)] +)?(?P<mark>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^[ \t>]*+(?P=mark)[`~]*[ \t]*$|\Z)"
_SPAN = r"(?<!`)(?P<ticks>`++)[^\n]+?(?<!`)(?P=ticks)(?!`)"


def migrate_skill(plan: Plan, folder: str) -> None:
    tree, target, sidecar = plan.tree, join(folder, "SKILL.md"), join(folder, "skill.json")
    names = [name for name in tree.entries(folder) if is_skill_file(name)]
    if not names:
        if tree.is_file(sidecar):
            plan.leave(sidecar, "there is no skill file beside it; left in place")
        return
    source = target if "SKILL.md" in names else join(folder, names[0])
    for other in (join(folder, name) for name in names):
        if other != source:
            plan.leave(other, "only SKILL.md is read; left in place")
    file = plan.file(source)
    text = _with_arguments(plan, file, is_skill=True)
    if tree.is_file(sidecar) and (source != target or "description" not in split_frontmatter(file)[0]):
        text = _with_sidecar(plan, File(source, text), sidecar)
    if text != file.text or source != target:
        plan.put(target, text, crlf=file.crlf)
    if source != target:
        plan.delete(source)


def migrate_command(plan: Plan, path: str) -> None:
    if (file := plan.read(path)) and (text := _with_arguments(plan, file, is_skill=False)) != file.text:
        plan.put(path, text, crlf=file.crlf)


def _with_sidecar(plan: Plan, file: File, sidecar: str) -> str:
    frontmatter, fields = split_frontmatter(file)[0], plan.table(sidecar)
    added = {
        key: fields[key]
        for key in ("name", "description")
        if isinstance(fields.get(key), str) and key not in frontmatter
    }
    rest = {key: value for key, value in fields.items() if key not in added and frontmatter[key].raw != value}
    lines = [f"{key}: {_yaml(value)}" for key, value in added.items()]
    if rest and "metadata" in frontmatter:
        plan.leave(sidecar, f"{', '.join(rest)} cannot join the metadata that the skill has; left in place")
        return _with_lines(plan, file, lines)
    if rest:
        lines += ["metadata:", *(f"  {_yaml(key)}: {_yaml(value)}" for key, value in rest.items())]
    if unknown := [key for key in rest if key != "version"]:
        plan.leave(sidecar, f"no equivalent for {', '.join(unknown)}; kept under metadata in SKILL.md")
    plan.delete(sidecar)
    return _with_lines(plan, file, lines)


def _yaml(value: Any) -> str:
    """Three hyphens would end the frontmatter, even in quotes."""
    is_word = isinstance(value, str) and re.fullmatch(r"[a-z]+(?:-[a-z0-9]+)*", value)
    if is_word and value not in ("true", "false", "null", "yes", "no", "on", "off"):
        return str(value)
    return json.dumps(value, ensure_ascii=False).replace("---", r"-\u002d\u002d")


def _with_lines(plan: Plan, file: File, lines: list[str]) -> str:
    """The text with more lines at the end of its frontmatter."""
    frontmatter, body = split_frontmatter(file)
    block = "".join(line + "\n" for line in lines)
    if not block:
        return file.text
    end = file.text.rfind("---", 0, body)
    text = file.text[:end] + block + file.text[end:] if body else f"---\n{block}---\n{file.text}"
    if frontmatter.problem or not split_frontmatter(File(file.path, text))[0].is_object:
        raise plan.refuse(file.path, "its frontmatter does not parse, or cannot take more keys")
    return text


def _with_arguments(plan: Plan, file: File, is_skill: bool) -> str:
    """A file that uses $ARGUMENTS already, fenced code, and a skill's inline code hold templates of their own."""
    if "{{" not in file.text or "$ARGUMENTS" in file.text:
        return file.text
    frontmatter, start = split_frontmatter(file)
    body = file.text[start:]
    pattern = re.compile("|".join([_FENCE, *([_SPAN] if is_skill else []), _PLACEHOLDER]), re.M | re.S)
    matches = list(pattern.finditer(body))
    used = {match["name"] for match in matches if match["name"]}
    names_files = "files" in used and len(used) > 1 and "arguments" not in frontmatter and "$files" not in body
    if any(match["mark"] and re.search(_PLACEHOLDER, match[0]) for match in matches):
        plan.note(file.path, "a placeholder in fenced code was left; if it means the arguments, write $ARGUMENTS")

    def real(match: re.Match[str]) -> str:
        if not match["name"]:
            return match[0]
        return "$files" if names_files and match["name"] == "files" else "$ARGUMENTS"

    text = file.text[:start] + pattern.sub(real, body)
    if not names_files:
        return text
    plan.note(file.path, "$files is the first argument, and $ARGUMENTS is all of them")
    return _with_lines(plan, File(file.path, text), ["arguments: [files]"])
