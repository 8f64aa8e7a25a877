"""`pipeline new` on lists of cards: which list, which fields, which key, and what it doubts."""

import random
from datetime import timedelta
from decimal import Decimal

import pytest

from pipeline_assets_tests.authoring.drafting import (
    WARES,
    card,
    cards,
    doubts,
    drafted,
    product_page,
    values,
    written,
)
from pipeline_assets_tests.support.folder import days_ago


def listed(make, head=""):
    return (
        f"{head}<h1>Wares</h1><div>{''.join(make(n, *ware) for n, ware in enumerate(WARES))}</div>"
    )


def priced(shown):
    return lambda n, title, price: (
        f"<div class=tile><a href=/p/{n}><h3>{title}</h3></a><div>{shown(n, price)}</div></div>"
    )


@pytest.mark.parametrize(
    ("shown", "head"),
    [
        (lambda n, p: f"<b class='price x1'>${p + 9}</b>" * (n % 2) + f"<b class=price>${p}</b>",
         "<style>.x1 {text-decoration: line-through}</style>"),
        (lambda n, p: f"<i class=k3j>${p + 9}</i> " * (n % 2) + f"<i class=z9q>${p}</i>", ""),
        (lambda n, p: f"<p class=price>${p}{f' – ${p + 20}' * (n == 5)}</p>", ""),
        (lambda n, p: f"<p class=price>${p} to ${p + 20}</p>", ""),
        (lambda n, p: f"<span>List Price:</span> <span class=msrp>${p}</span>", ""),
        (lambda n, p: f"<p class=rate>$2 a month</p><p class=cost>${p}</p><p>Save $1</p>", ""),
    ],
    ids=["struck by a rule", "unmarked", "a range", "ranges", "only a list price", "extras"],
)  # fmt: skip
def test_the_price_is_the_one_that_is_paid(folder, site, shown, head):
    site.pages = {"/list": listed(priced(shown), head)}
    assert values(drafted(folder, f"{site.url}/list"), "title", "price") == WARES


@pytest.mark.parametrize(
    ("empty", "former", "paid"),
    [
        ("<b class='price rrp'></b>", "<b class='price rrp'>$999</b>", "price price--main"),
        ("", "<b class='serif line-through'>$999</b>", "serif"),
    ],
    ids=["an empty slot", "the same looks"],
)
def test_a_sale_that_begins_after_the_draft_is_read_right(folder, site, empty, former, paid):
    def page(is_sale):
        before = former if is_sale else empty
        return listed(priced(lambda n, p: f"{before}<b class='{paid}'>${p}</b>"))

    site.pages = {"/list": lambda seen: page(is_sale=(folder.root / "sources/shop.yaml").exists())}
    assert values(drafted(folder, f"{site.url}/list"), "title", "price") == WARES


def test_products_without_prices_are_a_list_beside_a_long_text(folder, site):
    grid = listed(lambda n, title, _: f"<div class=product><a href=/w{n}><img>{title}</a></div>")
    site.pages = {"/category/wares": f"{grid}<p>{'We make good wares. ' * 40}"}
    rows = drafted(folder, f"{site.url}/category/wares")
    assert [row["title"] for row in rows] == [title for title, _ in WARES]


def test_the_name_is_the_title_and_no_field_is_named_after_its_looks(folder, site):
    site.pages = {
        "/list": listed(
            lambda n, title, price: (
                f"<div class=u-box><h4 class=brand>Maker {n % 3}</h4><p class=u-txt-lg>{title}</p>"
                f"<p class=u-txt-sm>{n + 2} sold</p><p>£{price}</p><p>Weight: {n + 1} kg</p>"
                f"<a class=title href=/p/{n}>View Details</a></div>"
            )
        )
    }
    rows = drafted(folder, f"{site.url}/list")
    assert values(rows, "title", "price") == WARES
    fields = written(folder)["fields"]
    assert list(fields) == ["title", "price", "weight", "brand", "url"]
    assert (fields["weight"], rows[1]["weight"]) == ({"label": "Weight"}, "2 kg")


