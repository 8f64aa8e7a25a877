"""Turns a source's `start` into the requests that begin a crawl."""

import json
import re
from collections.abc import Iterator
from datetime import date
from typing import Any
from urllib.parse import parse_qsl, urlencode

from pipeline_assets.archive.crawls import Seed
from pipeline_assets.archive.pages import Request, short_digest
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.combinations import Combination, combinations
from pipeline_assets.frontier.templates import (
    Template,
    Values,
    fill_json,
    fill_url,
    first_position,
    form_body,
    json_body,
)
from pipeline_assets.frontier.watchlists import read_watchlist
from pipeline_assets.project.errors import SourceError
from pipeline_assets.project.secrets import Secrets, names_in
from pipeline_assets.sources.request_spec import PAGING_NAMES, placeholders_in
from pipeline_assets.sources.source import Source
from pipeline_assets.sources.spec import Spec
from pipeline_assets.sources.start_spec import Start

_UP_TO_PATH = re.compile(r"(?:[^/?]*://)?[^/?]*")


def masks_of(source: Source) -> Masks:
    urls = [start.url or start.sitemap or "" for start in source.spec.start]
    urls += [source.spec.login.url] if source.spec.login else []
    urls += (link.url for link in source.spec.built_links if link.names_its_host)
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
    values, every = {"date": day, "watermark": watermark}, combinations(source)
    seeds: dict[tuple[object, ...], Seed] = {}
    for start in source.spec.start:
        for seed in _seeds_of(source, start, values, every):
            details = (*seed.headers.items(), *seed.values.items())
            first = seeds.setdefault((seed.url, seed.body, seed.sitemap, seed.match, details), seed)
            if first is not seed:
                first.rows += seed.rows
    return list(seeds.values())


def template_of(seed: Seed) -> Template | None:
    """None for a start that has no paging placeholder."""
    return template if not seed.rows and (template := _template(seed)).paging else None


def request_of(seed: Seed, masks: Masks, first_page: int | None = None) -> Request:
    """The first request of a start."""
    request: Request | None = Request(seed.url)
    if not seed.rows:
        template = _template(seed)
        request = template.request(masks, first_position(template.paging, first_page))
    if not request:
        raise SourceError(f"start: `{seed.url}` is not a web address. Correct it.")
    if not (seed.values or seed.headers):
        return request
    jar = short_digest(seed.headers) if seed.headers else ""
    return request._replace(combination=urlencode(sorted(seed.values.items())), jar=jar)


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


def _seeds_of(
    source: Source, start: Start, values: Values, every: list[Combination]
) -> Iterator[Seed]:
    if start.file:
        path = source.find_file(start.file) or source.project.sources / start.file
        for url, record in read_watchlist(path, watchlist_columns(source.spec)):
            yield from (Seed(url, rows=[record], values=combination) for combination in every)
        return
    is_dated = "date" in start.placeholders
    for combination in every:
        # The owner wrote these values, so `shoes/men` is a path.
        url = fill_url(fill_url(start.url or start.sitemap or "", values), combination, "/:")
        seed = Seed(url, sitemap=bool(start.sitemap), match=start.match, dated=is_dated)
        known = {**values, **combination}
        seed.values, seed.headers = combination, fill_json(start.headers, known, as_text=True)
        if start.json_body is not None:
            seed.body, seed.body_type = json_body(fill_json(start.json_body, known)), "json"
        elif start.form is not None:
            form = fill_json(start.form, known, as_text=True)
            seed.body, seed.body_type = json_body(form), "form"
        yield seed


def _template(seed: Seed) -> Template:
    body = json.loads(seed.body) if seed.body_type else None
    names = placeholders_in([seed.url, body, seed.headers])
    paging = next((name for name in PAGING_NAMES if name in names), "")
    as_json, as_form = (body, None) if seed.body_type == "json" else (None, body)
    return Template(seed.url, as_json, as_form, seed.headers, paging)
