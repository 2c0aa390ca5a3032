"""The files that a local script needs beside it once it is deployed. Only what its code leads to is taken along."""

import glob
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from plugproof.analysis.behaviour import Effect, Import
from plugproof.analysis.hooks import behaviour_of
from plugproof.analysis.values import Probe
from plugproof.errors import PlugproofError
from plugproof.host.launchers import NODE_MODULES
from plugproof.host.settings import in_policy_folder
from plugproof.model.hook import HookConfig
from plugproof.model.json_file import parse_json
from plugproof.model.policy import MAIN_FILE, Policy
from plugproof.policy.deploy import deployed, is_for_users
from plugproof.source.local import shown
from plugproof.source.text import File, Span
from plugproof.source.tree import Tree

# In the languages that the analysis does not read: a script's own folder, and then a name on the same line.
_BESIDE_ITSELF = (
    r"(?i)(?:\$\{?PSScriptRoot\}?\)?|\b__dir__|\brequire_relative|\$FindBin::(?:Real)?Bin|%~dp0)"
    r"""(?:\s+-ChildPath)?[\s,+(}"'\\/]*+([\w.][\w.\\/-]*)"""
)
_UNREAD_LANGUAGES = (".ps1", ".psm1", ".rb", ".pl", ".pm", ".cmd", ".bat")
_OF_ANY_PROJECT = r"\..*|package\.json|pyproject\.toml|(?:README|CLAUDE|AGENTS)\.md"  # a hook may well read the user's
_STOCK_INTERPRETER = r"(?:/usr/bin/|/bin/)?(?:python[\d.]*|py|node|(?:ba|da|z)?sh)(?:\.exe)?"
_OPEN_PART = r"[*?…]|\$\{[^}]*\}|<[\w.]+>"