FILTERS = "".join(
    f"<div class=facet><h3>Facet {n}</h3><a href='?f={n}'>Under £{n}0</a> <span>({n + 3})</span></div>"
    for n in range(20)
)
COOKIES = "".join(
    f"<div class=purpose><h4>Kind {n} cookies</h4><p>These do thing {n} for us.</p></div>"
    for n in range(12)
)
FRAME = f"<div class=filters>{FILTERS}</div><div id=cookie-consent>{COOKIES}</div>"


def test_filters_cookies_and_suggestions_are_not_the_list(folder, site):
    others = f"<h2>You may also like</h2>{cards(range(20, 26))}"
    site.pages = {"/list": f"{product_page('Wares', 10)}{FRAME}{cards(range(5))}<div>{others}</div>"
                  "<select name=sort></select><p>5 products</p>"}  # fmt: skip
    assert [row["price"] for row in drafted(folder, f"{site.url}/list")] == [10, 11, 12, 13, 14]


def test_an_advert_in_the_grid_is_no_row_but_a_product_without_a_price_is(folder, site):
    advert = "<li class=card><a href=/sale><img src=/s.jpg>Our sale is on</a></li>"
    sold = "<li class=card><a href=/p/9><img src=/9.jpg><h3>Ware 9</h3></a></li>"
    site.pages = {"/list": cards(range(8)).replace("</ul>", f"{advert}{sold}</ul>")}
    rows = values(drafted(folder, f"{site.url}/list"), "title", "price")
    assert rows == [*((f"Ware {n}", 10 + n) for n in range(8)), ("Ware 9", None)]


def test_the_list_is_what_changes_on_the_next_page(folder, site):
    def page(seen):
        number = int(seen.query.get("page", 1))
        posts = (f"<div class=post><h2><a href=/n/{number}{n}>News {number}{n}</a></h2><p>Text {n}"
                 f" of page {number}</p></div>" for n in range(3))  # fmt: skip
        onward = "<a href=?page=2>Older posts</a>" * (number == 1)
        return f"{cards(range(8))}<div>{''.join(posts)}</div>{onward}"

    site.pages = {"/news": page}
    assert [row["title"] for row in drafted(folder, f"{site.url}/news")] == [
        f"News {number}{n}" for number in (1, 2) for n in range(3)
    ]


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (f"<h1>Wares</h1>{FRAME}<div id=app></div>", "shows no list"),
        (f"<h1>Sign in</h1><form><input type=password></form>{cards(range(3))}<p>{'Terms. ' * 40}",
         "is a login page"),
        (f"<h1>Wares</h1><div id=cookie-consent>{COOKIES * 3}</div>", "shows no list"),
        (f"<title>Just a moment...</title>{FRAME}", "nothing was written"),
        (f"<h1>Essay</h1>{''.join(f'<p>{n} {chr(97 + n) * 90} <a href=/{n}>cite</a>' for n in range(9))}",
         "shows no list"),
    ],
    ids=["drawn by a script", "login", "consent", "challenge", "prose"],
)  # fmt: skip
def test_a_page_without_a_list_is_not_drafted(folder, site, page, message):
    site.pages = {"/page": page}
    assert message in folder.cli("new", "shop", f"{site.url}/page", expect=1).err


def test_a_product_is_not_taken_for_the_grid_below_it(folder, site):
    box = "<h1>Kettle</h1><p class=price>£31.00</p><button>Add to basket</button>"
    site.pages = {"/kettle": f"{box}<p>{'It boils. ' * 30}</p>{cards(range(16))}"}
    assert values(drafted(folder, f"{site.url}/kettle"), "name", "price") == [("Kettle", 31)]


