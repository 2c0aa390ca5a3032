"""Tell which files are credentials, and where a file holds a real token. Unlike masking, this must be sure."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise

_BY_NAME = (
    r"/(?:id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|[._]netrc|\.git-credentials|\.pgpass|\.htpasswd|\.vault-token"
    r"|\.credentials\.json|\.claude\.json|\.aws/credentials|\.kube/config|\.docker/config\.json|gh/hosts\.yml"
    r"|\.cargo/credentials(?:\.toml)?|\.gem/credentials|application_default_credentials\.json|credentials\.tfrc\.json"
    r"|[^/]*\.(?:p12|pfx|jks|keystore|ppk|kdbx))$"
)
# Settings that may ship, unless they hold a login.
_MAY_HOLD_LOGIN = (".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc", ".my.cnf", ".s3cfg", ".boto", "bunfig.toml")
_LOGIN = rb"(?i)(?:_auth|token|authident|password|secret_(?:access_)?key)\"? *[=:] *+[\"']?+[^\s$<\"']"
_KEY_START = rb"-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BODY = rb"(?:[\s\"'+,]|\\[nr]|[A-Z][\w-]{1,20}: [^\n\\]{0,99}){0,99}+([A-Za-z\d+/]{60,})"
_MOST_BYTES = 4_000_000  # of one file, searched for a key
# In each pattern, group 1 is the part that is random.
_TOKENS = {
    "an Anthropic key": rb"sk-ant-[a-z]{3,5}\d\d-([\w-]{32,})",
    "an OpenAI key": rb"sk-(?:(?:proj|svcacct|admin)-|(?=[A-Za-z\d]{48}\b))([\w-]{40,})",
    "a GitHub token": rb"g(?:h[pousr]|ithub_pat)_(\w{36,})",
    "a GitLab token": rb"glpat-([\w-]{20,})",
    "a Slack token": rb"xox[abprs]-(?:\d{6,15}-){1,3}([A-Za-z\d]{24,})",
    "a Slack webhook": rb"hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/(\w{24})",
    "a Stripe key": rb"[sr]k_live_([A-Za-z\d]{24,})",
    "an AWS key": rb"A[KS]IA([A-Z2-7]{16})\b",
    "a Google key": rb"AIza([\w-]{35})(?![\w-])",
    "an npm token": rb"npm_([A-Za-z\d]{36})\b",
    "a PyPI token": rb"pypi-AgE([\w-]{50,})",
    "a Hugging Face token": rb"hf_([A-Za-z]{34})\b",
}


def credential_file(path: str) -> str:
    """Why the file at this path on disk must not ship, or nothing. A link counts as what it leads to, too."""
    names = [name.replace(os.sep, "/").lower() for name in (path, os.path.realpath(path))]
    if any(name.endswith("/.claude/settings.local.json") for name in names):
        return "one person's settings, which may hold secrets"
    with open(path, "rb") as stream:
        content = stream.read(_MOST_BYTES)
    if _holds_key(content):
        return "holds a private key"
    holds_login = any(name.endswith(_MAY_HOLD_LOGIN) for name in names) and re.search(_LOGIN, content)
    return "a file of credentials" if holds_login or any(re.search(_BY_NAME, name) for name in names) else ""


def _holds_key(content: bytes) -> bool:
    """A file that starts as a key is one. Further on, a key needs a real body: guides quote the heading."""
    if re.match(rb"\s*" + _KEY_START + rb"\s+[A-Za-z\d+/=]+\s", content):
        return True
    return any(len(set(match[1])) > 12 for match in re.finditer(_KEY_START + _KEY_BODY, content))


def tokens_in(path: str) -> Iterator[tuple[int, str]]:
    """The line and kind of each token that is no placeholder."""
    with open(path, "rb") as stream:
        content = stream.read()
    found = [
        (match.start(), kind)
        for kind, pattern in _TOKENS.items()
        for match in re.finditer(pattern, content)
        if not re.match(rb"[A-Za-z\d+]", content[max(match.start() - 1, 0) : match.start()]) and _is_random(match[1])
    ]
    line, last = 1, 0
    for start, kind in sorted(found):
        line, last = line + content.count(b"\n", last, start), start
        yield line, kind


def _is_random(body: bytes) -> bool:
    """Placeholders have telling words, few different characters, or runs such as abc and 123."""
    if re.search(rb"(?i)example|sample|placeholder|dummy|fake|your|secret|token|redacted|test|xxxx|0000", body):
        return False
    runs = sum(second - first in (0, 1) for first, second in pairwise(body.lower()))
    return len(set(body)) >= min(len(body) // 2, 14) and runs < len(body) * 0.35
