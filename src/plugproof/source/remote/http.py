"""Downloads, within a size limit, with a token that goes to one origin only."""

import os
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from plugproof.errors import PlugproofError
from plugproof.source.remote.spec import without_login
from plugproof.version import VERSION

if TYPE_CHECKING:
    import httpx

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Token(NamedTuple):
    """The name of the variable that holds a bearer token, and a URL of the origin that it is for."""

    variable: str
    url: str

    def header_for(self, url: str) -> str | None:
        if _origin(url) != _origin(self.url):
            return None
        if not url.startswith("https:") and urlsplit(url).hostname not in _LOOPBACK:
            raise PlugproofError(f"the token in {self.variable} is sent only over https")
        value = os.environ.get(self.variable, "").strip()
        if not (value and value.isascii() and value.isprintable()):
            raise PlugproofError(f"set {self.variable} to the token for {urlsplit(self.url).hostname}")
        return f"Bearer {value}"


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def http_client(headers: dict[str, str], **options: Any) -> "httpx.Client":
    """It goes through the proxy that the environment names."""
    import httpx

    try:
        return httpx.Client(headers={"user-agent": f"plugproof/{VERSION}", **headers}, **options)
    except (ValueError, httpx.InvalidURL):  # whose text would show the proxy's login
        raise PlugproofError(
            "ALL_PROXY, HTTPS_PROXY, HTTP_PROXY or NO_PROXY is not valid; a proxy starts with http://, https:// or socks5://"
        ) from None


def download(
    url: str,
    into: IO[bytes],
    most: int,
    token: Token | None = None,
    advance: Callable[[int, int | None], None] = lambda done, total: None,
) -> None:
    import httpx
    import socksio

    shown, schemes = without_login(url), set[str]()

    def authorize(request: httpx.Request) -> None:  # asked again at each redirect
        if "https" in schemes and request.url.scheme != "https":
            raise PlugproofError(f"{shown} redirects from https to {without_login(str(request.url))}, which is refused")
        schemes.add(request.url.scheme)
        if token:
            request.headers.pop("authorization", None)
            if header := token.header_for(str(request.url)):
                request.headers["authorization"] = header

    headers = {"accept-encoding": "identity"}
    too_large = PlugproofError(f"{shown} is larger than the limit of {most >> 20:,} MiB")
    try:
        with (
            http_client(headers, follow_redirects=True, timeout=30, event_hooks={"request": [authorize]}) as client,
            client.stream("GET", url) as response,
        ):
            if not response.is_success:
                raise PlugproofError(f"{shown} answered {response.status_code} {response.reason_phrase}")
            total, done = int(response.headers.get("content-length", 0)), 0
            if total > most:
                raise too_large
            for chunk in response.iter_bytes():
                if (done := done + into.write(chunk)) > most:
                    raise too_large
                advance(done, total or None)
    except (httpx.HTTPError, httpx.InvalidURL, socksio.SOCKSError, ValueError) as error:
        raise PlugproofError(
            f"{shown} cannot be fetched: {str(error).replace(url, shown) or type(error).__name__}"
        ) from None
