"""`pipeline new` on what has named values: tables, files, feeds, APIs and script data."""

import gzip
import io
import json
import zipfile
from decimal import Decimal

import openpyxl
import pytest

from pipeline_assets_tests.authoring.drafting import (
    WARES,
    as_json,
    cards,
    doubts,
    drafted,
    product_page,
    values,
    written,
)
from pipeline_assets_tests.extract.tables.files import as_pdf, pdf_table
from pipeline_assets_tests.support.site import Reply

HEADER = ["SKU", "Product", "Price", "In stock", "Updated"]
ROWS = [
    [f"0{n}7", title, price + 1000 * (n == 2), n, f"2025-03-{n + 10}"]
    for n, (title, price) in enumerate(WARES)
]


def csv_text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\r\n" for row in rows)


def german():
    rows = [
        [*r[:2], f"{r[2]:,}".translate({44: 46, 46: 44}), r[3], f"{r[4][-2:]}.03.2025"]
        for r in ROWS
    ]
    total = ["Total", "", "", sum(row[3] for row in ROWS), ""]
    return csv_text([["Preisliste März"], [], HEADER, *rows, total], ";").encode("cp1252")


def workbook():
    content, book = io.BytesIO(), openpyxl.Workbook()
    book.active.append(["Prices exclude delivery"])
    sheet = book.create_sheet("March")
    for row in [["Price list"], [], HEADER, *ROWS]:
        sheet.append(row)
    book.save(content)
    return content.getvalue()


def zipped():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("readme.txt", "Hello")
        archive.writestr("2025/notes.csv", "note\nNone\n")
        archive.writestr("2025/prices-0301.csv", csv_text([HEADER, *ROWS]))
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [lambda: csv_text([HEADER, *ROWS]), lambda: gzip.compress(csv_text([HEADER, *ROWS], "\t").encode()),
     german, workbook, zipped, lambda: as_pdf(pdf_table([HEADER, *[[*map(str, r)] for r in ROWS]]))],
    ids=["csv", "tsv.gz", "german", "xlsx", "zip", "pdf"],
)  # fmt: skip
def test_a_file_gives_typed_columns_however_it_was_saved(folder, site, content):
    site.pages = {"/export": Reply(content(), headers={"Content-Type": "application/octet-stream"})}
    rows = drafted(folder, f"{site.url}/export")
    assert values(rows, "sku", "product", "price", "in_stock", "updated") == list(map(tuple, ROWS))
    assert written(folder)["key"] == "sku"


def test_the_order_of_day_and_month_and_a_key_of_two_columns_are_inferred(folder, site):
    rows = [[r, f"{d}/04/2025", "n/a" if d == 3 else "1.5"] for r in "NS" for d in (3, 4, 25)]
    site.pages = {"/rain.csv": csv_text([["Region", "Day", "Rain"], *rows])}
    first, second = drafted(folder, f"{site.url}/rain.csv")[:2]
    assert (first["day"], first["rain"], second["rain"]) == ("2025-04-03", None, Decimal("1.5"))
    assert written(folder)["key"] == ["region", "day"]


def test_a_table_is_read_by_its_header_after_a_column_is_inserted(folder, site):
    def page(extra):
        rows = "".join(
            f"<tr>{f'<td>{n}' * extra}<td><a href=/p/{n}>{title}</a><td><del>£99</del> £{price}<td>{n}"
            for n, (title, price) in enumerate(WARES)
        )
        hours = "<table><tr><th>Day<th>Open<tr><td>Mon<td>9<tr><td>Tue<td>9</table>"
        return f"{hours}<table><tr>{'<th>Rank' * extra}<th>Item<th>Price<th>Left{rows}</table>"

    site.pages = {"/list": page(0)}
    before = drafted(folder, f"{site.url}/list")
    assert values(before, "title", "price") == WARES
    assert (before[3]["left"], before[3]["url"]) == (3, f"{site.url}/p/3")
    site.pages = {"/list": page(1)}
    lines = folder.cli("try", "shop", "--json").out.splitlines()
    assert [json.loads(line, parse_float=Decimal) for line in lines] == before


