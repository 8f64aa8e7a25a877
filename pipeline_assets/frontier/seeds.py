"""Turns a source's `start` into the requests that begin a crawl."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from pipeline_assets.archive.crawls import Seed
from pipeline_assets.archive.pages import Request
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.watchlists import read_watchlist
from pipeline_assets.project.errors import SourceError
from pipeline_assets.project.secrets import Secrets, names_in
from pipeline_assets.sources.source import Source
from pipeline_assets.sources.spec import Spec
from pipeline_assets.sources.start_spec import START_PLACEHOLDER, Start, is_graphql

Values = Mapping[str, Any]
_UP_TO_PATH = re.compile(r"(?:[^/?]*://)?[^/?]*")
_QUOTED_SECRET = re.compile(r"%24%7B(\w+)%7D")
_EMPTY_CURSOR = re.compile(r"(?<=[?&])[^=&]+=\{cursor\}(?:&|$)")


def masks_of(source: Source) -> Masks:
    urls = [start.url or start.sitemap or "" for start in source.spec.start]
    urls += [source.spec.login.url] if source.spec.login else []
    heads = sorted({head for url in urls if names_in(head := _UP_TO_PATH.findall(url)[0])})
    secrets = Secrets(names_in(*heads), source.project.environment() if heads else {})
    prefixes = []
    for head in heads:
        real = secrets.reveal_url(head)
        if not (normal := Masks().page(real, real)):
            raise SourceError(f"{head} does not give a web address. Begin its value with https://.")
        prefixes.append((head, normal if real.endswith("/") else normal.removesuffix("/")))
    return Masks(tuple(prefixes))


def resolve_seeds(source: Source, day: date, watermark: Any = None) -> list[Seed]:
    values = {"date": day, "watermark": watermark}
    seeds: dict[tuple[str, str, bool, str | None], Seed] = {}
    for start in source.spec.start:
        for seed in _seeds_of(source, start, values):
            first = seeds.setdefault((seed.url, seed.body, seed.sitemap, seed.match), seed)
            if first is not seed:
                first.rows += seed.rows
    return list(seeds.values())


def request_of(seed: Seed, masks: Masks, page: int = 1, cursor: Any = None) -> Request:
    if seed.rows:
        return Request(seed.url)
    values = {"page": page, "cursor": cursor}
    # APIs take "no cursor yet" as no parameter.
    url = seed.url
    if cursor is None and _EMPTY_CURSOR.search(url):
        url = _EMPTY_CURSOR.sub("", url).rstrip("?&")
    url = _fill(url, values, in_url=True)
    if not (address := masks.page(url, url)):
        raise SourceError(f"start: `{url}` is not a web address. Correct it.")
    if seed.body_type == "json":
        return Request(address, json_body(_fill_json(json.loads(seed.body), values)), "json")
    if seed.body_type == "form":
        form = {name: _fill(text, values) for name, text in json.loads(seed.body).items()}
        return Request(address, form_body(form), "form")
    return Request(address)


def has_placeholder(seed: Seed, name: str) -> bool:
    return not seed.rows and (f"{{{name}}}" in seed.url or f"{{{name}}}" in seed.body)


def json_body(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True, default=str)


def form_body(form: Mapping[str, str]) -> str:
    return urlencode(sorted(form.items()), safe="${}")


def canonical_request(url: str, posted: str, content_type: str) -> Request:
    """Normalises an imported request, so that it has the same key as ours would."""
    if not content_type:
        return Request(url)
    try:
        return Request(url, json_body(json.loads(posted)), "json")
    except ValueError:
        return Request(url, form_body(dict(parse_qsl(posted, keep_blank_values=True))), "form")


def watchlist_columns(spec: Spec) -> list[str]:
    """The columns that fields read, down to the first level that reads a table."""
    columns = []
    for level in spec.levels:
        if level.is_table:
            break
        for field in level.fields.values():
            selectors = (*field.selectors, *field.currency_from, *field.minor_units_from)
            columns += [selector.column for selector in selectors if selector.column]
    return columns


def _seeds_of(source: Source, start: Start, values: Values) -> Iterator[Seed]:
    if start.file:
        path = source.find_file(start.file) or source.project.sources / start.file
        for url, record in read_watchlist(path, watchlist_columns(source.spec)):
            yield Seed(url, rows=[record])
        return
    url = _fill(start.url or start.sitemap or "", values, in_url=True)
    seed = Seed(url, sitemap=bool(start.sitemap), match=start.match)
    seed.dated = "date" in start.placeholders
    if start.json_body is not None:
        seed.body, seed.body_type = json_body(_fill_json(start.json_body, values)), "json"
    elif start.form is not None:
        form = {name: _fill(text, values) for name, text in start.form.items()}
        seed.body, seed.body_type = json_body(form), "form"
    yield seed


def _fill(text: str, values: Values, in_url: bool = False) -> str:
    def value(match: re.Match[str]) -> str:
        name, date_format = match.groups()
        if name not in values:
            return match[0]
        found = values[name]
        if date_format and isinstance(found, date):
            written = found.strftime(date_format)
        else:
            written = found.isoformat() if isinstance(found, date) else str(found or "")
            written = "0" if found == 0 else written.replace("+00:00", "Z")
        if not in_url:
            return written
        # A cursor may hold a hidden secret, which is filled in when the request is sent.
        return _QUOTED_SECRET.sub(r"${\1}", quote(written, safe="/" if date_format else ""))

    return START_PLACEHOLDER.sub(value, text)


def _fill_json(template: Any, values: Values) -> Any:
    if isinstance(template, dict):
        filled = {name: _fill_json(item, values) for name, item in template.items()}
        if "cursor" in values and is_graphql(query := template.get("query")):
            # Inside a query, a cursor in quotes is a string literal, and at first null.
            literal = json.dumps(None if values["cursor"] is None else str(values["cursor"]))
            filled["query"] = _fill(query.replace('"{cursor}"', literal), values)
        return filled
    if isinstance(template, list):
        return [_fill_json(item, values) for item in template]
    if not isinstance(template, str):
        return template
    # A placeholder that is the whole value keeps its JSON type: a page number, or null.
    whole = START_PLACEHOLDER.fullmatch(template)
    if whole and whole[1] in values and isinstance(values[whole[1]], int | None):
        return values[whole[1]]
    return _fill(template, values)
