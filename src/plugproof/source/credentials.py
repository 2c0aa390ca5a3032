"""Tell which files are credentials, and where a file holds a real token. Unlike masking, this must be sure."""

import os
import re
from collections.abc import Iterator

from plugproof.source.randomness import is_placeholder, looks_random

_BY_NAME = (
    r"/(?:id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|[._]netrc|\.git-credentials|\.pgpass|\.htpasswd|\.vault-token"
    r"|\.credentials\.json|\.claude\.json|\.aws/credentials|\.kube/config|\.docker/config\.json|gh/hosts\.yml"
    r"|\.cargo/credentials(?:\.toml)?|\.gem/credentials|application_default_credentials\.json|credentials\.tfrc\.json"
    r"|[^/]*\.(?:p12|pfx|jks|keystore|ppk|kdbx))$"
)
_TEMPLATES = (".example", ".sample", ".template", ".dist")
# Settings that may ship, unless they hold a login.
_MAY_HOLD_LOGIN = (".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc", ".my.cnf", ".s3cfg", ".boto", "bunfig.toml")
_LOGIN = r"(?i)(?:_auth|token|authident|password|secret_(?:access_)?key)\"? *[=:] *+[\"']?+[^\s$<\"']"
_KEY_START = r"-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
# Before the body may stand quotes, the marks of a comment, and headers.
_KEY = _KEY_START + r"(?:[\s\"'`+,#/*;>-]|\\[nr]|[A-Z][\w-]{1,20}: [^\n\\]{0,99}){0,99}+([A-Za-z\d+/]{60,})"
_MOST_BYTES = 4_000_000  # of one file, searched for a key while the files are chosen
# In each pattern, group 1 is the part that is random.
_TOKENS = {
    "an Anthropic key": r"sk-ant-[a-z]{3,5}\d\d-([\w-]{32,})",
    "an OpenAI key": r"sk-(?:(?:proj|svcacct|admin)-|(?=[A-Za-z\d]{48}\b))([\w-]{40,})",
    "an OpenRouter key": r"sk-or-v1-([\da-f]{64})\b",
    "an xAI key": r"xai-([A-Za-z\d]{80})\b",
    "a DigitalOcean token": r"do[opr]_v1_([\da-f]{64})\b",
    "a GitHub token": r"g(?:h[pousr]|ithub_pat)_(\w{36,})",
    "a GitLab token": r"glpat-([\w-]{20,})",
    "a Slack token": r"xox[abprs]-(?:\d{6,15}-){1,3}([A-Za-z\d]{24,})",
    "a Slack webhook": r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z\d]{8,20}/){2,3}(\w{24,})",
    "a Discord webhook": r"/api/webhooks/\d{17,20}/([\w-]{60,})",
    "a Telegram token": r":AA(?<=\d{8}:AA)([\w-]{33})(?![\w-])",
    "a Stripe key": r"[sr]k_live_([A-Za-z\d]{24,})",
    "a SendGrid key": r"SG\.[\w-]{22}\.([\w-]{43})(?![\w-])",
    "an AWS key": r"A[KS]IA([A-Z2-7]{16})\b",
    "a Google key": r"AIza([\w-]{35})(?![\w-])",
    "an npm token": r"npm_([A-Za-z\d]{36})\b",
    "a PyPI token": r"pypi-AgE([\w-]{50,})",
    "a Hugging Face token": r"hf_([A-Za-z]{34})\b",
}
# Of a JWT, the signature. A sample that is cut short does not count.
_VALUE = r"(?:eyJ[\w-]{9,999}\.[\w-]{9,4999}\.)?(?!eyJ)([\w+/-]{20,}+)(?![(\[]|\.[\w.])"
_QUOTE = r"\\?[\"']"
_ASSIGNED = rf"(?:{_QUOTE})? *(?::?=|:) *(?:{_QUOTE})?{_VALUE}"
_NAME = (
    r"(?:(?i:(?:api|access|account|secret|private|auth)[_-]?(?:key|token)|_token|secret|passw(?:or)?d)"
    r"|_KEY(?<!PUBLIC_KEY)(?<!ANON_KEY)(?<!SITE_KEY)(?<!CACHE_KEY))"
)
# Between a name and its value: a type, the tag of an element, or what leads to a default.
_OTHER_JOINT = rf"(?:: *\w+ *= *{_QUOTE}|>|(?:{_QUOTE}[\])]?)? *(?:,|\|\||\?\?|or) *{_QUOTE})"
# Of any vendor. Here group 1 must also look random.
_BY_PLACE = {
    "a secret": rf"{_NAME}{_ASSIGNED}",
    "a secret in code": rf"{_NAME}{_OTHER_JOINT}{_VALUE}",
    "a secret in a command": rf"--(?:[a-z-]{{0,30}}{_NAME}|token)(?:{_QUOTE},\s*| +)(?:{_QUOTE})?{_VALUE}",
    "a key in a URL": rf"[?&]key={_VALUE}",
    "a bearer token": rf"Bearer {_VALUE}",
    "a login": rf"Basic (?<=[\"' ]Basic ){_VALUE}",
    "a password in a URL": r"://[\w.%-]{0,99}:([^\s/@\"'$<{]{12,199})@",
    "a vendor's key": r"_(?<=[a-z]{2}_)(?=[a-z\d]{0,20}[A-Z])(?=[A-Z\d]{0,20}[a-z])([A-Za-z\d]{40,99})(?![\w+/=.-])",
}
_OUTSIDE_GUIDES = {"a token": rf"[Tt]oken(?<![?&;]token){_ASSIGNED}"}  # in a guide it is a sample of an answer
# Keys that are made to be published, a wallet's address, and the signature of the usual sample of a JWT.
_PUBLIC = r"\b(?:phc_|pk_|0x[\da-fA-F]{40}\b|SflKxwRJ)"


