"""`pipeline new` on saved real sites, and on lists in the styles that shops use."""

import csv
import gzip
import json
from decimal import Decimal

import pytest

from pipeline_assets.demo.shop import TODAY, pages_on, products_on
from pipeline_assets.extract.html.text import fold
from pipeline_assets_tests.authoring.drafting import WARES, as_json, drafted, product_page
from pipeline_assets_tests.support.site import Reply

MENU = "".join(f"<li><a href=/c/{n}>Section {n}</a> <span>({n})</span>" for n in range(40))


def test_the_book_list_gives_every_full_title_and_price(folder, site, shared_data):
    site.root = shared_data / "books/site"
    shown = folder.cli("new", "books", f"{site.url}/").out
    assert "A Light in the Attic" in shown
    assert len(site.targets) <= 6
    folder.cli("run", "books")
    with (shared_data / "books/truth/grace_bookdata.csv").open(encoding="utf-8") as file:
        truth = sorted((fold(row["title"]), Decimal(row["price"])) for row in csv.DictReader(file))
    assert sorted(folder.sql("SELECT title, price FROM books.records")) == truth


def test_the_quote_list_gives_texts_authors_and_tags(folder, site, shared_data):
    site.root = shared_data / "quotes/site"
    folder.cli("new", "quotes", f"{site.url}/")
    folder.cli("run", "quotes")
    lines = (shared_data / "quotes/truth/quotesdb.jl").read_text().splitlines()
    truth = [
        (fold(q["text"]), q["author"]["name"], sorted(q["tags"])) for q in map(json.loads, lines)
    ]
    rows = folder.sql("SELECT text, author, list_sort(tags) FROM quotes.records")
    assert sorted(rows) == sorted(truth)
    assert list(folder.source("quotes").spec.fields) == ["text", "author", "tags"]


@pytest.mark.parametrize("reply", ["elsewedy_page1", "elsewedy_page4", "nilkamal"])
def test_a_shopify_front_page_leads_to_its_feed(folder, site, shared_data, reply):
    feed = json.loads((shared_data / f"shop_json/shopify_{reply}.json").read_text())
    site.pages = {
        "/": '<script>Shopify.shop = "x"; Shopify.currency = {"active":"EGP"};</script>',
        "/products.json": lambda seen: as_json(
            feed if seen.query["page"] == "1" else {"products": []}
        ),
    }
    folder.cli("new", "shop", site.url)
    folder.cli("run")
    assert folder.sql(
        "SELECT variant_id, title, price, price_currency, in_stock FROM shop.records ORDER BY 1"
    ) == sorted(
        (
            variant["id"],
            fold(product["title"]),
            Decimal(variant["price"]),
            "EGP",
            variant["available"],
        )
        for product in feed["products"]
        for variant in product["variants"]
    )


def test_a_woocommerce_shop_gives_prices_in_major_units(folder, site, new_site, shared_data):
    products = json.loads((shared_data / "shop_json/woocommerce_store_api.json").read_text())
    elsewhere = new_site()
    site.pages = {
        "/": f'<link rel="https://api.w.org/" href="{elsewhere.url}/wp-json/">'
        "<body class=woocommerce>",
        "/wp-json/wc/store/v1/products": lambda seen: as_json(
            products * (seen.query["page"] == "1")
        ),
    }
    folder.cli("new", "shop", site.url)
    folder.cli("run")
    assert folder.sql("SELECT id, price, price_currency FROM shop.records ORDER BY 1") == sorted(
        (item["id"], Decimal(item["prices"]["price"]) / 100, "EGP") for item in products
    )
    assert elsewhere.seen == []


def woo_card(n, title, price):
    amount = "<span class=amount><bdi><span>$</span>{}</bdi></span>".format
    shown = (
        f"<del>{amount(price + 9)}</del> <ins>{amount(price)}</ins>"
        if n % 3 == 1
        else amount(price)
    )
    return (
        f'<li class="product post-{n}"><a href=/p/{n}><img src=/{n}.jpg><h2>{title}</h2>'
        f"<span class=price>{shown}</span></a><a class=button href='?add={n}'>Add to cart</a></li>"
    )


