"""Looking on today's pages for the last good prices of keys whose prices have moved."""

from collections import defaultdict
from contextlib import suppress
from decimal import Decimal

import polars as pl

from pipeline_assets.archive.segments import read_body
from pipeline_assets.extract.current_prices import still_stands
from pipeline_assets.extract.document import BadPage
from pipeline_assets.quality.evidence import Evidence
from pipeline_assets.quality.known_keys import old
from pipeline_assets.walk.reading import Job, PageReader, page_levels

_SAMPLE = 12


def standing_prices(evidence: Evidence, name: str, moved: pl.DataFrame) -> tuple[int, int]:
    """In how many of a sample of `moved` the old price stands as current, and the sample's size."""
    spec = evidence.spec
    depths = page_levels(spec)
    depth = next(d for d, levels in enumerate(depths) if any(name in own.fields for own in levels))
    on_page = {field for level in depths[depth] for field in level.fields}
    key = [own for own in spec.key_columns if own in on_page and own != name]
    wanted: defaultdict[str, dict[tuple[object, ...], Decimal]] = defaultdict(dict)
    for row in (
        moved.gather_every(max(len(moved) // _SAMPLE, 1)).head(_SAMPLE).iter_rows(named=True)
    ):
        url = _page_above(evidence.all_pages, row["_url"], len(depths) - 1 - depth)
        wanted[url][row[name], *(str(row[own]) for own in key)] = row[old(name)]
    reader, standing, looked_at = PageReader(spec, evidence.masks), 0, 0
    for url, rows in wanted.items():
        for entry in evidence.entries_by_url[url]:
            with suppress(BadPage):
                body = read_body(evidence.crawl.archive, entry)
                for scope, row in reader.scopes_with(name, Job(entry, depth), body):
                    price = Decimal(row[name] or "NaN")
                    if (
                        was := rows.pop((price, *(str(row.get(own)) for own in key)), None)
                    ) is not None:
                        looked_at += 1
                        standing += still_stands(scope, was, price)
                    if not rows:
                        break
            if not rows:
                break
    return standing, looked_at


def _page_above(pages: pl.DataFrame, url: str, levels: int) -> str:
    position = (pages["_url"] == url).arg_true()[-1]
    for _ in range(levels):
        first = pages["list"][position]
        position = pages["parent"][position if first is None else first]
    return str(pages["_url"][position])
