"""What `policy init` wrote, and where it goes."""

from typing import Any

from plugproof.policy.aims import Plan
from plugproof.policy.deploy import deployed
from plugproof.policy.load import POLICY_FOLDERS
from plugproof.report.safe import safe
from plugproof.report.terminal import count, paint


def plan_document(plan: Plan, folder: str) -> dict[str, Any]:
    files = [{"path": path, "goes": {name: deployed(name, path) for name in POLICY_FOLDERS}} for path in plan.files]
    return {"out": folder, "systems": plan.systems, "files": files, "notes": plan.notes}


def plan_text(plan: Plan, folder: str) -> str:
    lines = [safe(f"Wrote {count(len(plan.files), 'file')} into {folder}.")]
    lines.append("Deploy them so that every user can read them and only an administrator can change them.")
    for system in POLICY_FOLDERS:
        caveat = f" (write it again with --os {system}: this copy holds paths for {plan.systems[0]})"
        lines += ["", paint(system, "bold") + ("" if system in plan.systems else caveat)]
        lines += [safe(f"  {deployed(system, path)}") for path in plan.files]
    notes = [f"{paint('note', 'cyan')}: {safe(note)}" for note in plan.notes]
    return "\n".join([*lines, "", *notes]).rstrip()
