from decimal import Decimal

import pytest

from pipeline_assets.extract.products.subject import read_subject
from pipeline_assets_tests.extract.pages import parse_pages

from .pages import URL, meta, offer, product, read, script, value, values

TITLE = "<title>Blue Kettle | Shop</title>"
HEADING = "<h1>Blue Kettle</h1>"
CARD = """<li><a href="/p/{0}"><img src="x"></a><h3><a href="/p/{0}">Lid</a></h3>
    <p class="price">$3</p></li>"""


@pytest.mark.parametrize(
    ("offers", "expected"),
    [
        (offer("1.299"), "1.299"),
        (offer("1,299.00"), "1299"),
        (offer("12.990", priceCurrency="CLP"), "12990"),
        ({"@type": "AggregateOffer", "lowPrice": 5, "highPrice": 9}, "5"),
        ({"@type": "AggregateOffer", "lowprice": {"sales": {"value": 5}}}, "5"),
        ({"@type": "AggregateOffer", "offers": [offer(8), offer(6)]}, "6"),
        ([offer(5, availability="OutOfStock"), offer(9, availability="InStock")], "9"),
        ([offer(5, itemCondition="https://schema.org/UsedCondition"), offer(9)], "9"),
        ([offer(9), offer(5, priceCurrency="GBP")], "9"),
        (offer(19.990000000000002), "19.99"),
        (offer(1e30), None),
        (offer("0.00"), None),
        (offer(-5), None),
        (offer("Call us"), None),
        (offer(True), None),
    ],
)
def test_stated_prices_ignore_the_locale(offers, expected):
    subject = read(script(product(offers=offers)), locale="de_DE")
    assert value(subject, "price") == (expected and Decimal(expected))


def test_price_specifications():
    specifications = [
        {"price": 30, "priceType": "https://schema.org/StrikethroughPrice"},
        {"price": 18, "validForMemberTier": {"@id": "#gold"}},
        {"price": 20, "priceCurrency": "EUR"},
    ]
    subject = read(script(product(offers={"priceSpecification": specifications})))
    assert values(subject, "price list_price currency") == [20, 30, "EUR"]


@pytest.mark.parametrize(
    "first",
    [
        {"@type": "DeliveryChargeSpecification"},
        {"priceComponentType": "https://schema.org/Installment"},
        {"billingDuration": 24, "unitCode": "MON"},
        {"eligibleQuantity": {"minValue": 10}},
        {"referenceQuantity": {"value": 100, "unitCode": "GRM"}},
        {"valueAddedTaxIncluded": False},
        {"validThrough": "2025-12-31T23:59:59Z"},
        {"validFrom": "2026-03-01"},
    ],
)
def test_a_specification_that_is_not_the_current_unit_price(first):
    page = script(product(offers={"priceSpecification": [{"price": 5, **first}, {"price": 20}]}))
    (row,) = parse_pages({"fields": {"price": {"schema": "price"}}}, [page])[page].rows
    assert Decimal(row["price"]) == 20


@pytest.mark.parametrize(
    ("end", "shown", "expected"),
    [
        ("2026-02-01", "", 15),
        ("2026-01-15", "", None),
        ("2026-01-15", "$15", 15),
        ("2026-01-15", "$20", 20),
    ],
)
def test_the_page_decides_about_a_sale_that_ends_this_month(end, shown, expected):
    specifications = [{"price": 15, "validThrough": end}, {"price": 20}]
    html = (
        f"{HEADING}<p>{shown}</p>{script(product(offers={'priceSpecification': specifications}))}"
    )
    assert value(read_subject(html, URL, None, "2026-01"), "price") == expected