def holds_variables(name: str) -> bool:
    """Whether it is the name of an environment file."""
    name = name.lower()
    is_env = name == ".envrc" or name.endswith(".env") or name.startswith((".env.", ".env-", ".env_"))
    return is_env and not name.endswith(_TEMPLATES)


def credential_file(path: str) -> str:
    """Why the file at this path on disk must not ship, or nothing. A link counts as what it leads to, too."""
    names = [name.replace(os.sep, "/").lower() for name in (path, os.path.realpath(path))]
    if any(name.endswith("/.claude/settings.local.json") for name in names):
        return "one person's settings, which may hold secrets"
    text = _ascii_of(path, _MOST_BYTES)
    if re.match(rf"\W*{_KEY_START}\s+[A-Za-z\d+/=]+\s", text, re.ASCII) or any(_keys(text)):
        return "holds a private key"
    holds_login = any(name.endswith(_MAY_HOLD_LOGIN) for name in names) and re.search(_LOGIN, text)
    return "a file of credentials" if holds_login or any(re.search(_BY_NAME, name) for name in names) else ""


def tokens_in(path: str) -> Iterator[tuple[int, str]]:
    """The line and kind of each token or key that is no placeholder."""
    text = _ascii_of(path)
    found = {match.end(): "a private key" for match in _keys(text)}
    for kind, pattern in _TOKENS.items():
        for match in re.finditer(pattern, text, re.ASCII):
            is_inside_word = match[0][0].isalpha() and text[match.start() - 1 : match.start()].isalnum()
            if not is_inside_word and not is_placeholder(match[1]):
                found.setdefault(match.end(1), kind)
    for kind, pattern in (_BY_PLACE if path.lower().endswith(".md") else _BY_PLACE | _OUTSIDE_GUIDES).items():
        for match in re.finditer(pattern, text, re.ASCII):
            is_public = re.search(_PUBLIC, text[max(0, match.start(1) - 9) : match.end(1)])
            if looks_random(match[1]) and not is_placeholder(match[1]) and not is_public:
                found.setdefault(match.end(1), kind)
    line, last = 1, 0
    for end, kind in sorted(found.items()):
        line, last = line + text.count("\n", last, end), end
        yield line, kind


def _ascii_of(path: str, most: int = -1) -> str:
    """Without its zero bytes, ASCII reads the same in UTF-8, UTF-16 and UTF-32."""
    with open(path, "rb") as stream:
        return stream.read(most).replace(b"\0", b"").decode("ascii", "replace")


def _keys(text: str) -> Iterator[re.Match[str]]:
    """A key needs a real body: guides quote the heading."""
    return (match for match in re.finditer(_KEY, text) if len(set(match[1])) > 12)