RSS = "<rss><channel><title>News</title>{}</channel></rss>".format(
    "".join(
        f"<item><title>Post {n}</title><link>http://127.0.0.1:9/{n}</link><guid>p{n}</guid>"
        f"<pubDate>Mon, 0{n + 1} Sep 2025 10:00:00 GMT</pubDate><category>a</category>"
        f"<category>b</category><description>&lt;p&gt;Text {n}&lt;/p&gt;</description></item>"
        for n in range(3)
    ).replace("Mon, ", "")
)
ATOM = "<feed xmlns='http://www.w3.org/2005/Atom'><title>News</title>{}</feed>".format(
    "".join(
        f"<entry><title>Post {n}</title><link rel='edit' href='/e'/><id>p{n}</id>"
        f"<link href='http://127.0.0.1:9/{n}'/><published>2025-09-0{n + 1}T10:00:00Z</published>"
        f"<author><name>Desk</name></author></entry>"
        for n in range(3)
    )
)


@pytest.mark.parametrize(("feed", "date"), [(RSS, "pub_date"), (ATOM, "published")])
def test_a_news_feed_is_appended_to(folder, site, feed, date):
    site.pages = {"/feed": Reply(feed, headers={"Content-Type": "application/xml"})}
    row = drafted(folder, f"{site.url}/feed")[1]
    assert values([row], "title", "url", "id") == [("Post 1", "http://127.0.0.1:9/1", "p1")]
    assert row[date].startswith("2025-09-02T10:00")
    assert row.get("description", "Text 1") == "Text 1"
    assert (written(folder)["key"], written(folder)["mode"]) == ("id", "append")


def test_a_merchant_feed_gives_the_sale_price_and_not_that_of_shipping(folder, site):
    items = "".join(
        f"<item><g:id>W{n}</g:id><title>{title}</title><g:shipping><g:price>4.95 EUR</g:price>"
        f"</g:shipping><g:price>{price + 5 * (n % 2)} EUR</g:price>"
        f"{f'<g:sale_price>{price} EUR</g:sale_price>' * (n % 2)}</item>"
        for n, (title, price) in enumerate(WARES)
    )
    feed = f"<?xml version='1.0'?><rss xmlns:g='urn:g'><channel>{items}</channel></rss>"
    site.pages = {"/feed": feed}
    assert values(drafted(folder, f"{site.url}/feed"), "title", "price") == WARES
    assert "mode" not in written(folder)


def test_any_xml_with_repeated_records_is_drafted(folder, site):
    rates = "".join(f"<rate code='C{n}'><value>1.{n}5</value></rate>" for n in range(4))
    site.pages = {"/x": f"<?xml version='1.0'?><data><made>now</made><rates>{rates}</rates></data>"}
    assert values(drafted(folder, f"{site.url}/x"), "code", "value")[1] == ("C1", Decimal("1.15"))


ITEMS = [{"id": n, "name": f"Ware {n}", "made": f"2025-01-0{n + 1}"} for n in range(9)]


def by_header(seen):
    number = int(seen.query.get("n", 0))
    link = {"Link": f'</api?n={number + 3}>; rel="next"'} if number < 6 else {}
    return as_json(ITEMS[number:][:3], **link, **{"X-Total-Count": "9"})


def by_offset(seen):
    skip = int(seen.query.get("skip", 0))
    return as_json({"items": ITEMS[skip:][:3], "total": 9, "skip": skip})


def by_page(first):
    def page(seen):
        number = max(int(seen.query.get("page", first)) - first, 0)
        return as_json({"items": ITEMS[3 * number :][:3], "meta": {"total": 9}})

    return page


def by_cursor(seen):
    at = int(seen.query.get("pageToken", "t0")[1:])
    return as_json({"items": ITEMS[at:][:3], "nextPageToken": f"t{at + 3}" if at < 6 else None})


@pytest.mark.parametrize(
    ("api", "keys"),
    [
        (by_header, {"next": {"header": "Link"}, "total": {"header": "x-total-count"}}),
        (by_offset, {"start": "/api?skip={offset}", "total": "total"}),
        (by_page(1), {"start": "/api?page={page}", "total": "meta.total"}),
        (by_page(0), {"start": "/api?page={page}", "first_page": 0}),
        (by_cursor, {"start": "/api?pageToken={cursor}", "next": "nextPageToken"}),
    ],
    ids=["Link", "offset", "page", "page from 0", "cursor"],
)
def test_an_api_is_paged_in_its_own_way(folder, site, api, keys):
    site.pages = {"/api": api}
    assert [row["id"] for row in drafted(folder, f"{site.url}/api")] == list(range(9))
    source = written(folder)
    source["start"] = source["start"].removeprefix(site.url)
    assert {key: source.get(key) for key in keys} == keys
    assert source["fields"]["made"]["type"] == "date"