@pytest.mark.parametrize(
    ("box", "price", "list_price"),
    [
        ("<p>$20.00</p>", 20, None),
        ("<p><del>$30</del> <ins>$20</ins></p>", 20, 30),
        ("<p>Was $30.00 Now $20.00</p>", 20, 30),
        ('<b class="price">$20</b><b class="price--compare">$30</b>', 20, 30),
        ('<b class="regular-price">$30</b><i>Offer</i><b class="sale-price">$20</b>', 20, 30),
        ('<b class="a">$30.00</b><b class="b">$20.00</b>', 20, 30),
        ("<p>$24.00</p><p>$20.00 ex VAT</p>", 24, None),
        ("<p>$19<sup>50</sup></p>", 19.5, None),
        ("<p><i>$</i><b>19</b><sup>50</sup></p>", 19.5, None),
        ('<p><b>19</b><b class="decimals">,50</b> <i>€</i></p>', 19.5, None),
        ("<p><b>1 299,00</b> <i>zł</i></p>", 1299, None),
        ('<p>Free delivery over $50</p><p>Save $5</p><p class="price">$20</p>', 20, None),
        ("<p>4 payments of $5.00</p><p>$2.00/kg</p><p>$10 off</p><p>$20</p>", 20, None),
        ('<p hidden>$1</p><p style="display: none">$2</p><p>$20</p>', 20, None),
        ('<p class="price">$10 - $20</p><p>$7</p>', None, None),
        ('<p class="price"><b>$10</b> – <b>$20</b></p>', None, None),
        ('<p class="price">£3.350</p><p>£7</p>', None, None),
        ("<p><del>$30</del></p>", None, None),
        ('<div class="related"><p class="price">$3</p></div>', None, None),
        ('<h2>You may also like</h2><p class="price">$3</p>', None, None),
        (f"<ul>{CARD.format(1)}{CARD.format(2)}</ul>", None, None),
        (f"<ul>{CARD.format(1)}</ul>", None, None),
        (
            f'<p>Currently unavailable.</p><p>{"Boils. " * 30}</p><p class="price">$3</p>',
            None,
            None,
        ),
    ],
)
def test_the_visible_price_by_the_title(box, price, list_price):
    subject = read(f"<header><p>Basket $899</p></header><main>{HEADING}{box}</main>", TITLE)
    assert values(subject, "price list_price") == [price, list_price]


def test_a_visible_price_follows_the_locale():
    assert value(read(f"{HEADING}<p>$2.449</p>", locale="es_AR"), "price") == 2449


@pytest.mark.parametrize(
    ("shown", "head", "currency"),
    [
        ("$20", "", "$"),
        ("20 €", "", "EUR"),
        ("$20", meta({"og:price:currency": "CAD"}), "CAD"),
        ("$20", meta({"og:price:currency": "EUR"}), "$"),
    ],
)
def test_currency_is_a_code_only_where_the_page_says_which(shown, head, currency):
    assert read(f"{HEADING}<p>{shown}</p>", head).find("price").currency == currency


def test_the_heading_is_the_one_that_matches_the_title():
    body = f"<h1>Join the club</h1><p>$5</p><div>{HEADING}<p>$20</p></div>"
    assert values(read(body, TITLE), "name price") == ["Blue Kettle", 20]


def test_a_logo_is_not_the_heading():
    body = '<h1><a href="/">Shop</a></h1><p>$899</p><h2>Blue Kettle</h2><p>$20</p>'
    assert values(read(body, "<title>Shop: Blue Kettle</title>"), "name price") == [
        "Blue Kettle",
        20,
    ]


def test_a_price_just_above_the_heading():
    assert value(read(f"<div><p>$20</p>{HEADING}</div>"), "price") == 20


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ("<del>$20</del><ins>$15</ins>", [15, 20]),
        ("<del>$25</del><ins>$20</ins>", [20, 25]),
        ('<p class="price">$24</p>', [24, None]),
        ('<p class="price">$45</p><p>Opening bid: $20</p>', [45, None]),
    ],
)
def test_markup_stands_unless_the_page_shows_it_as_superseded(box, expected):
    assert values(read(HEADING + box + script(product())), "price list_price") == expected


def test_an_opengraph_price_without_tax_gives_way():
    head = meta({"product:price:amount": "20.00", "product:price:currency": "EUR"})
    assert value(read(f'{HEADING}<p class="price">24,00 €</p>', head), "price") == 24


@pytest.mark.parametrize(
    ("first", "query", "expected"), [("?size=s", "?size=l", 12), ("", "?utm_source=mail", 9)]
)
def test_only_a_variant_that_the_url_asks_for_outweighs_the_shown_one(first, query, expected):
    offers = [offer(5, url=URL + first), offer(12, url=f"{URL}?size=l")]
    body = f'{HEADING}<p class="price">$9</p>{script(product(offers=offers))}'
    assert value(read(body, url=URL + query), "price") == expected


def test_of_several_offers_the_shown_one_is_the_price():
    body = f"{HEADING}<p>$9</p>{script(product(offers=[offer(5), offer(9)]))}"
    assert value(read(body), "price") == 9


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ('{"a": [{"name": "Lid", "price": 3.5}, {"name": "Blue Kettle", "price": 19.5}]}', 19.5),
        ('window.S = {"title": "Blue Kettle", "price": {"current": {"value": 19.5}}};', 19.5),
        ("track({name: 'Blue Kettle', price: '19.50'})", 19.5),
        ('{"name": "Blue Kettle", "price": 1950}', None),
        ('{"name": "Lid for Blue Kettle", "price": 3.5}', None),
    ],
)
def test_embedded_state(state, expected):
    assert value(read(f"{HEADING}<script>{state}</script>"), "price") == expected
