"""Puts the real walls of ../shared/data among real pages, and counts the gate's mistakes.

python benchmarks/gate/walls.py [--part all|development|held-out] [--verbose]
"""

import argparse
import gzip
import json
import zlib
from collections.abc import Iterator
from datetime import date

import polars as pl
from archives import DATA, URL, Scratch, scratch

DAYS = date(2026, 1, 1), date(2026, 1, 2)
PLAIN = {
    "title and price": {"title": "h1", "price": {"css": ".price_color, .price", "type": "price"}},
    "title only": {"title": "h1"},
    "the page's title": {"title": "title"},
    "schema": {"title": {"schema": "name"}, "price": {"schema": "price"}},
}
# Failed pages and rejects would block the day, and hide what would have loaded.
LENIENT = {
    name: {"action": "warn"} for name in ("fetch_errors", "null_rate", "rejection_rate", "volume")
}


def labelled(folder: str) -> list[tuple[str, str, bytes]]:
    """Each page's id, site and body."""
    labels = map(json.loads, (DATA / folder / "labels.jsonl").read_text().splitlines())
    return [
        (row["id"], row["site"], gzip.decompress((DATA / folder / row["file"]).read_bytes()))
        for row in labels
    ]


def walls(part: str) -> dict[str, bytes]:
    is_held_out = {"all": (0, 1), "development": (0,), "held-out": (1,)}[part]
    return {
        n: body
        for n, site, body in labelled("walls")
        if zlib.crc32(site.encode()) % 2 in is_held_out
    }


def products() -> list[tuple[str, str, bytes]]:
    truth = json.loads((DATA / "products/ground-truth.json").read_text())
    pages = [
        (
            name[:8],
            row["url"].split("/")[2],
            gzip.decompress((DATA / f"products/html/{name}.html.gz").read_bytes()),
        )
        for name, row in truth.items()
    ]
    return pages + labelled("more_products")


def books() -> dict[str, bytes]:
    paths = sorted((DATA / "books/site/catalogue").glob("*_*/index.html"))
    return {f"{URL}/{path.parent.name}": path.read_bytes() for path in paths}


def watchlist(pages: dict[str, bytes], fields: dict) -> dict:
    return {"start": list(pages), "fields": fields, "checks": LENIENT, "currency": "USD"}


def loaded_urls(project: Scratch, day: date, pages: dict[str, bytes]) -> set[str]:
    project.judge(day, pages)
    return set(pl.read_parquet(project.ledger.parsed(project.ledger.crawls(day)[-1]).rows)["_url"])


def walls_loaded(
    sound: dict[str, bytes], stand_ins: dict[str, bytes], fields: dict, is_first_day: bool
) -> Iterator[str]:
    """With a wall in place of one page in twenty, in as many rounds as there are walls for."""
    places, waiting = list(sound)[::20], list(stand_ins)
    while waiting:
        placed, waiting = dict(zip(places, waiting, strict=False)), waiting[len(places) :]
        with scratch(watchlist(sound, fields)) as project:
            if not is_first_day:
                project.judge(DAYS[0], sound)
            loaded = loaded_urls(
                project, DAYS[1], sound | {url: stand_ins[n] for url, n in placed.items()}
            )
        yield from (name for url, name in placed.items() if url in loaded)


def taken_for_walls(pages: dict[str, bytes], fields: dict) -> list[str]:
    with scratch(watchlist(pages, fields)) as project:
        return sorted({url for day in DAYS for url in project.judge(day, pages).summary.stand_ins})


def layouts(pages: list[tuple[str, str, bytes]]) -> dict[str, dict[str, bytes]]:
    return {
        "a host each": {
            f"http://shop{n}.test/{name}": body for n, (name, _, body) in enumerate(pages)
        },
        "their own hosts": {f"http://{site}.test/{name}": body for name, site, body in pages},
        "one host": {f"{URL}/{name}": body for name, _, body in pages},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", default="all", choices=("all", "development", "held-out"))
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    stand_ins, shops = walls(options.part), layouts(products())

    def say(what: str, wrong: list[str], total: int) -> None:
        print(f"{what}: {len(wrong)} of {total}", *wrong * options.verbose, flush=True)

    # Small pages stand for the shops beside the walls: each is on a host of its own anyway.
    lone = {f"http://shop{n}.test/p": body for n, body in enumerate(books().values())}
    for selectors, fields in PLAIN.items():
        for site, sound in (("one shop", books()), ("a page per shop", lone)):
            for day in ("first day", "second day"):
                loaded = list(walls_loaded(sound, stand_ins, fields, day == "first day"))
                say(f"Walls loaded; {selectors}, {site}, {day}", loaded, len(stand_ins))
        real = {"books": books()} | {f"products, {name}": pages for name, pages in shops.items()}
        real["books and products, one host"] = books() | shops["one host"]
        real["articles and lists, a host each"] = layouts(labelled("lists") + labelled("pagers"))[
            "a host each"
        ]
        for name, pages in real.items():
            say(f"Taken for walls; {selectors}, {name}", taken_for_walls(pages, fields), len(pages))


if __name__ == "__main__":
    main()
