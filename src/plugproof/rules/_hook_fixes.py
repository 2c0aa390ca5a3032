"""The fixes of the hook rules. Each gives None where there is more than one right answer."""

import re
from collections.abc import Iterable, Sequence

from plugproof.analysis.hooks import behaviour_of
from plugproof.analysis.shell.outline import Word
from plugproof.analysis.syntax import At
from plugproof.host.events import EVENTS
from plugproof.host.matchers import exact_names, selects
from plugproof.host.tool_names import COWORK_SHELL
from plugproof.model.edits import add_type, in_string, wrap_in_list, wrap_members
from plugproof.model.hook import Hook, HookConfig
from plugproof.model.hook_shape import FIELDS, Fault, shape_faults
from plugproof.model.json_file import JsonDocument
from plugproof.model.value import Value
from plugproof.source.fix import Edit, Fix

STARTS_HOOK = "starts a hook that never ran"
STARTS_SCRIPT = "starts a script that could not run"
_PATH_TOKEN = r"CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|PROJECT_DIR)\b"
_VARIABLE = r"\$\w+|\$\{\w+(?::?-[\w./$-]*)?\}"
_PLAIN = r"[\w./@:=+,-]"


def _in_command(hook: Hook, at: At, text: str, title: str, risk: str = "") -> Fix | None:
    start = at.source.offset(at.start)
    if at.source.snippet.text != hook.command.string or "`" in hook.command.string:  # backticks nest quotes oddly
        return None
    return in_string(hook.command, [Edit(start, start + len(at.text), text)], title, risk)


def quote_token(hook: Hook, word: Word, token: At) -> Fix | None:
    """Quote the whole word when that changes nothing else. Otherwise the token alone, so that a glob stays one."""
    if not re.fullmatch(_VARIABLE, token.text):
        return None
    is_plain = re.fullmatch(rf"{_PLAIN}*", word.text.replace(token.text, "", 1))
    at = word.at if is_plain else token
    return _in_command(hook, at, f'"{at.text}"', "put it in double quotes")


def requote_token(hook: Hook, word: Word) -> Fix | None:
    """Only a path: other text in single quotes may be code for another program."""
    path = re.fullmatch(rf"([\w=-]*)'(\$(?:{_PATH_TOKEN}|\{{{_PATH_TOKEN}\}})(?:{_PLAIN}| )*)'({_PLAIN}*)", word.text)
    return path and _in_command(hook, word.at, '{}"{}"{}'.format(*path.groups()), "use double quotes", STARTS_SCRIPT)


def brace_argument(hook: Hook, word: Word) -> Fix | None:
    value = next((value for value in hook.handler["args"].elements() if value.string == word.value), hook.command)
    bare = re.finditer(rf"\$({_PATH_TOKEN})", value.string) if value.string == word.value else ()
    return in_string(value, [Edit(*match.span(), f"${{{match[1]}}}") for match in bare], "add braces", STARTS_SCRIPT)


def respell_matcher(hook: Hook, dead: Iterable[str], known: Sequence[str]) -> Fix | None:
    """Correct the case of names in branches that select nothing, and put bars between names that have spaces."""
    matcher, names = hook.matcher.string, {name.lower(): name for name in known}
    edits = []
    for branch in dead:
        spelt = re.sub(r"(?<![\w\\])\w+", lambda word: names.get(word[0].lower(), word[0]), branch)
        if exact_names(matcher) is not None and all(word in known for word in spelt.split()):
            spelt = "|".join(spelt.split())
        place = re.search(rf"(?:^|[|,]) *({re.escape(branch)}) *(?:$|[|,])", matcher)
        takes_arguments = re.search(r"\w\(", spelt)
        if place and spelt != branch and not takes_arguments and any(selects(spelt, name) for name in known):
            edits.append(Edit(*place.span(1), spelt))
    title = "write " + " and ".join(edit.text for edit in edits)
    return in_string(hook.matcher, edits, title, "runs the hook where it never ran")


def add_shell_name(hook: Hook, name: str) -> Fix | None:
    """Bash selects Cowork's shell already, through an alias, so naming that one starts nothing."""
    matcher = hook.matcher.string
    group = (other for other in hook.owner.hooks if other.group.raw is hook.group.raw)
    if name != COWORK_SHELL and any(_passes_by(other, name) for other in group):
        return None
    added = f"|{name}" if exact_names(matcher) is not None else f"|^{name}$"
    end = len(matcher.removesuffix(f"|{COWORK_SHELL}"))
    risk = "" if name == COWORK_SHELL else f"hands the hook {name} commands, which it never saw"
    return in_string(hook.matcher, [Edit(end, end, added)], f"add {name} to the matcher", risk)


def _passes_by(hook: Hook, tool: str) -> bool:
    """Whether its `if` or its script would still take Bash alone, so that a wider matcher only hides the gap."""
    tested = {name for test in behaviour_of(hook).comparisons if test.keys == ("tool_name",) for name in test.literals}
    return hook.handler["if"].string.startswith("Bash") or ("Bash" in tested and tool not in tested)


def respell_event(config: HookConfig, name: str, groups: Value) -> Fix | None:
    """Only the case, and only over sound entries: a bad one under a guard event would stop the whole plugin."""
    meant = next((event for event in EVENTS if event.lower() == name.lower()), None)
    is_for_another_tool = config.origin == "file" and "version" in config.document
    if not meant or meant in config.events or is_for_another_tool or not isinstance(groups.document, JsonDocument):
        return None
    spellings = sum(key.lower() == name.lower() for key, _ in config.events.items())
    renamed = HookConfig(config.owner, "manifest", config.document, Value(groups.document, {meant: groups.raw}))
    if spellings > 1 or any(shape_faults(renamed)):
        return None
    file, start, end = groups.key_span
    return Fix(f"write {meant}", STARTS_HOOK, file.path, (Edit(start, end, f'"{meant}"'),))


def reshape(config: HookConfig, fault: Fault) -> Fix | None:
    """Add the wrapper or the `type` that an entry lacks."""
    entry, table = fault.entry, config.events.route
    if entry.route[: len(table)] != table:
        events = [key for key, _ in config.document.items() if key in EVENTS]
        return wrap_members(config.document, events, "hooks", STARTS_HOOK) if events else None
    if fault.at is not entry or not entry.is_object:
        return None
    match entry.route[len(table) :]:
        case (event,) if event in EVENTS and ("hooks" in entry or _handler_type(entry, "matcher")):
            return wrap_in_list(entry, STARTS_HOOK)
        case (_, _) if _handler_type(entry["hooks"]):
            return wrap_in_list(entry["hooks"], STARTS_HOOK)
        case (_, _) if _handler_type(entry, "matcher"):
            keys = [key for key, _ in entry.items() if key != "matcher"]
            return wrap_members(entry, keys, "hooks", STARTS_HOOK, in_list=True)
        case (_, _, "hooks", _) if "type" not in entry and (kind := _handler_type(entry)):
            return add_type(entry, kind, STARTS_HOOK)
    return None


def _handler_type(entry: Value, *beside: str) -> str | None:
    """The one type that the keys fit. A foreign key, such as `"enabled": false`, fits none."""
    keys = {key for key, _ in entry.items()} - {"type", "description", *beside}
    fitting = [
        kind
        for kind, fields in FIELDS.items()
        if keys <= fields.keys() and keys & {"command", "url", "tool", "prompt"} and entry["type"].string in ("", kind)
    ]
    return fitting[0] if len(fitting) == 1 else None
