from decimal import Decimal

import pytest
from lxml import html

from pipeline_assets.extract.prices.element_text import price_text
from pipeline_assets.extract.prices.price import read_price
from pipeline_assets.extract.values.invalid import InvalidValue


def amount_in(markup: str) -> Decimal:
    return read_price(price_text(html.fromstring(f"<div>{markup}</div>"))).amount


@pytest.mark.parametrize(
    "markup",
    [
        " $19.99 ",
        "$19<sup>99</sup>",
        "<sup>$</sup>19.<sup>99</sup>",
        "19<sup>,99</sup> €",
        "19<sup>€99</sup>",
        "19<span>€</span><sup>99</sup>",
        "19<small>99 Kč</small>",
        f"$19{' ' * 80}<!-- cents --><sup>99</sup>",
        "$<!-- -->19<!-- -->.<!-- -->99",
        "<span>$19</span><span class='priceCents'>99</span>",
        "$19.99<sup>1</sup>",
        "<span class='a-offscreen'>$19.99</span><span>$19<b>.</b><b class='fraction'>99</b></span>",
        "<b>$</b><b>19</b><b>99</b><span class='sr-only'>current price $19.99</span>",
        "$19.99<script>price = 5</script>",
    ],
)
def test_cents(markup):
    assert amount_in(markup) == Decimal("19.99")


@pytest.mark.parametrize("markup", ["$1,299<sup>95</sup>", "1.299<sup>95</sup> €"])
def test_cents_after_thousands(markup):
    assert amount_in(markup) == Decimal("1299.95")


@pytest.mark.parametrize(
    "markup",
    [
        "<del>$30</del> <ins>$20</ins>",
        "<s><b>$30</b></s>$20",
        "<span style='text-decoration: line-through'>$30</span>$20",
        "<span class='price--old'>$30</span><span class='font-bold'>$20</span>",
        "<span class='old-price'>$20</span>",
        "<span hidden>$30</span>$20",
        "<del>$30</del><span class='screen-reader-text'>Original price was: $30.</span>$20",
    ],
)
def test_old_prices_are_left_out(markup):
    assert amount_in(markup) == 20


@pytest.mark.parametrize(
    "markup", ["<b>$19</b><b>99</b>", "$19<sup>1</sup>", "$19 <small>12 left</small>"]
)
def test_digits_never_run_together_on_a_guess(markup):
    with pytest.raises(InvalidValue, match="side by side"):
        amount_in(markup)


@pytest.mark.parametrize("path", ["//del", "//b"])
def test_a_struck_out_element_is_empty(path):
    page = html.fromstring("<p><del><b>$30</b></del> $20</p>")
    assert price_text(page.xpath(path)[0]) == ""


def test_text_after_the_element_is_not_part_of_it():
    page = html.fromstring("<p><span>$19<sup>99</sup></span> or $5</p>")
    assert price_text(page[0]) == "$19.99"
