"""Make a plugin's text safe to show: credentials masked, control characters made visible."""

import json
import re
from typing import Any

from plugproof.source.secrets import mask, masked

_CONTROL = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_MARKUP = r"(?i)[\\`*_\[\]()<>|&~!#$:@]|(?<=www)\."


def safe(text: str) -> str:
    """One line for a terminal, of the same length."""
    text = mask(text).replace("\t", " ").replace("\n", " ")
    return text if text.isprintable() else re.sub(_CONTROL, "\ufffd", text)


def markdown_text(text: str) -> str:
    """One line for Markdown, with no markup, link or mention."""
    return re.sub(_MARKUP, r"\\\g<0>", safe(text))


def to_json(document: dict[str, Any]) -> str:
    """Every JSON document that a command prints."""
    return json.dumps({"format": 1, **masked(document)}, indent=2)
