"""Detects challenges, partial and stale responses and redirects from the status and headers."""

import re
from codecs import BOM_UTF8

from w3lib.encoding import html_to_unicode
from w3lib.html import get_meta_refresh

from pipeline_assets.archive.pages import Response
from pipeline_assets.extract.urls import with_encoded_query

REDIRECTS = (301, 302, 303, 307, 308)
STALE = "is a cached copy older than `fetch.max_age`"
# AWS WAF, Cloudflare and Vercel mark their challenges with these.
_CHALLENGE_HEADERS = frozenset({"x-amzn-waf-action", "cf-mitigated", "x-vercel-mitigated"})
_WHOLE_RANGE = re.compile(r"bytes 0-(\d+)/(\d+)")
_REFRESH_HEADER = re.compile(r"""\s*([\d.]+)\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.I)
_REFRESH_TAG = re.compile(rb"-(?i:equiv\W+refresh)")
_META_TAG = re.compile(r"<meta[^<>]*", re.I)
_HEAD_BYTES = 8192
_INSTANT = 1


def response_fault(response: Response, max_age: float, is_expected: bool) -> str:
    """Why a response with a good status is not the page, or "".

    `is_expected` means that the level has an `expect`, which will check the body.
    """
    if not 200 <= response.status < 300:
        return ""
    if not _CHALLENGE_HEADERS.isdisjoint([name for name, _ in response.headers]):
        return "is a bot challenge"
    if response.status == 202 and not is_expected:
        return "answered 202, which means that the page is not ready"
    if response.status == 206 and not _is_whole(response):
        return "is only a part of the page (206)"
    return STALE if is_stale(response, max_age) else ""


def is_stale(response: Response, max_age: float) -> bool:
    """Whether a cache has held it for longer, and longer than the site itself allows."""
    age = response.header("age")
    if not (age.isascii() and age.isdigit()) or float(age) <= max_age:
        return False
    allowed = response.header("cache-control").lower()
    # Hosts of static sites empty their caches at each change, and say `must-revalidate`.
    lifetimes = map(float, re.findall(r"(?:max-age|s-maxage)=(\d+)", allowed))
    return "must-revalidate" not in allowed and max(lifetimes, default=0) < float(age)


def redirect_target(response: Response) -> str:
    """Where a redirect or an instant refresh leads, as written; or ""."""
    if response.status != 200:
        return response.header("location") if response.status in REDIRECTS else ""
    if header := _REFRESH_HEADER.match(response.header("refresh")):
        return header[2] if header[1].split(".")[0] in ("", "0", "1") else ""
    if not _REFRESH_TAG.search(response.body, 0, _HEAD_BYTES):
        return ""
    head = response.body[:_HEAD_BYTES]
    if not head.lstrip().startswith((b"<", BOM_UTF8)):
        return ""
    # A URL whose host is a secret cannot be a base for resolving links.
    base = response.url if response.url.startswith("http") else "http://secret.invalid/"
    encoding, text = html_to_unicode(response.header("content-type"), head)
    # w3lib would send the query as UTF-8.
    text = _META_TAG.sub(lambda tag: with_encoded_query(tag[0], encoding), text)
    delay, url = get_meta_refresh(text, base)
    if url is None or delay is None or delay > _INSTANT or url.partition("#")[0] == base:
        return ""
    return url.removeprefix("http://secret.invalid")


def _is_whole(response: Response) -> bool:
    found = _WHOLE_RANGE.fullmatch(response.header("content-range"))
    return found is not None and int(found[1]) + 1 == int(found[2])
