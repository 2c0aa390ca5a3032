"""YAML frontmatter, read as leniently as Claude Code reads it."""

import json
import re
from typing import Any

from yaml12 import parse_yaml

from plugproof.model.value import Place, Problem, Route, Value
from plugproof.source import limits
from plugproof.source.text import File, Snippet


class YamlDocument:
    """The YAML between two offsets of a file. Places come from the layout, so they exist for lenient YAML too."""

    def __init__(self, file: File, start: int, end: int) -> None:
        self.file, self.start, self.end = file, start, end
        self.problem: Problem | None = None

    def place(self, route: Route) -> Place:
        whole = self.file.span(self.start, self.end)
        place = Place(whole, whole)
        for step in route:
            start, end = place.value.start, place.value.end
            member = self._key(step, start, end) if isinstance(step, str) else self._element(step, start, end)
            if member is None:
                break
            place = member
        return place

    def snippet(self, route: Route, text: str) -> Snippet:
        def locate(offset: int) -> int:
            """Quotes, escapes and folding only add characters, so the text is a subsequence of its source."""
            span = self.place(route).value
            position = span.start + span.text.startswith(("'", '"', "|", ">"))
            for character in text[:offset]:
                if not character.isspace():
                    position = self.file.text.find(character, position, span.end) + 1 or position
            if text[offset - 1 : offset].isspace() and offset < len(text):
                position = max(position, self.file.text.find(text[offset], position, span.end))
            return position

        return Snippet(text, self.file, locate)

    def _column(self, offset: int) -> int:
        return offset - self.file.text.rfind("\n", 0, offset) - 1

    def _block(self, start: int, end: int, stop: str) -> tuple[int, int]:
        """From `start` to the line that matches `stop`, without the white space around it."""
        match = re.compile(stop).search(self.file.text, start, end)
        text = self.file.text[start : match.start() if match else end]
        first = start + len(text) - len(text.lstrip()) if text.strip() else start
        return first, first + len(text.strip())

    def _key(self, key: str, start: int, end: int) -> Place | None:
        pattern = re.compile(rf"""(?<![^\s{{,])(["']?{re.escape(key)}["']?)[ \t]*:""")
        matches = list(pattern.finditer(self.file.text, start, end))
        if not matches:
            return None
        match = min(matches, key=lambda match: self._column(match.start()))
        indent = self._column(match.start())
        value = self._block(match.end(), end, rf"\n {{0,{indent}}}(?!-\s)[^\s#]")
        return Place(self.file.span(*match.span(1)), self.file.span(*value))

    def _element(self, index: int, start: int, end: int) -> Place | None:
        if self.file.text.startswith("[", start):
            items = re.compile(r""""[^"]*"|'[^']*'|\{[^}]*\}|[^,\s\]][^,\]]*""").finditer(
                self.file.text, start + 1, end
            )
            spans = [match.span() for match in items]
        else:
            dashes = list(re.compile(r"(?m)(?:^ *|(?<= ))(-)\s").finditer(self.file.text, start, end))
            indent = self._column(dashes[0].start(1)) if dashes else 0
            starts = [dash.end(1) for dash in dashes if self._column(dash.start(1)) == indent]
            spans = [self._block(offset, end, rf"\n {{0,{indent}}}[^\s#]") for offset in starts]
        return Place(*[self.file.span(*spans[index])] * 2) if index < len(spans) else None


def load_yaml(text: str) -> Any:
    """Raises ValueError."""
    if "&" in text and len(re.findall(r"(?m)(?:[:-]\s|[\[{,?]|^)\s*\*[^\s*]", text)) > limits.YAML_ALIASES:
        raise ValueError(f"it has more than the limit of {limits.YAML_ALIASES} aliases")
    return parse_yaml(text)


def split_frontmatter(file: File) -> tuple[Value, int]:
    """The frontmatter, which is false when there is none or it does not parse, and where the body starts."""
    match = re.match(r"---[ \t]*\n((?s:.*?))^---[ \t]*$\n?", file.text, re.MULTILINE)
    if match is None:
        return Value(YamlDocument(file, 0, 0)), 0
    document = YamlDocument(file, *match.span(1))
    try:
        try:
            raw = load_yaml(match[1])
        except ValueError:
            raw = load_yaml(_quote_plain_values(match[1]))
    except ValueError as error:
        line = re.search(r"line (\d+)", str(error))
        start = file.line_starts[min(int(line[1]), len(file.lines) - 1)] if line else match.start(1)
        reason = re.sub(r"^YAML parse error: | at byte .*", "", str(error))
        document.problem = Problem(reason, file.span(start, max(start, file.text.find("\n", start))))
        return Value(document), match.end()
    return Value(document, raw), match.end()


def _quote_plain_values(text: str) -> str:
    """Claude Code's second try: a one-line value that holds YAML punctuation is taken as a string."""

    def quote(match: re.Match[str]) -> str:
        value = match[2].strip()
        quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        if quoted or re.fullmatch(r"[|>][+-]?", value) or not re.search(r"[{}\[\]*&#!|>%@`]|: ", value):
            return match[0]
        return f"{match[1]}: {json.dumps(value, ensure_ascii=False)}"

    return re.sub(r"(?m)^([A-Za-z_-]+):[ \t]+(.+)$", quote, text)