def sale_card(n, title, price):
    shown = f"<span class=regular-price>${price}</span>"
    if n % 4 == 2:
        shown = (
            f"<span class=old-price>${price + 9}</span><span class=special-price>${price}</span>"
        )
    return f"<div class=item><a class=product-name href=/p/{n}>{title}</a><div>{shown}</div></div>"


def utility_card(n, title, price):
    whole, cents = str(price).split(".")
    return (
        f'<div class="flex p-4"><a href=/p/{n}><img src=/{n}.png></a><h3 class=text-lg>{title}</h3>'
        f'<p class=mt-2>Save $3</p><p class="font-bold">${whole}<sup>{cents}</sup></p></div>'
    )


def grid_card(n, title, price):
    card = (
        f"<div class=col-6><div class=css-1x9k2b><h4><a href=/p/{n}>{title}</a></h4>"
        f"<b>{str(price).replace('.', ',')} €</b></div></div>"
    )
    return f"<div class=row>{card}" if n % 2 == 0 else f"{card}</div>"


def table_row(n, title, price):
    head = "<table><tr><th>Title<th>Price<th>Left</tr>" * (n % 4 == 0)
    return f"{head}<tr><td>{title}<td>£{price}<td>{n}</tr>" + "</table>" * (n % 4 == 3)


