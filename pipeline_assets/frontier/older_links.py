"""Finds pages in older crawls, which sent a link's query as UTF-8 whatever its page's encoding."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from w3lib.encoding import html_to_unicode

from pipeline_assets.archive.pages import Entry
from pipeline_assets.archive.records import read_body

_ESCAPED_BYTE = re.compile(r"%[89A-F][0-9A-F]|%26%23\d+%3B")
_CHARACTER_REFERENCE = re.compile(r"%26%23(\d{1,6})%3B")
_ASCII = bytes(range(128))


def entry_under_utf8_query(
    url: str, referrer: Entry | None, entries: Mapping[str, Entry], archive: Path
) -> Entry | None:
    """The entry that such a crawl has for the link `url` on the page `referrer`."""
    address, _, query = url.partition("?")
    if not (referrer and referrer.outcome == "ok" and _ESCAPED_BYTE.search(query)):
        return None
    encoding, _ = html_to_unicode(
        referrer.content_type, read_body(archive, referrer), url=referrer.url
    )
    # Escapes of ASCII were the link's own, and stay.
    written = unquote_to_bytes(re.sub(r"%(?=[0-7])", "%25", query)).decode(encoding, "replace")
    written = _CHARACTER_REFERENCE.sub(lambda found: chr(int(found[1])), written)
    return entries.get(f"{address}?{quote(written, _ASCII, errors='replace')}")
