"""Mask the credentials in a text, before it is shown or stored. Only known shapes are found."""

import re
from functools import lru_cache
from typing import Any

# In each pattern, group 1 is the secret.
_TOKEN = (
    r"(?:[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-ant-|\b(?:sk-|xapp-|npm_|hf_|pypi-|A[KS]IA|AIza|eyJ))"
    r"(?=[\w.-]{0,99}[\dA-Z])([\w.-]{12,})"
)
_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|api[_-]?key|access[_-]?key|private[_-]?key|credentials?|[_-]key|[_-]pat"
    r"|_pass|_pwd|_auth)"
)
_VALUE = r"([^\s\"'\\$<{(`&,;*…][^\s\"'\\&,;`]{5,})"
_QUOTE = r"(?:\\?[\"'])"
_SPACE = r"(?:\\?[\"']?,? ++|\\?[\"'],)"  # between words, on a command line or in a list
_WORD = r"(?:\\?[\"'])?+(?![-$<{(`*…])((?<=')[^'\n]++|(?<=\")[^\"\\\n]++|[^\s\"'\\;&|`]++)"
# Clients, and the options by which they take a password.
_PASSWORD_OPTIONS = {
    r"mysql\w{0,9}|mariadb(?:-\w{1,9})?|7z[az]?|unrar": "-p",
    r"mongo\w{0,9}|(?:docker|podman|az|oc|cf|registry|skopeo)\W{1,4}login": rf"-p{_SPACE}(?![\d.]{{1,15}}:\d)",
    r"redis-cli|valkey-cli": rf"(?:-a|--pass){_SPACE}",
    r"sqlcmd|bcp|mosquitto_[ps]ub|zip|unzip|ipmitool": rf"-P{_SPACE}?",
    r"ldap[a-z]{3,6}": rf"-w{_SPACE}",
    r"openssl": rf"(?:-k{_SPACE}|-pass(?:in|out|word)?{_SPACE}{_QUOTE}?pass:)",
    r"keytool|jarsigner": rf"-[a-z]{{0,4}}(?:store|key)pass{_SPACE}",
    r"smbclient": rf"-U{_SPACE}[^\s%]{{1,99}}%",
    r"curl": rf"(?:-b|--cookie){_SPACE}(?=[^\s=]{{1,99}}=)",
}
_HEADER = r"(?i:authorization|x-auth(?:entication)?|x-[a-z-]{1,30}-auth|x-session(?:-id)?)"
_SCHEME = r"(?i:(?:bearer|basic|token|digest|apikey|bot|key)\b *)?+"
_SECRETS = (
    r"-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:[\w+/=\s:,]|\\+[nr]|-(?!-))++)",
    # One line of a key, as a diff or an excerpt shows it.
    r"(?m)^[-+ ]? *+(?=\S{0,70}[A-Z])(?=\S{0,70}[a-z])(?=\S{0,70}\d)([A-Za-z\d+/]{64}|[A-Za-z\d+/]{70})$",
    *(
        rf"\b(?:{client})(?=[\s\"'\\])[^\n;|&]{{0,300}}?[\s\"']{option}(?![\"']?[\s,\]]){_WORD}"
        for client, option in _PASSWORD_OPTIONS.items()
    ),
    rf"\bsshpass{_SPACE}(?:{_QUOTE}?-v{_SPACE})?{_QUOTE}?-p{_SPACE}?{_WORD}",
    rf"[\"']{_HEADER}{_QUOTE}?: *+{_QUOTE}?{_SCHEME}{_VALUE}",
    rf"\b{_HEADER}: *+{_QUOTE}?{_SCHEME}(?=\S{{0,99}}\d){_VALUE}",
    rf"\b(?i:cookie){_QUOTE}?: *+{_QUOTE}?[\w.-]{{1,99}}=([^\s\"'\\$<{{…][^\n\"'\\]*+)",
    rf"[\"'](?i:cookie){_QUOTE}: *+{_QUOTE}([\w.%+/-]{{6,}}+)(?!=)",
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
_SIGNS += (
    r"|pass|key|cred|sig|auth|-u |--user|hooks\.slack|webhooks|_pwd|cookie|x-session|[\s\"']-[pawkbu]|[a-z\d+/]{64}"
)


@lru_cache(maxsize=4096)
def mask(text: str) -> str:
    """The length stays the same, so that columns hold."""

    def hide(match: re.Match[str]) -> str:
        hidden = re.sub(r"[^\r\n]", "*", match[1])
        return match[0][: match.start(1) - match.start()] + hidden + match[0][match.end(1) - match.start() :]

    for pattern in _SECRETS if re.search(_SIGNS, text) else ():
        text = re.sub(pattern, hide, text)
    return text


def masked(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: masked(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [masked(item) for item in data]
    return mask(data) if isinstance(data, str) and len(data) > 8 else data