@pytest.mark.parametrize(
    ("card", "pager"),
    [
        (woo_card, "<a class='next page-numbers' href=/list?page=2>→</a>"),
        (sale_card, "<a href=/list?page=1>1</a><a href=/list?page=2>2</a>"),
        (utility_card, "<a aria-label='Next page' href=/list?page=2><svg></svg></a>"),
        (grid_card, "<a href=/list?page=2>Weiter</a>"),
        (table_row, "<a href=/list?page=2>Next ›</a>"),
    ],
)
def test_cards_give_the_price_that_is_paid_on_every_page(folder, site, card, pager):
    def page(seen):
        number = int(seen.query.get("page", 1))
        cards = "".join(card(n, *ware) for n, ware in enumerate(WARES) if n // 4 == number - 1)
        back = "<a href=/list?page=1>Previous</a>"
        return (
            f"<ul>{MENU}</ul><h1>Wares</h1><main>{cards}</main><p>{pager if number == 1 else back}"
        )

    site.pages = {"/list": page}
    rows = drafted(folder, f"{site.url}/list")
    assert [(row["title"], row["price"]) for row in rows] == WARES
    assert {row["price_currency"] for row in rows} in ({None}, {"EUR"}, {"GBP"})


def test_cards_without_prices_are_followed_to_their_pages(folder, site):
    site.pages = pages_on(TODAY)
    folder.cli("new", "shop", site.url)
    folder.cli("run")
    assert sorted(
        folder.sql("SELECT title, department, price, in_stock FROM shop.latest")
    ) == sorted(
        (item.title, item.department, item.price, item.in_stock) for item in products_on(TODAY)
    )


@pytest.mark.parametrize("path", ["/", "/sitemap.xml.gz", "/robots.txt"])
def test_a_sitemap_is_narrowed_to_its_products(folder, site, new_site, path):
    elsewhere = new_site()
    site.pages = {f"/w/{n}": product_page(*ware) for n, ware in enumerate(WARES[:3])}
    site.pages |= {f"/blog/{n}": f"<h1>Post {n}</h1>" for n in range(5)}
    urls = [f"{elsewhere.url}/products/1", *(site.url + path for path in site.pages)]
    listed = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    site.pages |= {
        "/": "<h1>Welcome</h1>",
        "/robots.txt": Reply(
            f"Sitemap: {site.url}/sitemap.xml.gz", headers={"Content-Type": "text/plain"}
        ),
        "/sitemap.xml.gz": gzip.compress(f"<urlset>{listed}</urlset>".encode()),
    }
    assert [(row["name"], row["price"]) for row in drafted(folder, site.url + path)] == WARES[:3]
    assert elsewhere.seen == []


def test_a_product_page_is_not_taken_for_the_list_below_it(folder, site, shared_data):
    site.root = shared_data / "books/site"
    [row] = drafted(folder, f"{site.url}/catalogue/sharp-objects_997/index.html")
    assert (row["name"], row["price"]) == ("Sharp Objects", Decimal("47.82"))


def test_any_json_list_gives_typed_fields_and_pages(folder, site):
    items = [{"id": n, "name": t, "offer": {"price": float(p)}} for n, (t, p) in enumerate(WARES)]
    site.pages = {
        "/api": as_json({"data": {"items": items[:4]}, "links": {"next": "/api?after=4"}}),
        "/api?after=4": as_json({"data": {"items": items[4:]}, "links": {"next": None}}),
    }
    rows = drafted(folder, f"{site.url}/api")
    assert [(row["name"], row["offer_price"]) for row in rows] == WARES
    assert folder.source().spec.key == "id"


def test_examples_name_fields_on_the_list_and_on_its_pages(folder, site, shared_data):
    site.root = shared_data / "books/site"
    examples = ["name=A Light in the Attic", "cost=£51.77", "upc=a897fe39b1053632", "left=22"]
    second = drafted(folder, f"{site.url}/catalogue/page-1.html", *examples)[1]
    assert [second[name] for name in ("name", "cost", "upc", "left")] == [
        "Tipping the Velvet", Decimal("53.74"), "90fa61229261140a", 20,
    ]  # fmt: skip


def test_what_a_page_says_stays_text_in_the_file(folder, site):
    label = "x': ${HOME} #\"{a}"
    site.pages = {"/": f"<dl><dt>{label}</dt><dd>K-77</dd><dt>a: [b] #c</dt><dd>K-88</dd></dl>"}
    [row] = drafted(folder, site.url, "first=K-77", "second=K-88")
    assert (row["first"], row["second"]) == ("K-77", "K-88")
    assert "${" not in (folder.root / "sources/shop.yaml").read_text()


def test_the_project_folder_is_made_and_no_file_is_overwritten(folder, site):
    (folder.root / "sources/_defaults.yaml").unlink()
    (folder.root / "sources").rmdir()
    folder.root.rmdir()
    site.pages = {"/": product_page(*WARES[0])}
    folder.cli("new", "my-shop", site.url)
    written = (folder.root / "sources/my-shop.yaml").read_text()
    assert "exists" in folder.cli("new", "My_Shop", site.url, expect=2).err
    assert [path.read_text() for path in folder.root.rglob("*.*")] == [written]


@pytest.mark.parametrize(
    ("name", "path", "options", "code", "message"),
    [
        ("../up", "/", [], 2, "cannot name a source"),
        ("main", "/", [], 2, "reserves"),
        ("shop", "/", ["--example", "title"], 2, "is not an example"),
        ("shop", "/", ["--example", "title=Elsewhere"], 1, 'do not show "Elsewhere"'),
        ("shop", "/missing", [], 1, "answered 404"),
        ("shop", "/private", [], 1, "robots.txt disallows"),
        ("shop", "/broken", [], 1, "not valid JSON"),
        ("shop", "/empty", [], 1, "--example"),
        ("shop", "/", [], 1, "--example"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(folder, site, name, path, options, code, message):
    site.pages = {"/": "<p>Hello", "/broken": "{oops", "/empty": ""}
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /private"
    assert message in folder.cli("new", name, site.url + path, *options, expect=code).err
    assert [path.name for path in folder.root.parent.rglob("*.yaml")] == ["_defaults.yaml"]
