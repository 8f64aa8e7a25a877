"""Restores the text that Cloudflare's email obfuscation hides, as its script does in a browser."""

import re
from html import escape

MASK = "[email protected]"
MARK = "data-cfemail"
_PATH = "/cdn-cgi/l/email-protection#"
_ELEMENT = re.compile(
    rf"""<(a|span|template)\b[^<>]{{0,300}}?\s{MARK}=["']?((?:[0-9a-f]{{2}})+)\b[^<>]{{0,300}}>[^<>]*</\1>"""
)
_LINK = re.compile(rf"""(?<=["'=])(?:https?://[\w.:-]+)?{_PATH}((?:[0-9a-f]{{2}})+)\b""")


def unmask_emails(html: str) -> str:
    """The same object if nothing is masked."""
    if MARK in html:
        html = _ELEMENT.sub(lambda match: _decoded(match[2]) or match[0], html)
    if _PATH in html:
        html = _LINK.sub(lambda m: f"mailto:{text}" if (text := _decoded(m[1])) else m[0], html)
    return html


def _decoded(hexadecimal: str) -> str:
    """The first byte is the key, with which each of the others is XORed."""
    key, *masked = bytes.fromhex(hexadecimal)
    try:
        text = bytes(byte ^ key for byte in masked).decode()
    except UnicodeDecodeError:
        return ""
    # It is HTML already, so its character references stay.
    return escape(text).replace("&amp;", "&") if text.isprintable() else ""
