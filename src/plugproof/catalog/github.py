"""Find public repositories that hold a plugin or a marketplace, with GitHub's REST code search."""

import os
import re
import sys
import time
from typing import Any, NamedTuple

import httpx
import socksio

from plugproof.errors import PlugproofError
from plugproof.source.remote.http import Token, http_client
from plugproof.source.remote.spec import without_login

MANIFESTS = ("plugin.json", "marketplace.json")
RESULT_CAP = 1000  # for one query, however many match
PER_PAGE = 100
LARGEST_FILE = 384 * 1024  # larger ones are not indexed
TRIES = 4
LONGEST_WAIT = 15 * 60


class _StoppedError(Exception):
    """No further request is worth making."""


class _Page(NamedTuple):
    total: int
    incomplete: bool
    files: set[tuple[str, str]]
    public: set[str]
    next: str


def discover_repositories() -> tuple[list[str], list[str]]:
    """Sources of the form `gh:owner/repo`, and the reasons why there may be more."""
    variable = next((name for name in ("GITHUB_TOKEN", "GH_TOKEN") if os.environ.get(name, "").strip()), None)
    if variable is None:
        raise PlugproofError("GitHub's code search needs a token: set GITHUB_TOKEN or GH_TOKEN")
    token = Token(variable, (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/"))
    headers = {
        "accept": "application/vnd.github+json",
        "x-github-api-version": "2022-11-28",
    }
    with http_client(headers, timeout=60) as client:
        search = _Search(client, token)
        try:
            for name in MANIFESTS:
                search.collect(name, 0, LARGEST_FILE)
        except _StoppedError as error:
            if not search.repositories:
                raise PlugproofError(str(error)) from None
            search.problems.append(f"{error}, so the search stopped early")
    return sorted(f"gh:{name}" for name in search.repositories), list(dict.fromkeys(search.problems))


class _Search:
    def __init__(self, client: httpx.Client, token: Token) -> None:
        self.client, self.token = client, token
        self.repositories: set[str] = set()
        self.problems: list[str] = []
        self.pause = 0.0

    def collect(self, name: str, low: int, high: int) -> None:
        """Read every result for files of `low` to `high` bytes, in two halves if they are too many."""
        query = f"filename:{name} path:.claude-plugin size:{low}..{high}"
        first = httpx.QueryParams(q=query, per_page=PER_PAGE)
        page = self._page(f"{self.token.url}/search/code?{first}", query)
        total, files = page.total, set(page.files)
        if total > RESULT_CAP and low < high:
            middle = min((low + high) // 2, max(2 * low, 1024))  # nearly all manifests are small
            self.collect(name, low, middle)
            self.collect(name, middle + 1, high)
            return
        for _ in range(RESULT_CAP // PER_PAGE - 1):
            if not page.next:
                break
            page = self._page(page.next, query)
            files |= page.files
        if len(files) < total:
            self.problems.append(f'GitHub gave {len(files):,} of the {total:,} results for "{query}"')

    def _page(self, url: str, query: str) -> _Page:
        for _ in range(TRIES):
            page = _parse(self._get(url))
            self.repositories |= page.public
            if not page.incomplete:
                return page
        self.problems.append(f'GitHub ran out of time {TRIES} times on "{query}"')
        return page

    def _get(self, url: str) -> httpx.Response:
        for attempt in range(TRIES):
            self._wait()
            try:
                if (authorization := self.token.header_for(url)) is None:
                    raise _StoppedError("GitHub's link to the next page leads to another origin")
                response = self.client.get(url, headers={"authorization": authorization})
            except (httpx.InvalidURL, ValueError):
                raise _StoppedError(f"{without_login(url)} is not a valid URL") from None
            except (httpx.HTTPError, socksio.SOCKSError) as error:
                failure = f"{without_login(self.token.url)} does not answer: {type(error).__name__}"
                self.pause = 2**attempt
                continue
            self.pause = _pause(response, attempt)
            if response.is_success:
                return response
            failure = f"GitHub answered {response.status_code}: {_message(response)}"
            if response.status_code in (401, 403) and not self.pause:
                raise PlugproofError(f"the token in {self.token.variable} was refused. {failure}")
            if not self.pause:
                break
        raise _StoppedError(failure)

    def _wait(self) -> None:
        if self.pause > LONGEST_WAIT:
            raise _StoppedError(f"GitHub's rate limit lasts another {self.pause / 60:,.0f} minutes")
        if self.pause:
            print(f"waiting {self.pause:.0f} s before asking GitHub again", file=sys.stderr)
            time.sleep(self.pause)


def _pause(response: httpx.Response, attempt: int) -> float:
    """The seconds that must pass before the next request."""
    headers, status = response.headers, response.status_code
    if (after := headers.get("retry-after", "")).isdecimal():
        return max(float(after), 1)
    if headers.get("x-ratelimit-remaining") == "0" and status != 401:
        reset = headers.get("x-ratelimit-reset", "")
        return max(float(reset) - time.time(), 0) + 1 if reset.isdecimal() else 60
    if status == 429 or (status == 403 and "rate limit" in response.text.lower()):
        return 60 << attempt  # a secondary limit: a minute at least, and longer each time
    return 1 << attempt if status >= 500 or status == 408 else 0


def _message(response: httpx.Response) -> str:
    try:
        return str(response.json()["message"])[:200]
    except (ValueError, KeyError, TypeError):
        return response.reason_phrase


def _parse(response: httpx.Response) -> _Page:
    try:
        body = response.json()
        return _Page(
            int(body["total_count"]),
            bool(body["incomplete_results"]),
            {(item["repository"]["full_name"], item["path"]) for item in body["items"]},
            {item["repository"]["full_name"] for item in body["items"] if _is_public_manifest(item)},
            response.links.get("next", {}).get("url", ""),
        )
    except (ValueError, KeyError, TypeError):
        raise _StoppedError("GitHub's answer is not a search result") from None


def _is_public_manifest(item: dict[str, Any]) -> bool:
    """The token sees private repositories too, and `filename:` also matches longer names."""
    repository = item["repository"]
    return (
        repository["private"] is False
        and bool(re.fullmatch(r"[\w-]+/[\w.-]+", repository["full_name"]))
        and f"/{item['path']}".endswith(tuple(f"/.claude-plugin/{name}" for name in MANIFESTS))
    )
