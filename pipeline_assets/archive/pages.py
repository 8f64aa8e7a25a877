"""Requests, responses and their entries in the archive's index."""

import hashlib
import re
from collections.abc import Set
from dataclasses import dataclass
from sys import intern
from typing import Literal, NamedTuple, cast

Outcome = Literal["ok", "absent", "failed"]
TOTAL_HEADERS = ("x-total-count", "x-total", "x-wp-total")
_NEXT_LINK = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*(?:"[^"]*)?\bnext\b""", re.I)


class Request(NamedTuple):
    """Secrets stay as `${NAME}` here; they are filled in just before sending."""

    url: str
    body: str = ""
    body_type: Literal["", "json", "form"] = ""

    @classmethod
    def from_key(cls, key: str) -> "Request":
        if not key.startswith("POST "):
            return cls(key)
        _, url, body = key.split(" ", 2)
        return cls(url, body, "json" if body.startswith(("{", "[")) else "form")

    @property
    def method(self) -> str:
        return "POST" if self.body_type else "GET"

    @property
    def key(self) -> str:
        return f"POST {self.url} {self.body}" if self.body_type else self.url


class Response(NamedTuple):
    """`url` is where the redirects ended, and `body` has no content encoding."""

    url: str
    status: int
    headers: list[tuple[str, str]]
    body: bytes

    def header(self, lower_case_name: str) -> str:
        for name, value in self.headers:
            if name == lower_case_name:
                return value
        return ""


@dataclass(slots=True)
class Entry:
    """One line of a segment's index."""

    key: str
    outcome: Outcome
    fetched_at: str
    url: str = ""
    reason: str = ""
    # The WARC record that holds the body, which an unchanged page shares with an earlier crawl.
    segment: str = ""
    offset: int = 0
    length: int = 0
    # The zstd dictionary that the record needs, if any, and the body's own size in bytes.
    dictionary: str = ""
    size: int = 0
    digest: str = ""
    content_type: str = ""
    # Validators that let the next crawl skip the download.
    etag: str = ""
    last_modified: str = ""
    lastmod: str = ""
    # The response headers that parsing needs. They can change while the body does not.
    headers: dict[str, str] | None = None

    def __post_init__(self) -> None:
        # A whole index is held in memory, and most of its strings repeat.
        self.url = self.key if self.url == self.key else self.url
        self.outcome = cast(Outcome, intern(self.outcome))
        self.fetched_at, self.segment = intern(self.fetched_at), intern(self.segment)
        self.content_type, self.lastmod = intern(self.content_type), intern(self.lastmod)
        self.dictionary = intern(self.dictionary)

    @property
    def body_size(self) -> int:
        """Format 1 has only the gzipped length, from which this is an estimate."""
        return self.size or 4 * self.length


def paging_headers(response: Response, selected: Set[str]) -> dict[str, str] | None:
    """The `selected` headers and those that describe a list. `Link` is cut to its next page.

    `set-cookie.NAME` selects the value of one cookie, so that no other is stored.
    """
    kept: dict[str, str] = {}
    for name, value in response.headers:
        if name == "link":
            if found := _NEXT_LINK.search(value):
                kept[name] = found[1]
        elif name in selected or name in TOTAL_HEADERS:
            kept.setdefault(name, value)
        if name == "set-cookie":
            cookie, _, content = value.partition(";")[0].partition("=")
            if (selector := f"{name}.{cookie.strip().lower()}") in selected:
                kept[selector] = content.strip()
    return kept or None


def body_digest(body: bytes) -> str:
    return f"sha256:{hashlib.sha256(body).hexdigest()}"