class Needs:
    """`files` are absolute. `problems` would break the deployed hook; `doubts` say what may be lacking."""

    def __init__(self, scripts: Sequence[Path], given: Sequence[str]) -> None:
        self.files = set(scripts)
        self.problems: list[str] = []
        self.doubts: list[str] = []
        for path in given:
            if not os.path.exists(path):
                raise PlugproofError(f"--with {path} does not exist")
            self.files.update(_files_in(Path(os.path.abspath(path))))
        self.given = self.files - set(scripts)
        self._top = _highest_listable(scripts[0].parent)
        self._folders = sorted({script.parent for script in scripts})
        self._loose_ends: list[tuple[Span, str]] = []

    def place(self, path: Path) -> str:
        """The analysis takes the policy folder for the top of the tree, so there it finds the file at this place."""
        return deployed("linux", Path(os.path.relpath(path, self._top)).as_posix())

    def follow(self, command: Sequence[str]) -> None:
        """`command` names each script by its `place`."""
        handler = {"type": "command", "command": command[0], "args": command[1:]}
        settings = parse_json(File(MAIN_FILE, json.dumps({"hooks": {"PreToolUse": [{"hooks": [handler]}]}})))
        owner = Policy(Tree(str(self._top), packed=True), "")
        [hook] = HookConfig(owner, "settings", settings, settings["hooks"]).hooks
        behaviour = behaviour_of(hook)
        for path in behaviour.files:
            self.files.update([self._top / path, *self._markers(self._top / path)])
        for script in sorted(self.files - self.given):
            self._scan_unread_language(script)
        for effect in behaviour.effects:
            if effect.kind == "read":
                self._take(effect)
        for gap in behaviour.gaps:
            if gap.hides_own_code and gap.kind in ("computed", "limit") and not self.given:
                self._fail(gap.at.span, f"was not followed ({self._plain(gap.reason)}). Name what it needs in --with")
        self._loose_ends += [(gap.at.span, gap.reason) for gap in behaviour.gaps if gap.hides_code]
        unfollowed: dict[str, Span] = {}
        for span, reason in self._loose_ends:
            if missed := next(self._uncopied(span), None):
                how = "Name it from the script's own folder, or pass --with"
                self._fail(span, f"names {shown(str(missed))}, which was not copied. {how}")
            elif reason:
                unfollowed.setdefault(self._plain(reason), span)
        self.doubts += [f"{self._where(span)} was not followed: {reason}." for reason, span in unfollowed.items()]
        if unfollowed:
            self.doubts.append("If the code that was not followed needs more files, name them in --with.")
        if re.fullmatch(_STOCK_INTERPRETER, command[0]) or command[0] in map(self.place, self.files):
            self._judge_packages(behaviour.imports)

    def _judge_packages(self, imports: Sequence[Import]) -> None:
        """An interpreter as it comes has only its standard library."""
        for one in imports:
            if one.path is None and one.form != "source" and not _is_standard(one):
                what = f"imports {one.name}, which does not come with {'Python' if one.form == 'python' else 'Node'}"
                if one.when.may_fail:
                    self.doubts.append(f"{self._where(one.at.span)} {what}, and may be absent.")
                else:
                    how = "Bundle it or put it beside the script, or start the hook with an interpreter that has it"
                    self._fail(one.at.span, f"{what}, so the hook fails where it is absent. {how}, by its full path")

    def _plain(self, reason: str) -> str:
        """With paths as from the script's folder."""
        place = self.place(self._folders[0])
        return reason.replace(f"{place}/", "").replace(f"{in_policy_folder(place)}/", "")

    def _markers(self, script: Path) -> Iterator[Path]:
        """Files that no line names, but that decide how the script is loaded."""
        if script.suffix == ".py":
            inner = (folder for folder in script.parents if not self._holds_script(folder))
            yield from filter(Path.is_file, (folder / "__init__.py" for folder in inner))
        elif "node_modules" in script.parts:  # they say which file a package's name leads to
            inner = (folder for folder in script.parents if "node_modules" in folder.parts)
            yield from filter(Path.is_file, (folder / "package.json" for folder in inner))
        elif script.suffix in (".js", ".ts"):
            package = next(filter(Path.is_file, (folder / "package.json" for folder in script.parents)), None)
            if package and re.search(rb'"type"\s*:\s*"module"', package.read_bytes()):
                yield package

    def _holds_script(self, folder: Path) -> bool:
        return any(own.is_relative_to(folder) for own in self._folders)

    def _scan_unread_language(self, script: Path) -> None:
        if script.suffix.lower() not in _UNREAD_LANGUAGES:
            return
        text = script.read_bytes().replace(b"\0", b"").decode(errors="replace")  # PowerShell's may be UTF-16
        for name in re.findall(_BESIDE_ITSELF, text):
            path = Path(os.path.normpath(script.parent / name.replace("\\", "/")))
            path = path if os.path.exists(path) else Path(f"{path}{script.suffix}")
            for file in set() if self._holds_script(path) else set(_files_in(path)) - self.files:
                self.files.add(file)
                self._scan_unread_language(file)

    def _take(self, effect: Effect) -> None:
        """What a script reads from beside itself is copied. From elsewhere on this machine it cannot be."""
        read, span, when = effect.target.shown, effect.at.span, effect.when
        if (inside := in_policy_folder(read)) is None:
            self._judge_outside(read, span)
            return
        if read in span.file.text:  # the script spells out a deployed place, so that is no place on this machine
            own = self._folders[0] / inside.removeprefix("hooks/")
            if inside.startswith("hooks/") and os.path.isfile(own):
                self.files.add(own)
            else:
                self.doubts.append(f"{self._where(span)} reads {read}, which was not copied.")
            return
        path = Path(os.path.normpath(self._top / inside))
        known, *open_end = re.split(_OPEN_PART, path.as_posix())
        if self._holds_script(Path(known)) and not any(part.strip("/") for part in open_end):
            if not self.given:
                self._fail(span, "reads beside itself, by a name that only a run could tell. Name the files in --with")
        elif open_end:
            matches = glob.glob("*".join(map(glob.escape, (known, *open_end))))
            self.files.update(file for match in matches for file in _files_in(Path(match)))
        elif os.path.exists(path):
            self.files.update(_files_in(path))
        elif when.may_fail or Probe("file", read) in when.tested:
            self.doubts.append(f"{self._where(span)} may read {shown(str(path))}, which is not here to copy.")
        else:
            self._fail(span, f"reads {shown(str(path))}, which is not here to copy")

    def _judge_outside(self, read: str, span: Span) -> None:
        if re.search(_OPEN_PART, read):
            self._loose_ends.append((span, ""))
        elif is_for_users(read) and os.path.isfile(read):
            self._fail(span, f"reads {read}, which other machines lack. Put it beside the script, and read it there")
        elif not os.path.isabs(read) and any(self._is_companion(folder / read) for folder in self._folders):
            self._fail(span, f"reads {read} from the user's project, where a hook starts. Read it beside the script")

    def _uncopied(self, span: Span) -> Iterator[Path]:
        """What a line names where the analysis lost the thread is most likely needed, if it lies near the script."""
        line = span.file.text.split("\n")[span.line - 1]
        for folder in self._folders:
            named = (folder / name for name in re.findall(r"\w[\w./-]*", line))
            for path in (*filter(self._is_companion, named), *_packages_near(folder, line)):
                if path not in self.files and not any(file.is_relative_to(path) for file in self.given):
                    yield path

    def _is_companion(self, path: Path) -> bool:
        return os.path.isfile(path) and not re.fullmatch(_OF_ANY_PROJECT, path.name)

    def _fail(self, span: Span, what: str) -> None:
        self.problems.append(f"{self._where(span)} {what}.")

    def _where(self, span: Span) -> str:
        return "The hook" if span.path == MAIN_FILE else f"{shown(str(self._top / span.path))}:{span.line}"


def _is_standard(one: Import) -> bool:
    if one.form == "python":
        return one.name.partition(".")[0] in sys.stdlib_module_names
    return one.name.startswith("node:") or one.name.partition("/")[0] in NODE_MODULES


def _packages_near(folder: Path, line: str) -> Iterator[Path]:
    """The installed npm packages, and the Python packages of the same project, that a line imports."""
    for name in re.findall(r"""(?:require|import|from)[ (]*["']((?:@[\w.-]+/)?\w[\w.-]*)""", line):
        yield from filter(os.path.isdir, (up / "node_modules" / name for up in (folder, *folder.parents)))
    for name in re.findall(r"^\s*(?:from (?=\S+ import)|import (?!.*['\"]))(\w+)", line):
        yield from (up / name for up in (folder, *folder.parents[:2]) if any((up / name).glob("**/*.py")))


def _highest_listable(folder: Path) -> Path:
    """It stops below a name that the analysis would take for a variable or a pattern."""
    while folder != folder.parent and os.access(folder.parent, os.R_OK) and not re.search(r"[$*?]", folder.name):
        folder = folder.parent
    return folder


def _files_in(path: Path) -> Iterator[Path]:
    """The file itself, or all in the folder but version control and Python's caches."""
    for file in path.rglob("*") if os.path.isdir(path) else [path]:
        if os.path.isfile(file) and {".git", "__pycache__"}.isdisjoint(file.relative_to(path).parts):
            yield file
