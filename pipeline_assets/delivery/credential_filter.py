"""Redacts a target's credentials from its URL and from error messages."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from pipeline_assets.project.secrets import PLACEHOLDER, names_in

_SECRET_OPTION = re.compile(r"[?&]\w*(?:password|secret|token|properties)=([^&]*)", re.IGNORECASE)
# Up to the last `@`, since people leave `@`, `/` and `?` in a password unescaped.
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^:]*(?::(.*))?@", re.DOTALL)
_URL_PUNCTUATION = re.compile(r"^[\w+]+://|[:/@?&=,]")


def without_credentials(url: str) -> str:
    return _USER_AND_PASSWORD.sub("", _SECRET_OPTION.sub("?", url)).partition("?")[0]


def redact(message: str, written_url: str, environment: Mapping[str, str]) -> str:
    """A driver's message, on one line. Drivers quote parts of a URL, so the parts go too."""
    passwords = _SECRET_OPTION.findall(written_url) + _USER_AND_PASSWORD.findall(written_url)
    secrets = {password: "***" for password in passwords if not PLACEHOLDER.fullmatch(password)}
    secrets |= {environment.get(name, ""): f"${{{name}}}" for name in names_in(written_url)}
    replacements = {
        spelling: replacement
        for secret, replacement in secrets.items()
        for part in (secret, *_URL_PUNCTUATION.split(secret))
        for spelling in (part, unquote(part), quote(part, safe=""), repr(part)[1:-1])
        if spelling
    }
    if replacements:
        longest_first = sorted(replacements, key=len, reverse=True)
        # A short secret is also a piece of ordinary words.
        patterns = (
            re.escape(text) if len(text) >= 8 else rf"(?<![^\W_]){re.escape(text)}(?![^\W_])"
            for text in longest_first
        )
        message = re.sub("|".join(patterns), lambda found: replacements[found[0]], message)
    return " ".join(message.split())
