import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_assets.extract.products.subject import read_subject

from .pages import URL, offer, product, read, script, value, values

NAMES = (
    "name price list_price currency sku gtin mpn brand availability in_stock description image url "
    "category rating review_count variant color size phone email website address street city "
    "region postal_code country"
).split()
KEYS = (
    "@type @id @graph @value name offers price lowPrice priceCurrency priceSpecification url sku "
    "gtin hasVariant isVariantOf itemOffered availability aggregateRating ratingValue reviewCount "
    "address sameAs mainEntity image variants option1 options handle attributes display_price"
).split()
LEAVES = st.sampled_from(
    [
        *("Product", "ProductGroup", "Offer", "Store", "#a", "Blue Kettle", "blue-kettle", ""),
        *("http://[", "\ud83d", "\x00", "²³⁴", "1.000", "$", "InStock", "9" * 5000),
        *(None, True, 0, -1, 19.5, 1e308, float("nan"), 10**40),
    ]
)
OBJECTS = st.dictionaries(
    st.sampled_from(KEYS),
    st.recursive(
        LEAVES,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
        max_leaves=10,
    ),
    max_size=10,
)
FRAGMENTS = st.sampled_from(
    "<h1>|</h1>|Blue Kettle|<p class=price>|</p>|<sup>|<del>|<b>|</b>|$|€|19|.|,|99| - |SKU:|Brand|"
    "<!-- c -->|<li>|<td>|<a href='tel:'>|<a href='//['>|<div itemscope itemtype=Product>|"
    "<div itemprop=offers itemscope>|<i itemprop=price>|<i itemprop=name>|</div>|٣|<title>".split(
        "|"
    )
)


def read_everything(html: str, url: str = URL) -> None:
    subject = read_subject(html, url, None)
    for each in [subject, *subject.variants()]:
        for found in filter(None, map(each.find, NAMES)):
            assert isinstance(found.value, str | Decimal | bool)
            assert str(found.value).encode()


@settings(deadline=None)
@given(OBJECTS, st.sampled_from(["Product", "ProductGroup", "Store"]))
def test_any_json_is_read_without_raising(item, kind):
    shop = {"title": "Blue Kettle", "handle": "x", "variants": [{**item, "option1": "a"}], **item}
    state = f"<script>{json.dumps(shop)}</script>"
    read_everything(f"<h1>Blue Kettle</h1>{script({**item, '@type': kind})}{state}")


@settings(deadline=None)
@given(st.lists(FRAGMENTS, max_size=30), st.sampled_from([URL, "", "http://[", "saved/a.html"]))
def test_any_html_is_read_without_raising(fragments, url):
    read_everything("".join(fragments), url)


@pytest.mark.parametrize(
    "noise",
    [
        script("[" * 100_000),
        script('{"a":' * 100_000),
        script('{"a": 1e999999999999999999999}'),
        script('{"a": "' + '\\"' * 200_000),
        "<script>price kettle" + '{"a" ' * 200_000 + "</script>",
        '<div itemscope itemtype="Thing" itemprop="about">' * 2000,
        script({"@type": "Product", "@id": "#a", "hasVariant": {"@id": "#a"}}),
    ],
    ids=["arrays", "objects", "exponent", "string", "state", "scopes", "cycle"],
)
def test_deep_huge_or_circular_input_does_not_hide_the_product(noise):
    subject = read(f"<h1>Blue Kettle</h1>{script(product())}{noise}")
    assert value(subject, "price") == 20
    assert value(subject, "gtin") is None


@pytest.mark.parametrize(
    "body",
    [
        "<h1>Blue<!-- --> Kettle</h1><p class=price>$<!-- -->19<!-- -->.50</p>",
        "<h1>Blue Kettle</h1><template><p class=price>$5</p></template><p class=price>$19.50</p>",
        f"<h1>Blue Kettle</h1><template>{script(product(offers=offer('19.50')))}</template>",
        "<h1>Blue Kettle</h1></body></html><!-- cached --><p class=price>$19.50</p>",
    ],
    ids=["comments", "text in a template", "markup in a template", "after the end"],
)
def test_comments_templates_and_an_early_end_lose_nothing(body):
    assert values(read(body), "name price") == ["Blue Kettle", Decimal("19.50")]


def test_a_heading_in_a_template_does_not_say_that_the_page_is_missing():
    body = f"<h1>Blue Kettle</h1><template><h1>Not found</h1></template>{script(product())}"
    assert value(read(body), "price") == 20


def test_what_cloudflare_masks_is_restored():
    secret = bytes([42, *(byte ^ 42 for byte in b"jo@example.com")]).hex()
    mask = f'<span data-cfemail="{secret}">[email&#160;protected]</span>'
    link = f'<a href="/cdn-cgi/l/email-protection#{secret}">Write to us</a>'
    subject = read(f"<h1>Mug for {mask}</h1><p>$20</p>{link}")
    assert value(subject, "name") == "Mug for jo@example.com"
    assert value(read(f"<h1>Jo's</h1>{link}"), "email") == "jo@example.com"