def test_a_placeholder_that_was_given_is_kept(folder, site):
    site.pages = {"/api": by_offset}
    assert len(drafted(folder, f"{site.url}/api?skip={{offset}}")) == 9
    assert doubts(folder) == ""


@pytest.mark.parametrize("is_json", [True, False])
def test_a_secret_in_the_url_stays_a_name(folder, site, is_json):
    def page(seen):
        if seen.query.get("key") != "hunter2hunter2":
            return Reply("No", 401)
        number = int(seen.query.get("page", 1))
        links = (f"<a href='/api?key=hunter2hunter2&page={n}'>{n}</a>" for n in (2, 3))
        markup = cards(range(9)[3 * number - 3 :][:3]) + f"<p><b>1</b>{''.join(links)}"
        return by_page(1)(seen) if is_json else markup

    folder.set_variables({"KEY": "hunter2hunter2"})
    site.pages = {"/api": page}
    assert len(drafted(folder, site.url + "/api?key=${KEY}")) == 9
    assert written(folder)["start"] == site.url + "/api?key=${KEY}&page={page}"


def test_an_api_that_ignores_paging_is_not_taken_for_whole(folder, site):
    site.pages = {"/api": as_json({"items": ITEMS[:3], "total": 9})}
    folder.cli("new", "shop", f"{site.url}/api")
    assert "no way to the rest" in doubts(folder)
    assert written(folder)["total"] == "total"


PRODUCTS = [
    {"sku": f"W{n}", "name": title, "url": f"/p/{n}", "price": float(price + 4 * (n % 2))}
    | {"salePrice": float(price) if n % 2 else None}
    for n, (title, price) in enumerate(WARES)
]
MENU = {"items": [{"name": f"Section {n}"} for n in range(20)]}
LIST_ITEMS = [
    {"@type": "ListItem", "item": {"name": title, "offers": {"price": str(price), "priceCurrency": "EUR"}}}
    for title, price in WARES
]  # fmt: skip


@pytest.mark.parametrize(
    "script",
    [
        f"<script id=__NEXT_DATA__>{json.dumps({'nav': MENU, 'page': {'items': PRODUCTS}})}</script>",
        f"<script>window.shop = {{products: {json.dumps(PRODUCTS)}, ready: true}};</script>",
        f"<script type=application/ld+json>{json.dumps({'itemListElement': LIST_ITEMS})}</script>",
    ],
    ids=["Next.js", "a literal", "JSON-LD"],
)
def test_a_list_that_a_script_draws_is_read_from_its_data(folder, site, script):
    site.pages = {"/list": f"<h1>Wares</h1><div id=app></div>{script}"}
    assert values(drafted(folder, f"{site.url}/list"), "title", "price") == WARES


def test_a_watchlist_keeps_its_own_columns(folder, site):
    site.pages = {f"/p/{n}": product_page(*ware) for n, ware in enumerate(WARES)}
    rows = [[f"K{n}", f"{site.url}/p/{n}", "9.99"] for n in range(3)]
    folder.write("lists/watch.csv", csv_text([["Ref", "URL", "Price"], *rows], ";"))
    row = drafted(folder, "lists/watch.csv")[0]
    assert values([row], "ref", "our_price", "price") == [("K0", Decimal("9.99"), WARES[0][1])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Dear reader, hello.\nNothing here.\nGoodbye.\n", "shows no list"),
        (b"PK\x03\x04 cut short", "cut short or damaged"),
        (b"%PDF-1.4 cut short", "Nothing was written"),
        (bytes(range(256)) * 9, "othing was written|shows no list"),
        ("<?xml version='1.0'?><a><b>", "cut short or damaged"),
    ],
    ids=["prose", "zip", "pdf", "bytes", "xml"],
)
def test_a_file_without_rows_is_refused(folder, site, content, message):
    site.pages = {"/file": Reply(content, headers={"Content-Type": "text/plain"})}
    error = folder.cli("new", "shop", f"{site.url}/file", expect=1).err
    assert any(part in error for part in message.split("|"))
