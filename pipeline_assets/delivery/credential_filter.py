"""Keeping a target's credentials out of what is shown and stored."""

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


def concealed(message: str, written_url: str, environment: Mapping[str, str]) -> str:
    """A driver's message, on one line. Drivers quote parts of a URL, so the parts go too."""
    passwords = _SECRET_OPTION.findall(written_url) + _USER_AND_PASSWORD.findall(written_url)
    secrets = {password: "***" for password in passwords if not PLACEHOLDER.fullmatch(password)}
    secrets |= {environment.get(name, ""): f"${{{name}}}" for name in names_in(written_url)}
    stand_ins = {
        spelling: stand_in
        for secret, stand_in in secrets.items()
        for part in (secret, *_URL_PUNCTUATION.split(secret))
        for spelling in (part, unquote(part), quote(part, safe=""), repr(part)[1:-1])
        if spelling
    }
    if stand_ins:
        longest_first = sorted(stand_ins, key=len, reverse=True)
        # A short secret is also a piece of ordinary words.
        patterns = (
            re.escape(own) if len(own) >= 8 else rf"(?<![^\W_]){re.escape(own)}(?![^\W_])"
            for own in longest_first
        )
        message = re.sub("|".join(patterns), lambda found: stand_ins[found[0]], message)
    return " ".join(message.split())
