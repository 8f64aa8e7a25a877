"""Fills the placeholders of a start or of a built link."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any
from urllib.parse import quote, urlencode

from pipeline_assets.archive.pages import Request
from pipeline_assets.extract.urls import Masks
from pipeline_assets.sources.request_spec import GRAPHQL_TOKEN, NAMED_VALUE, is_graphql

Values = Mapping[str, Any]
_QUOTED_SECRET = re.compile(r"%24%7B(\w+)%7D")
_EMPTY_CURSOR = re.compile(r"(?<=[?&])[^=&]+=\{cursor\}(?:&|$)")


@dataclass(frozen=True, slots=True)
class Template:
    """A request with placeholders. `paging` names the one that changes from page to page."""

    url: str
    json_body: Any = None
    form: Mapping[str, str] | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    paging: str = ""
    # The values of the other placeholders, and the page against which the URL is resolved.
    values: Values = field(default_factory=dict)
    base: str = ""

    def request(self, masks: Masks, position: Any = None) -> Request | None:
        """`position` is the page number, offset or cursor. None if the URL is no web address."""
        values, url = {**self.values, self.paging: position}, self.url
        # APIs take "no cursor yet" as no parameter.
        if self.paging == "cursor" and position is None and _EMPTY_CURSOR.search(url):
            url = _EMPTY_CURSOR.sub("", url).rstrip("?&")
        url = fill_url(url, values)
        if not (address := masks.page(self.base or url, url)):
            return None
        filled = ((name.lower(), fill(text, values)) for name, text in self.headers.items())
        headers = tuple(header for header in filled if header[1])
        if self.json_body is not None:
            return Request(address, json_body(fill_json(self.json_body, values)), "json", headers)
        if self.form is not None:
            return Request(address, form_body(fill_json(self.form, values, True)), "form", headers)
        return Request(address, headers=headers)


def first_position(paging: str, first_page: int | None) -> int | None:
    usual = {"page": 1, "offset": 0}.get(paging)
    return usual if usual is None or first_page is None else first_page


def json_body(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True, default=str)


def form_body(form: Mapping[str, Any]) -> str:
    return urlencode(sorted(form.items()), doseq=True, safe="${}")


def fill(text: str, values: Values) -> str:
    """Placeholders that have no value stay."""
    return NAMED_VALUE.sub(lambda m: _written(m, values) if m[1] in values else m[0], text)


def fill_url(url: str, values: Values, in_path: str = "") -> str:
    """Values are escaped, but for the characters `in_path`, and for one that begins the URL."""

    def escaped(match: re.Match[str]) -> str:
        if match[1] not in values:
            return match[0]
        if match.start() == 0:
            return _written(match, values)
        safe = "/" if match[2] else "" if "?" in url[: match.start()] else in_path
        return with_secrets_unescaped(quote(_written(match, values), safe))

    return NAMED_VALUE.sub(escaped, url)


def with_secrets_unescaped(quoted: str) -> str:
    """A cursor or a form may hold a hidden secret, which is filled in when the request is sent."""
    return _QUOTED_SECRET.sub(r"${\1}", quoted)


def fill_json(template: Any, values: Values, as_text: bool = False) -> Any:
    if isinstance(template, dict):
        return {
            name: _fill_graphql(item, values)
            if name == "query" and not as_text and is_graphql(item)
            else fill_json(item, values, as_text)
            for name, item in template.items()
        }
    if isinstance(template, list):
        return [fill_json(item, values) for item in template]
    if not isinstance(template, str):
        return template
    # A placeholder that is the whole value keeps its JSON type: a page number, or null.
    whole = None if as_text else NAMED_VALUE.fullmatch(template)
    if whole and whole[1] in values and isinstance(values[whole[1]], int | None):
        return values[whole[1]]
    return fill(template, values)


def _fill_graphql(query: str, values: Values) -> str:
    """A value stays inside its string literal, and a cursor in quotes is at first null."""

    def escaped(match: re.Match[str]) -> str:
        return json.dumps(_written(match, values))[1:-1] if match[1] in values else match[0]

    def filled(token: re.Match[str]) -> str:
        if token["selected"]:
            return token[0]
        if token[0] == '"{cursor}"' and values.get("cursor", "") is None:
            return "null"
        return NAMED_VALUE.sub(escaped, token[0])

    return re.sub(f"{GRAPHQL_TOKEN.pattern}|{NAMED_VALUE.pattern}", filled, query)


def _written(placeholder: re.Match[str], values: Values) -> str:
    value, date_format = values[placeholder[1]], placeholder[2]
    if date_format and isinstance(value, str):
        # A field's date is text by now.
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    if date_format and isinstance(value, date):
        return value.strftime(date_format)
    if isinstance(value, bool):
        return json.dumps(value)
    text = value.isoformat() if isinstance(value, date) else "" if value is None else str(value)
    return text.replace("+00:00", "Z") if placeholder[1] in ("watermark", "cursor") else text
