"""A selector's text, a card and a page give the same price, since one picker reads them all."""

import json
import random

import pytest

from pipeline_assets.extract.html.tree import parse_fragment
from pipeline_assets.extract.prices.card import card_prices
from pipeline_assets.extract.prices.price import read_price
from pipeline_assets.extract.products.subject import read_subject
from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets_tests.extract.pages import URL, parse_pages

# The other amount, and the price. `high` is above the price, and `low` below it.
PAIRS = [
    ("Was ${high}", "Now ${price}"),
    ("Vorher {high} €", "Heute nur {price} €"),
    ("Au lieu de {high} €", "Maintenant {price} €"),
    ("RRP £{high}", "Our price £{price}"),
    ("Club price ${low}", "Price ${price}"),
    ("Finance from ${low} a month", "Price: ${price}"),
    ("£{low} ex VAT", "£{price} inc VAT"),
    ("{low} Kč bez DPH", "{price} Kč s DPH"),
    ("You save ${low}", "Price ${price}"),
    ("Versand {low} €", "Preis {price} €"),
]


def card(html: str):
    return card_prices(parse_fragment(f"<li>{html}</li>").find(".//li"), None)


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair[0])
def test_text_card_and_page_agree(pair):
    generator = random.Random(17)
    for _ in range(10):
        low, price, high = sorted(generator.sample(range(2, 999), 3))
        texts = [text.format(low=low, price=price, high=high) for text in generator.sample(pair, 2)]
        html = "".join(f"<p>{text}</p>" for text in texts)
        found = [
            read_price(" ".join(texts)).amount,
            card(html).current.amount,
            read_subject(f"<h1>Kettle</h1>{html}", URL, None).find("price").value,
        ]
        assert found == [price] * 3, texts


@pytest.mark.parametrize(
    "text",
    [
        "iPhone 15 999 €",
        "Galaxy S 24 899,00 zł",
        "Oszczędzasz 20 zł",
        "Sie sparen 5 €",
        "Ahorra $5",
    ],
)
def test_a_name_that_ends_in_a_number_or_a_saving_is_refused(text):
    with pytest.raises(InvalidValue):
        read_price(text)


def test_a_former_price_does_not_stand_in_for_a_missing_one():
    with pytest.raises(InvalidValue, match="not the price"):
        read_price("Was $30 Save $10")


def test_a_card_names_the_elements_of_its_current_and_former_price():
    prices = card('<a href="/p">Kettle</a><s>$30</s><b>$<i>19</i><sup>99</sup></b> <u>$2/kg</u>')
    assert [(p.element.tag, str(p.amount)) for p in prices[:2]] == [("b", "19.99"), ("s", "30")]


def test_a_card_with_a_range_gives_its_low_end():
    prices = card("<p><b>$10</b> – <b>$20</b></p>")
    assert (prices.current.amount, prices.is_range) == (10, True)


def test_a_card_with_two_plain_prices_gives_none():
    assert card("<p>Small $10</p><p>Large $20</p>").current is None


def test_the_reported_prices_and_stock_levels(shared_data):
    cases = map(json.loads, (shared_data / "cases.jsonl").read_text().splitlines())
    allowed = {"in_stock false or null": (False, None), "in_stock true or null": (True, None)}
    cases = [case for case in cases if case["kind"].startswith(("price", "stock"))]
    assert len(cases) >= 10
    for case in cases:
        page, expected = case["pages"]["/p"]["body"], case["expected"]
        (row,) = parse_pages(case["source"] | {"start": URL}, [page])[page].rows
        if isinstance(expected, str):
            assert row["in_stock"] in allowed[expected], case["id"]
        else:
            assert {name: float(row[name]) for name in expected[0]} == expected[0], case["id"]
