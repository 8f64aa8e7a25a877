"""Looks up a sample of changed rows in today's archive, to see why they changed."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import polars as pl

from pipeline_assets.archive.records import read_body
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.prices.old_price_lookup import Shown, old_price_status
from pipeline_assets.extract.products.availability import (
    IN_STOCK,
    mentions_sold_out,
    stated_availability,
)
from pipeline_assets.extract.selectors import Scope, compile_selectors, first_matches, match_text
from pipeline_assets.frontier.page_parser import PageParser, ParseJob, page_levels
from pipeline_assets.parse.transforms import typed_value
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.known_keys import old

_SAMPLE = 12


def old_prices(
    context: CheckContext, name: str, moved: pl.DataFrame, are_most: bool
) -> Counter[Shown]:
    """How today's pages show the last good prices."""
    return Counter(
        old_price_status(scope, Decimal(row[old(name)]), Decimal(row[name]), matches, are_most)
        for scope, matches, row in _looked_up(context, name, moved)
    )


def stock_wordings(context: CheckContext, name: str, rows: pl.DataFrame) -> Counter[bool | None]:
    """Whether the text behind a `contains` says in stock, out of stock, or neither."""
    phrase = (context.spec.all_fields[name].contains or "").casefold()

    def says(scope: Scope, matches: list[Any]) -> bool | None:
        text = " ".join(map(match_text, matches or ([] if scope.is_json else [scope.element])))
        if mentions_sold_out(text) or (matches and phrase in text.casefold()):
            return False
        return IN_STOCK.get(stated_availability(text) or "")

    return Counter(says(scope, matches) for scope, matches, _ in _looked_up(context, name, rows))


def _looked_up(
    context: CheckContext, name: str, rows: pl.DataFrame
) -> Iterator[tuple[Scope, list[Any], dict[str, Any]]]:
    """For some of `rows`: the part of the page that gave the field, its matches, and the row."""
    spec, columns = context.spec, context.summary.columns
    depths = page_levels(spec)
    depth = next(
        d for d, levels in enumerate(depths) if any(name in level.fields for level in levels)
    )
    beside = next(level.fields for level in depths[depth] if name in level.fields)
    names = [name, *(key for key in spec.key_columns if key in beside)]
    wanted: defaultdict[str, dict[tuple[object, ...], dict[str, Any]]] = defaultdict(dict)
    for row in rows.gather_every(max(len(rows) // _SAMPLE, 1)).head(_SAMPLE).iter_rows(named=True):
        url = _page_above(context.all_pages, row["_url"], len(depths) - 1 - depth)
        wanted[url][tuple(row[column] for column in names)] = row
    parser, finds = PageParser(spec, context.masks), compile_selectors(beside[name].selectors)
    for url, waiting in wanted.items():
        for entry in (entry for entry in context.entries_by_url[url] if waiting):
            with suppress(BadPage):
                body = read_body(context.crawl.archive, entry)
                for scope, read in parser.scopes_with(name, ParseJob(entry, depth), body):
                    values = tuple(typed_value(read.get(n), columns[n]) for n in names)
                    if values in waiting:
                        yield scope, first_matches(finds, scope) or [], waiting.pop(values)
                    if not waiting:
                        break


def _page_above(pages: pl.DataFrame, url: str, levels: int) -> str:
    position = (pages["_url"] == url).arg_true()[-1]
    for _ in range(levels):
        first = pages["list"][position]
        position = pages["parent"][position if first is None else first]
    return str(pages["_url"][position])
