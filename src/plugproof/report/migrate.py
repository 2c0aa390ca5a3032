"""A migration as text and as JSON."""

import re
from typing import Any

from plugproof.analysis.adapter import INTERPRETER
from plugproof.migrate.plan import Awakened, Plan
from plugproof.report.safe import safe
from plugproof.report.terminal import count, paint
from plugproof.source.changes import diff_text


def _diff_lines(plan: Plan) -> list[str]:
    """A token that moves into a header is masked whatever it looks like."""
    text = diff_text(plan.tree, plan.changes).replace("\r\n", "\n")
    text = re.sub(r'(?<="Bearer )[^"$\n]+', lambda token: "*" * len(token[0]), text)
    return [safe(line) for line in text.split("\n")[:-1]]


def migration_document(plan: Plan, written: bool) -> dict[str, Any]:
    tree = plan.tree
    return {
        "written": written,
        "changes": [
            {
                "path": tree.show(change.path),
                "action": "delete" if change.content is None else "edit" if tree.kind(change.path) else "create",
            }
            for change in plan.changes
        ],
        "awakened": [hook._asdict() for hook in plan.awakened],
        "no_equivalent": [remark._asdict() for remark in dict.fromkeys(plan.no_equivalent)],
        "notes": [remark._asdict() for remark in dict.fromkeys(plan.notes)],
        "adapters": [{"path": path, "interpreter": INTERPRETER} for path in plan.adapters],
        "diff": "".join(line + "\n" for line in _diff_lines(plan)),
    }


def _hook_line(hook: Awakened) -> str:
    where = f"{hook.event} on {hook.matcher}" if hook.matcher else hook.event
    return f"{hook.path}: {where}: {hook.command}" + (" (through the adapter)" if hook.adapter else "")


def migration_text(plan: Plan, written: bool) -> str:
    blocks = ["\n".join(paint(line, {"+": "green", "-": "red"}.get(line[:1])) for line in _diff_lines(plan))]
    needs = f"needs {INTERPRETER} wherever the hooks run; without it, the PreToolUse hooks behind it block"
    sections = {
        "Dormant hooks that come to life. Read them first": list(map(_hook_line, plan.awakened)),
        "No equivalent": [f"{path}: {message}" for path, message in dict.fromkeys(plan.no_equivalent)],
        "Notes": [
            *(f"{path} {needs}" for path in plan.adapters),
            *(f"{path}: {message}" for path, message in dict.fromkeys(plan.notes)),
        ],
    }
    for title, lines in sections.items():
        if lines:
            blocks.append("\n".join([paint(f"{title}:", "bold"), *(f"  {safe(line)}" for line in lines)]))
    files = count(len(plan.changes), "file")
    if not plan.changes:
        blocks.append("Nothing to change.")
    elif written:
        blocks.append(f"Changed {files}. Run plugproof check next.")
    else:
        blocks.append(f"Would change {files}. Nothing was written; add --write.")
    return "\n\n".join(filter(None, blocks))
