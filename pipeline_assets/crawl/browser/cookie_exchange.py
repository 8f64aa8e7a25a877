"""Converts cookies between a crawl's jar and the browser."""

import re
from collections.abc import Mapping
from http.cookiejar import Cookie
from typing import Any


def to_browser(cookie: Cookie) -> Any:
    return {
        "name": cookie.name,
        # Playwright takes only text, where the jar also keeps bytes that are not UTF-8.
        "value": (cookie.value or "").encode(errors="replace").decode(),
        # Python's jar adds ".local" to a host name that has no dot.
        "domain": re.sub(r"^([^.]+)\.local$", r"\1", cookie.domain),
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": cookie.has_nonstandard_attr("HttpOnly"),
    }


def from_browser(cookie: Mapping[str, Any]) -> Cookie:
    domain = cookie["domain"]
    return Cookie(
        version=0,
        name=cookie["name"],
        value=cookie["value"],
        port=None,
        port_specified=False,
        domain=domain if "." in domain else f"{domain}.local",
        domain_specified=domain.startswith("."),
        domain_initial_dot=domain.startswith("."),
        path=cookie["path"],
        path_specified=True,
        secure=cookie["secure"],
        expires=int(cookie["expires"]) if cookie["expires"] > 0 else None,
        discard=False,
        comment=None,
        comment_url=None,
        rest={"HttpOnly": ""} if cookie["httpOnly"] else {},
    )