@pytest.mark.parametrize(
    ("extra", "key"),
    [
        (lambda n: f"<button data-product_sku=W-{n}00>Add</button>", "sku"),
        (lambda n: f"<a href=/p/{n} data-sku=/p/{n}></a>", "sku"),
        (lambda n: f"<p>EAN: 400638133393{n}</p>", "ean"),
        (lambda n: f"<i data-sku=W-{n}00></i>" * (n != 3), {"any": ["sku", "url"]}),
        (lambda n: f"<i data-product-id={n + 1}></i>", "url"),
    ],
    ids=["sku", "also in the URL", "ean", "most have a sku", "a position"],
)
def test_a_code_is_the_key_before_the_url(folder, site, extra, key):
    site.pages = {"/list": listed(lambda n, *ware: card(n, *ware, extra(n)))}
    assert values(drafted(folder, f"{site.url}/list"), "title", "price") == WARES
    assert written(folder)["key"] == key


@pytest.mark.parametrize(
    ("head", "price", "settings", "currency"),
    [
        ("<html lang=de-DE>", "1.{}00 €", {"locale": "de_DE"}, "EUR"),
        ("<html lang=en-US>", "1.{}00,00 €", {}, "EUR"),
        ("<html lang=en-US><meta property=og:price:currency content='AUD'>".replace(
            "og:price:currency", "'og:price:currency'"), "$1,{}00",
         {"locale": "en_US", "currency": "AUD"}, "AUD"),
    ],
)  # fmt: skip
def test_locale_and_currency_come_from_the_page(folder, site, head, price, settings, currency):
    site.pages = {"/list": listed(priced(lambda n, _: price.format(n)), head)}
    rows = drafted(folder, f"{site.url}/list")
    assert values(rows, "price", "price_currency") == [(1000 + 100 * n, currency) for n in range(8)]
    assert {k: v for k, v in written(folder).items() if k in ("locale", "currency")} == settings


@pytest.mark.parametrize("examples", [[], ["date=2 days ago"]])
def test_an_age_is_a_date_that_is_not_tracked(folder, site, examples):
    ages = ["2 days ago", "yesterday", "5 days ago", "3 months ago"]
    jobs = (f"<div class=job><h2><a href=/j/{n}>Job {n}</a></h2><span class=when>{age}</span></div>"
            for n, age in enumerate(ages))  # fmt: skip
    site.pages = {"/jobs": "".join(jobs)}
    rows = drafted(folder, f"{site.url}/jobs", *examples)
    days = [str(days_ago(0) - timedelta(days=count)) for count in (2, 1, 5)]
    assert [row["date"] for row in rows] == [*days, None]
    assert folder.source().spec.fields["date"].track is False


def test_linked_pages_are_read_by_their_labels(folder, site):
    firms = "".join(f"<li><h3><a href=/f/{n}>Firm {n}</a></h3><p>Trade {n}</p>" for n in range(4))
    site.pages = {"/firms": f"<ul>{firms}</ul>"} | {
        f"/f/{n}": f"<h1>Firm {n}</h1><dl><dt>Licence no</dt><dd>L-{n}</dd><dt>Staff</dt>"
        f"<dd>{n + 5}</dd></dl><table><tr><th>Founded<td>2020-01-0{n + 1}</table>"
        for n in range(4)
    }
    row = drafted(folder, f"{site.url}/firms")[0]
    assert values([row], "licence_no", "staff", "founded") == [("L-0", 5, "2020-01-01")]
    assert written(folder)["follow"]["fields"]["staff"] == {"label": "Staff", "type": "int"}


def test_an_example_beside_a_label_is_read_by_that_label(folder, site):
    site.pages = {"/p": f"{product_page(*WARES[0])}<table><tr><th>Colour<td>Teal</table>"}
    assert drafted(folder, f"{site.url}/p", "colour=Teal")[0]["colour"] == "Teal"
    assert written(folder)["fields"]["colour"] == {"label": "Colour"}


