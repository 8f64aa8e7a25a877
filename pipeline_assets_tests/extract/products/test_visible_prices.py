"""Price boxes in the shapes that common shop themes give them, with no structured data."""

from decimal import Decimal

import pytest

from .pages import read, values

SPLIT = """<span aria-hidden="true"><span class="price-symbol">$</span><span
    class="price-whole">19<span class="price-decimal">.</span></span><span
    class="price-fraction">99</span></span>"""
BOXES = {
    "regular and sale blocks": """<div class="price price--on-sale"><div class="price__regular">
        <span class="visually-hidden">Regular price</span><span class="price-item">$19.99 USD</span>
        </div><div class="price__sale"><span class="visually-hidden">Regular price</span>
        <s class="price-item">$30.00 USD</s><span class="visually-hidden">Sale price</span>
        <span class="price-item price-item--sale">$19.99 USD</span></div></div>""",
    "del and ins with spoken copies": """<p class="price"><del><span class="amount"><bdi>
        <span>$</span>30.00</bdi></span></del><span class="screen-reader-text">Original price was:
        $30.00.</span><ins><span class="amount"><bdi><span>$</span>19.99</bdi></span></ins>
        <span class="screen-reader-text">Current price is: $19.99.</span></p>""",
    "special and old": """<div class="price-box"><span class="special-price">
        <span class="price-label">Special Price</span><span class="price">$19.99</span></span>
        <span class="old-price"><span class="price-label">Regular Price</span>
        <span class="price">$30.00</span></span></div>""",
    "split digits after a spoken copy": f"""<div><span class="savings">-33%</span>
        <span class="price"><span class="offscreen">$19.99</span>{SPLIT}</span></div>
        <p>List Price: <span class="price">$30.00</span></p>""",
    "split digits alone": f'<div class="price">{SPLIT}</div><p>RRP <b>$30.00</b></p>',
    "cents in their own element": """<div class="pdp-price"><s><i>$</i><b>30</b></s><span><i>$</i>
        <b class="money-fraction">19</b><b class="money-cents">99</b></span><b>33% OFF</b></div>""",
    "a table": """<table><tr><td>Regular price:</td><td>$30.00</td></tr>
        <tr><td>Our price:</td><td>$19.99</td></tr>
        <tr><td>You save:</td><td>$10.01</td></tr></table>""",
    "a wrapper named for what it holds": """<div class="price has-old-price free-shipping">
        <span class="price-old">$30.00</span><span class="price-new">$19.99</span></div>""",
    "a signed saving": """<div class="price"><del>$30.00</del><b>-$10.01</b><b>$19.99</b></div>""",
}


@pytest.mark.parametrize("box", BOXES.values(), ids=list(BOXES))
def test_sale_and_list_price(box):
    subject = read(f"<h1>Blue Kettle</h1>{box}")
    assert values(subject, "price list_price") == [Decimal("19.99"), 30]
