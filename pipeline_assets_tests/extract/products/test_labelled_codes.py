import pytest

from .pages import product, read, script, value

BOX = "<h1>Blue Kettle</h1><p>$20</p>"


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("<p>SKU: K-100</p>", "sku", "K-100"),
        ("<p><b>Artikel-Nr.</b> <i>4711</i></p>", "sku", "4711"),
        ("<p>Item #4711</p>", "sku", "4711"),
        ("<p>Reference guide</p>", "sku", None),
        ("<p>SKU: N/A</p>", "sku", None),
        ('<div class="related"><p>SKU: L-1</p></div>', "sku", None),
        ("<dl><dt>EAN</dt><dd>4006381333931</dd></dl>", "gtin", "4006381333931"),
        ("<p>EAN: 4006381333932</p>", "gtin", None),
        ("<p>Manufacturer part number: AB-12</p>", "mpn", "AB-12"),
        ("<table><tr><th>Brand</th><td>Acme</td></tr></table>", "brand", "Acme"),
        ("<p>Brand new</p>", "brand", None),
        ("<p>In stock (22 available)</p>", "in_stock", True),
        ("<p>Sold out</p>", "in_stock", False),
        ("<p>Available colours</p>", "in_stock", None),
    ],
)
def test_labelled_text(text, name, expected):
    assert value(read(BOX + text), name) == expected


def test_the_code_by_the_title_comes_before_the_one_in_markup():
    assert value(read(f"{BOX}<p>SKU: K-100</p>{script(product(sku='77'))}"), "sku") == "K-100"


def test_a_number_in_the_url_counts_only_if_the_page_calls_it_the_product_id():
    url = "https://shop.example/kettle-123456.html"
    assert value(read(BOX, url=url), "sku") is None
    assert value(read(f'{BOX}<input name="product_id" value="123456">', url=url), "sku") == "123456"
    assert value(read(f"{BOX}<script>productId = 123456</script>", url=url), "sku") == "123456"