def paged(pager, parameter="page", first=lambda number: 4 * (number - 1), default=1):
    def page(seen):
        start = first(int(seen.query.get(parameter, default)))
        return f"<p class=count>Showing {start + 1}-{start + 4} of 12</p>" + (
            f"{cards(range(start, start + 4))}{pager(start // 4 + 1)}" if start < 12 else ""
        )

    return page


def numbers(number):
    links = (f"<b>{n}</b>" if n == number else f"<a href=/list?page={n}>{n}</a>" for n in (1, 2, 3))
    return f"<div>{' '.join(links)}</div><a href=/blog/2>Next article</a>"


@pytest.mark.parametrize(
    ("page", "placeholder"),
    [
        (paged(lambda n: f"<a href=?page={n + 1}>次へ</a>" * (n < 3)), ""),
        (paged(numbers), "{page}"),
        (paged(lambda n: "<button>Load more</button>"), "{page}"),
        (paged(lambda n: f"<button class=more data-url='/list?start={4 * n}'>Show more</button>",
               "start", int, 0), "{offset}"),
    ],
    ids=["a link", "numbers", "a button", "an offset"],
)  # fmt: skip
def test_every_page_is_reached_and_counted(folder, site, page, placeholder):
    site.pages = {"/list": page, "/blog/2": cards(range(50, 54))}
    assert [row["price"] for row in drafted(folder, f"{site.url}/list")] == list(range(10, 22))
    assert placeholder in written(folder)["start"]
    assert written(folder)["total"] == "p.count"


def test_a_postback_is_submitted(folder, site):
    def page(seen):
        link = "<a href=\"javascript:__doPostBack('grid','Page$Next')\">&gt;</a>"
        rows = cards(range(4, 8)) if b"Page%24Next" in seen.body else cards(range(4)) + link
        return f"<form method=post><input type=hidden name=__VIEWSTATE value=x>{rows}</form>"

    site.pages = {"/list": page}
    assert len(drafted(folder, f"{site.url}/list")) == 8


def test_a_list_that_cannot_be_read_to_its_end_says_so(folder, site):
    site.pages = {"/list": f"<p>Showing 4 of 310 products</p>{cards(range(4))}"}
    assert "Unsure: The page states 310 items" in folder.cli("new", "shop", f"{site.url}/list").out
    assert "shows 4 and no link" in doubts(folder)


@pytest.mark.parametrize("seed", range(6))
def test_any_layout_gives_the_right_price_or_none(folder, site, seed):
    chance = random.Random(seed)
    tags = chance.sample(["div", "span", "p", "b", "em", "small", "strong"], 4)
    old = chance.choice(
        ["<del>{}</del>", "<s>{}</s>", "<span>Was {}</span>", "<i class=old>{}</i>"]
    )
    wanted = [Decimal(chance.randrange(100, 90_000)) / 100 for _ in range(12)]
    order = chance.sample(range(4), 4)

    def tile(n, price):
        parts = [
            f"<{tags[0]}><a href=/p/{n}>Thing number {n}</a></{tags[0]}>",
            f"<{tags[1]}>{old.format(f'€{price + 5:.2f}') * (chance.random() < 0.4)}"
            f" <{tags[2]}>€{price:.2f}</{tags[2]}></{tags[1]}>",
            f"<{tags[3]}>€{price / 4:.2f} per kg</{tags[3]}>" * (chance.random() < 0.5),
            f"<img src=/{n}.png>",
        ]
        return f"<article>{''.join(parts[place] for place in order)}</article>"

    site.pages = {"/list": "".join(tile(n, price) for n, price in enumerate(wanted))}
    rows = drafted(folder, f"{site.url}/list")
    assert [row["title"] for row in rows] == [f"Thing number {n}" for n in range(12)]
    assert all(row.get("price") in (price, None) for row, price in zip(rows, wanted, strict=True))
