"""Requests, responses and their entries in the archive's index."""

import hashlib
import re
from collections.abc import Set
from dataclasses import dataclass
from sys import intern
from typing import Literal, NamedTuple, cast

import orjson

Outcome = Literal["ok", "absent", "failed"]
TOTAL_HEADERS = ("x-total-count", "x-total", "x-wp-total")
# Begins the name of the jar of a request that chose something, such as a store, by a cookie.
CHOSEN = "chosen"
_LONGEST_BODY_IN_KEY = 500
_NEXT_LINK = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*(?:"[^"]*)?\bnext\b""", re.I)


class Request(NamedTuple):
    """Secrets stay as `${NAME}` here; they are filled in just before sending."""

    url: str
    body: str = ""
    body_type: Literal["", "json", "form"] = ""
    # Besides the source's own, with names in lower case.
    headers: tuple[tuple[str, str], ...] = ()
    # Its `for_each` values as a query string, and which of their cookie jars it uses.
    combination: str = ""
    jar: str = ""
    # What else tells it from other requests to its URL: for people to read, and as a digest.
    label: str = ""
    tag: str = ""

    @classmethod
    def from_key(cls, key: str) -> "Request":
        """Without the headers, and with the combination as part of the label."""
        is_post = key.startswith("POST ")
        target, body = key.split(" ", 2)[1:] if is_post else (key, "")
        url, label, tag = f"{target}##".split("#")[:3]
        if not is_post:
            return cls(url, label=label, tag=tag)
        is_json = body.startswith(("{", "["))
        return cls(url, body, "json" if is_json else "form", label=label, tag=tag)

    @property
    def method(self) -> str:
        return "POST" if self.body_type else "GET"

    @property
    def address(self) -> str:
        """The URL, with a fragment where several pages share it. Rows have this as `_url`."""
        if not (self.combination or self.label):
            return self.url
        return f"{self.url}#{'&'.join(filter(None, (self.combination, self.label)))}"

    @property
    def key(self) -> str:
        if not (self.body_type or self.combination or self.jar or self.label or self.tag):
            return self.url
        target, body = self.address, self.body
        if self.jar or self.tag:
            target += f"{'' if '#' in target else '#'}#{self.jar}{self.tag}"
        # A postback can carry a megabyte, and an index is held in memory.
        if self.tag and len(body) > _LONGEST_BODY_IN_KEY:
            body = short_digest(body)
        return f"POST {target} {body}" if self.body_type else target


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
    # Set if the pages behind this one need the cookies that it set: the name of their jar.
    jar: str | None = None

    def __post_init__(self) -> None:
        # A whole index is held in memory, and most of its strings repeat.
        self.url = self.key if self.url == self.key else self.url
        self.outcome = cast(Outcome, intern(self.outcome))
        self.fetched_at, self.segment = intern(self.fetched_at), intern(self.segment)
        self.content_type, self.lastmod = intern(self.content_type), intern(self.lastmod)
        self.dictionary = intern(self.dictionary)

    @property
    def made_a_choice(self) -> bool:
        """Such a request usually redirects to the front page, or to wherever it came from."""
        return bool(self.jar and self.jar.startswith(CHOSEN) and self.jar not in self.key)

    @property
    def body_size(self) -> int:
        """Format 1 has only the gzipped length, from which this is an estimate."""
        return self.size or 4 * self.length


def paging_headers(response: Response, selected: Set[str]) -> dict[str, str] | None:
    """The `selected` headers and those that describe a list. `Link` is cut to its next page.

    `set-cookie.NAME` selects the value of one cookie, so that no other is stored.
    `*` selects every header but the cookies.
    """
    kept: dict[str, str] = {}
    for name, value in response.headers:
        if name == "link":
            if found := _NEXT_LINK.search(value):
                kept[name] = found[1]
        elif (
            name in selected or name in TOTAL_HEADERS or ("*" in selected and "cookie" not in name)
        ):
            kept.setdefault(name, value)
        if name == "set-cookie":
            cookie, _, content = value.partition(";")[0].partition("=")
            if (selector := f"{name}.{cookie.strip().lower()}") in selected:
                kept[selector] = content.strip()
    return kept or None


def short_digest(*values: object) -> str:
    described = orjson.dumps(values, option=orjson.OPT_SORT_KEYS)
    return hashlib.blake2b(described, digest_size=8).hexdigest()


def body_digest(body: bytes) -> str:
    return f"sha256:{hashlib.sha256(body).hexdigest()}"
