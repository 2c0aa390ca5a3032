"""Mask the credentials in a text, before it is shown or stored."""

import re
from functools import lru_cache
from typing import Any

# In each pattern, group 1 is the secret.
_TOKEN = (
    r"(?:[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-ant-|\b(?:sk-|xapp-|npm_|hf_|pypi-|A[KS]IA|AIza|eyJ))"
    r"(?=[\w.-]{0,99}[\dA-Z])([\w.-]{12,})"
)
_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|api[_-]?key|access[_-]?key|private[_-]?key|credentials?|[_-]key|[_-]pat)"
)
_VALUE = r"([^\s\"'\\$<{(`&,;*…][^\s\"'\\&,;`]{5,})"
_QUOTE = r"(?:\\?[\"'])"
_SECRETS = (
    _TOKEN,
    r"://[^\s/:@\"']*:([^\s/@\"'$]+)@",
    r"://([\w-]{20,})@",
    r"\b(?i:bearer|basic|token) +(?=[\w.~+/=-]*[\d=])([\w.~+/=-]{8,})",
    rf"(?i:{_NAME}|[?&](?:key|sig|signature|auth)){_QUOTE}?(?:=| *= *(?={_QUOTE})|: *(?={_QUOTE}|\S{{0,99}}\d))"
    rf"{_QUOTE}?{_VALUE}",
    rf"--(?i:[a-z-]{{0,30}}{_NAME})(?:\\?\", *\\?\"| +[\"']?)(?!-){_VALUE}",
    r"(?:-u|--user) +[\"']?[\w.@-]+:([^\s\"'$]+)",
    r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{12,})",
)
# Nearly all text has none of these, which spares compiling and running the patterns.
_SIGNS = r"(?i)sk-|k_live|[_-](?:key|pat)|gh[pousr]_|pat[_-]|xox|xapp|npm_|hf_|pypi-|a[ks]ia|aiza|eyj|://|bearer|basic|token|secret"
_SIGNS += r"|pass|key|cred|sig|auth|-u |--user|hooks\.slack|webhooks"


@lru_cache(maxsize=4096)
def mask(text: str) -> str:
    """The length stays the same, so that columns hold."""

    def hide(match: re.Match[str]) -> str:
        return (
            match[0][: match.start(1) - match.start()] + "*" * len(match[1]) + match[0][match.end(1) - match.start() :]
        )

    for pattern in _SECRETS if re.search(_SIGNS, text) else ():
        text = re.sub(pattern, hide, text)
    return text


def masked(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: masked(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [masked(item) for item in data]
    return mask(data) if isinstance(data, str) and len(data) > 11 else data
