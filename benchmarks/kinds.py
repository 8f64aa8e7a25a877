"""Every kind of source, and the commands on its data, each with a small and a large input."""

import gzip
import json
import os
import zipfile
from collections.abc import Callable
from html import escape
from pathlib import Path

import openpyxl
from crawls import UNTHROTTLED
from harness import FORMAT_1, Bench, Project, agree, nginx, report
from reportlab.pdfgen.canvas import Canvas

PER_PAGE = 100
PER_PDF_PAGE = 50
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


def _table(rows: int) -> list[tuple[str, ...]]:
    return [_NAMES, *(tuple(_item(number).values()) for number in range(rows))]


def _csv(rows: int) -> str:
    return "\n".join(map(",".join, _table(rows)))


def _by_column(url: str, each: object) -> dict:
    return {"start": f"{url}/feed", "each": each} | _fields(lambda name: {"column": name})


def csv_file(root: Path, url: str, rows: int) -> dict:
    (root / "feed").write_text(_csv(rows))
    return _by_column(url, "csv")


def gzipped_csv(root: Path, url: str, rows: int) -> dict:
    (root / "feed").write_bytes(gzip.compress(_csv(rows).encode()))
    return _by_column(url, "csv")


def zipped_csv(root: Path, url: str, rows: int) -> dict:
    with zipfile.ZipFile(root / "feed", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("feed.csv", _csv(rows))
    return _by_column(url, "csv") | {"unpack": "*.csv"}


def html_table(root: Path, url: str, rows: int) -> dict:
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in _table(rows))
    (root / "feed").write_text(f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>")
    return _by_column(url, {"table": "table"})


def workbook(root: Path, url: str, rows: int) -> dict:
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet("Prices")
    sheet.append(_NAMES)
    for sku, title, price, stock in _table(rows)[1:]:
        sheet.append([sku, title, float(price), int(stock)])
    book.save(root / "feed")
    return _by_column(url, {"sheet": "Prices"})


def plain_pdf(root: Path, url: str, rows: int, is_ruled: bool = False) -> dict:
    canvas, (header, *items) = Canvas(str(root / "feed")), _table(rows)
    lefts = [50, 130, 330, 410, 490]
    for first in range(0, rows, PER_PDF_PAGE):
        lines = [header, *items[first : first + PER_PDF_PAGE]]
        tops = [810 - 15 * line for line in range(len(lines) + 1)]
        for top, cells in zip(tops, lines, strict=False):
            for left, cell in zip(lefts, cells, strict=False):
                canvas.drawString(left + 4, top - 12, cell)
        if is_ruled:
            canvas.grid(lefts, tops)
        canvas.showPage()
    canvas.save()
    return _by_column(url, {"table": True})


def ruled_pdf(root: Path, url: str, rows: int) -> dict:
    return plain_pdf(root, url, rows, is_ruled=True)


def labels(root: Path, url: str, rows: int) -> dict:
    pairs = (_item(number).items() for number in range(rows))
    cards = ("".join(f"<b>{name}:</b> {escape(text)}<br>" for name, text in card) for card in pairs)
    (root / "all").write_text(f"<ul><li>{'</li><li>'.join(cards)}</li></ul>")
    return {"start": f"{url}/all", "each": "li"} | _fields(lambda name: {"label": name})


def _in_scripts(root: Path, url: str, scripts: list[str]) -> dict:
    (root / "all").write_text(f"<html><script>{'</script><script>'.join(scripts)}</script></html>")
    fields = _fields(lambda name: {"jmespath": name})
    return {"start": f"{url}/all", "each": {"script": "items"}} | fields


def script_literal(root: Path, url: str, rows: int) -> dict:
    items = (",".join(f"{n}:{t!r}" for n, t in _item(row).items()) for row in range(rows))
    return _in_scripts(root, url, ["var items = [{" + "},{".join(items) + "}];"])


def next_js(root: Path, url: str, rows: int) -> dict:
    stream = f"5:{json.dumps(['$', 'ul', None, {'items': [*map(_item, range(rows))]}])}\n"
    pieces = (json.dumps(stream[at : at + 2048]) for at in range(0, len(stream), 2048))
    return _in_scripts(root, url, [f"self.__next_f.push([1,{piece}])" for piece in pieces])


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
    gzipped_csv: 200_000,
    zipped_csv: 200_000,
    html_table: 200_000,
    workbook: 200_000,
    plain_pdf: 200_000,
    ruled_pdf: 200_000,
    labels: 200_000,
    script_literal: 200_000,
    next_js: 200_000,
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


def paged_lists(bench: Bench) -> None:
    (root := bench.folder / "site").mkdir()
    with nginx(root) as url:
        rows = bench.scaled(200_000)
        source = json.dumps(html_lists(root, url, rows) | {"fetch": UNTHROTTLED})
        old = Project(bench.folder / "old", bench.release(FORMAT_1)).write(source)
        ours = (new := bench.project(source)).pipeline("run")
        report(f"{rows:,} rows in paged HTML lists", ours, format_1=old.pipeline("run").seconds)
    query = "SELECT sku, title, price, stock FROM shop.records ORDER BY sku"
    agree("paged lists", new.sql(query), old.sql(query))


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
