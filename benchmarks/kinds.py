"""Every kind of source, and the commands on its data, each with a small and a large input."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from crawls import UNTHROTTLED
from harness import Bench, agree, nginx, report

PER_PAGE = 100
_NAMES = ("sku", "title", "price", "stock")
Writer = Callable[[Path, str, int], dict]


def _item(number: int) -> dict[str, str]:
    title = f"Größe {number * 7919 % 100_003} & more"
    values = (f"S{number}", title, f"{10 + number % 900}.{number % 100:02}", str(number % 70))
    return dict(zip(_NAMES, values, strict=True))


def _card(number: int) -> str:
    cells = "".join(f'<span class="{name}">{text}</span>' for name, text in _item(number).items())
    return f"<li><a href=/p/{number}>{cells.replace('&', '&amp;')}</a></li>"


def _fields(selector: Callable[[str], dict]) -> dict:
    types = {"price": {"type": "price", "currency": "EUR"}, "stock": {"type": "int"}}
    return {"fields": {name: selector(name) | types.get(name, {}) for name in _NAMES}, "key": "sku"}


def _by_class() -> dict:
    return _fields(lambda name: {"css": f".{name}"})


def _pages(rows: int) -> list[range]:
    return [range(first, min(first + PER_PAGE, rows)) for first in range(0, rows, PER_PAGE)]


def _write_products(root: Path, url: str, rows: int) -> list[str]:
    for number in range(rows):
        (root / f"p{number}").write_text(f"<html><body>{'<p>Menu</p>' * 200}{_card(number)}")
    return [f"{url}/p{number}" for number in range(rows)]


def html_lists(root: Path, url: str, rows: int) -> dict:
    for page, numbers in enumerate(pages := _pages(rows)):
        more = f'<a class="next" href="{page + 1}">More</a>' * (page + 1 < len(pages))
        (root / str(page)).write_text(f"<ul>{''.join(map(_card, numbers))}</ul>{more}")
    return {"start": f"{url}/0", "next": "a.next", "each": "li"} | _by_class()


def long_list(root: Path, url: str, rows: int) -> dict:
    (root / "all").write_text(f"<ul>{''.join(map(_card, range(rows)))}</ul>")
    return {"start": f"{url}/all", "each": "li:nth-child(odd) a, li + li a"} | _by_class()


def json_pages(root: Path, url: str, rows: int) -> dict:
    for page, numbers in enumerate([*_pages(rows), range(0)], start=1):
        (root / str(page)).write_text(json.dumps({"items": [*map(_item, numbers)]}))
    return {"start": f"{url}/{{page}}", "each": "items"} | _fields(lambda name: {"jmespath": name})


def csv_file(root: Path, url: str, rows: int) -> dict:
    lines = (",".join(_item(number).values()) for number in range(rows))
    (root / "feed").write_text("\n".join([",".join(_NAMES), *lines]))
    return {"start": f"{url}/feed", "each": "csv"} | _fields(lambda name: {"column": name})


def xml_feed(root: Path, url: str, rows: int) -> dict:
    items = ("".join(f"<{n}>{t}</{n}>" for n, t in _item(row).items()) for row in range(rows))
    body = "".join(f"<item>{item.replace('&', '&amp;')}</item>" for item in items)
    (root / "feed").write_text(f'<?xml version="1.0"?><feed>{body}</feed>')
    return {"start": f"{url}/feed", "each": "item"} | _fields(lambda name: {"css": name})


def sitemap(root: Path, url: str, rows: int) -> dict:
    dated = "<url><loc>{}</loc><lastmod>2026-01-01</lastmod></url>".format
    urls = "".join(map(dated, _write_products(root, url, rows)))
    (root / "sitemap").write_text(f'<?xml version="1.0"?><urlset>{urls}</urlset>')
    return {"start": {"sitemap": f"{url}/sitemap"}, "fetch": {"trust_lastmod": True}} | _by_class()


def watchlist(root: Path, url: str, rows: int) -> dict:
    (root / "urls.csv").write_text("\n".join(["url", *_write_products(root, url, rows)]))
    return {"start": {"file": str(root / "urls.csv")}} | _by_class()


_LARGE: dict[Writer, int] = {
    html_lists: 200_000,
    long_list: 50_000,
    json_pages: 200_000,
    csv_file: 200_000,
    xml_feed: 200_000,
    sitemap: 20_000,
    watchlist: 20_000,
}


def kinds(bench: Bench) -> None:
    (root := bench.folder / "site").mkdir()
    with nginx(root) as url:
        for write, large in _LARGE.items():
            for rows in (100, bench.scaled(large)):
                (root / (name := f"{write.__name__}-{rows}")).mkdir()
                source = write(root / name, f"{url}/{name}", rows)
                source["fetch"] = source.get("fetch", {}) | UNTHROTTLED
                project = bench.project(json.dumps(source), name)
                os.sync()
                report(f"{name}, first day", project.pipeline("run"))
                report(f"{name}, next day", project.pipeline("run", days_ahead=1))
                agree(name, project.sql("SELECT count(*) FROM shop.records"), [(2 * rows,)])
                if write in (html_lists, watchlist):
                    _time_commands(bench, name, project)


def _time_commands(bench: Bench, name: str, project) -> None:
    exports = [
        ["query", "FROM shop.latest", "--output", bench.folder / f"{name}.{ending}"]
        for ending in ("csv", "jsonl", "parquet", "xlsx")
    ]
    for command in (
        ["check"],
        ["status"],
        ["try", "shop"],
        ["query", "FROM shop.history"],
        *exports,
        ["report", "--output", bench.folder / "report.html"],
        ["rebuild", "shop"],
        ["repair", "shop"],
        ["prune", "--keep-days", "1"],
    ):
        ending = f" to {Path(command[-1]).suffix}" if command in exports else ""
        report(f"  pipeline {command[0]}{ending}", project.pipeline(*command, days_ahead=1))
