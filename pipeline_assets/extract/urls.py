"""Links resolved as a browser resolves them."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote

from ada_url import URL, join_url

_ESCAPED_PLACEHOLDER = re.compile(r"\$%7B(\w+)%7D")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_CHARACTER_REFERENCE = re.compile(rb"&#(\d+);")
# What the URL standard leaves unescaped in a query, besides letters and digits.
_QUERY_SAFE = "!$%&()*+,/:;=?@[\\]^`{|}"


def resolve(base: str, link: str) -> str | None:
    """The absolute form of `link`, or None if it is no URL. `${NAME}` stays as it is."""
    try:
        url = join_url(base, link)
    except ValueError:
        return None
    return _ESCAPED_PLACEHOLDER.sub(r"${\1}", url) if "$%7B" in url else url


def with_encoded_query(link: str, encoding: str) -> str:
    """A browser sends a link's query in the encoding of its page, and the rest as UTF-8."""
    if link.isascii() or encoding.startswith("utf"):
        return link

    def escaped(text: re.Match[str]) -> str:
        encoded = text[0].encode(encoding, "xmlcharrefreplace")
        return quote(_CHARACTER_REFERENCE.sub(rb"%26%23\1%3B", encoded), _QUERY_SAFE)

    address, hash_sign, fragment = link.partition("#")
    path, question_mark, query = address.partition("?")
    return f"{path}{question_mark}{_NON_ASCII.sub(escaped, query)}{hash_sign}{fragment}"


@dataclass(frozen=True)
class Masks:
    """Maps start URLs whose host is a `${NAME}` secret between their written and real prefixes.

    URLs are stored in the written form, which cannot be resolved and has no host.
    """

    prefixes: tuple[tuple[str, str], ...] = ()

    def real(self, url: str) -> str:
        for written, real in self.prefixes:
            if url.startswith(written):
                return real + url[len(written) :]
        return url

    def written(self, url: str) -> str:
        for written, real in self.prefixes:
            if url.startswith(real) and (real[-1] == "/" or url[len(real) :][:1] in "/?#&"):
                return written + url[len(real) :]
        return url

    def link(self, base: str, link: str) -> str | None:
        """Where a link on `base` leads, or None if that is no web address."""
        url = resolve(self.real(base), self.real(link))
        return self.written(url) if url and is_web(url) else None

    def page(self, base: str, link: str) -> str | None:
        """Like `link`, less the fragment, which names a part of a page and not another page."""
        url = self.link(base, link)
        return url and url.partition("#")[0]

    def host(self, url: str) -> str:
        return host_of(self.real(url))


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def host_of(url: str) -> str:
    """The host of a resolved web URL, with its port unless that is the default."""
    return url.split("/", 3)[2].rpartition("@")[2]


def usual_port(scheme: str) -> int:
    return 443 if scheme == "https" else 80


def origin_of(url: str) -> str:
    return f"{url.partition(':')[0]}://{host_of(url)}"


@lru_cache(maxsize=4096)
def hostname_of(host: str) -> str:
    return URL(f"http://{host}").hostname.strip("[]")


def host_matches(host: str, pattern: str) -> bool:
    """Whether `host` is `pattern`: with or without www, on any port unless one is given."""
    pattern = pattern.lower()
    if not re.search(r":\d+$", pattern):
        host = re.sub(r":\d+$", "", host)
    if pattern.startswith("*"):
        return f".{host}".endswith(pattern[1:])
    return host.removeprefix("www.") == pattern.removeprefix("www.")
