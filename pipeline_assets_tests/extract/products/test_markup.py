import json
from decimal import Decimal

import pytest

from pipeline_assets.extract.products.subject import Found

from .pages import URL, meta, offer, product, read, script, value, values

KETTLE = json.dumps(product())


@pytest.mark.parametrize(
    "blocks",
    [
        script(f"// <![CDATA[\n{KETTLE}\n// ]]>"),
        script(f"/*<![CDATA[*/{KETTLE}/*]]>*/"),
        script(f"<!-- {KETTLE} -->"),
        script(f"{KETTLE};"),
        script(KETTLE.replace('"', "&quot;")),
        script('{"@type": "Organization", "name": ') + script(KETTLE),
        script(KETTLE[:-1] + ",}"),
        script(KETTLE[:-1] + ', "description": "it\\\'s\n5 \\ 6" // a remark\n}'),
        script('{"@type": "WebSite"}' + KETTLE),
        script([{"@type": "WebSite"}, product()]),
        script({"@type": "ItemPage", "mainEntity": product()}),
        script({**product(), "@type": ["Thing", "http://schema.org/Product"]}),
        script(offer(20, itemOffered={"@type": "Product", "name": "Blue Kettle"})),
    ],
)
def test_untidy_json_ld_is_read(blocks):
    assert values(read(blocks), "name price currency") == ["Blue Kettle", 20, "USD"]


def test_a_value_says_where_it_came_from():
    found = read(script(product())).find("price")
    assert found == Found(Decimal("20.00"), "JSON-LD Product.offers.price", "USD")


def test_every_product_field():
    item = product(
        "Blue &amp; White Kettle",
        sku=123,
        mpn="K-1",
        gtin13="4006381333931",
        brand={"@type": "Brand", "name": "Acme"},
        description="<p>Boils</p><p>water</p>",
        image=[{"@type": "ImageObject", "url": "/k.jpg?a=1&region=2"}],
        category="Kitchen",
        color="Blue",
        size={"name": "1 l"},
        aggregateRating={"ratingValue": "4,5", "reviewCount": "1,204"},
    )
    subject = read(script(item))
    assert values(subject, "name sku mpn gtin brand description") == (
        ["Blue & White Kettle", "123", "K-1", "4006381333931", "Acme", "Boils water"]
    )
    assert values(subject, "image url category color size rating review_count") == (
        ["https://shop.example/k.jpg?a=1&region=2", URL, "Kitchen", "Blue", "1 l", 4.5, 1204]
    )


def test_references_are_followed_and_blocks_with_one_id_are_joined():
    graph = [
        product(offers={"@id": "#offer"}, brand={"@id": "#acme"}, **{"@id": "#kettle"}),
        offer(7, **{"@id": "#offer"}),
        {"@type": "Organization", "@id": "#acme", "name": "Acme"},
    ]
    widget = {"@id": "#kettle", "aggregateRating": {"ratingValue": 4}}
    subject = read(script({"@graph": graph}) + script(widget))
    assert values(subject, "price brand rating") == [7, "Acme", 4]


def test_microdata_and_json_ld_give_one_price():
    microdata = """<div itemscope itemtype="https://schema.org/Product">
        <h1 itemprop="name">Blue Kettle</h1>
        <p itemprop="offers" itemscope itemtype="https://schema.org/Offer">
        <meta itemprop="price" content="2879.20"></p></div>"""
    subject = read(microdata + script(product(offers=offer(2879.2))))
    assert [value(each, "price") for each in subject.variants()] == [Decimal("2879.2")]


def test_microdata_properties_belong_to_their_own_scope():
    subject = read(
        """<div itemscope itemtype="http://schema.org/Product">
        <p itemprop="brand" itemscope itemtype="http://schema.org/Brand">
          <b itemprop="name">Acme</b></p>
        <h1 itemprop="name">Blue Kettle</h1><img itemprop="image" src="/k.jpg">
        <div itemprop="isRelatedTo" itemscope itemtype="http://schema.org/Product">
          <b itemprop="name">Lid</b><b itemprop="price">3</b></div>
        <div itemscope itemtype="http://schema.org/Offer"><b itemprop="price">1.299,00 €</b>
          <link itemprop="availability" href="http://schema.org/SoldOut"></div></div>"""
    )
    assert values(subject, "name brand price currency availability image") == (
        ["Blue Kettle", "Acme", 1299, "EUR", "SoldOut", "https://shop.example/k.jpg"]
    )


def test_opengraph():
    tags = {
        "og:title": "Blue Kettle",
        "product:price:amount": "30.00",
        "product:sale_price:amount": "25.00",
        "product:price:currency": "eur",
        "product:availability": "oos",
    }
    subject = read("", meta(tags))
    assert values(subject, "name list_price in_stock") == ["Blue Kettle", 30, False]
    assert subject.find("price") == (25, "OpenGraph product:sale_price:amount", "EUR")


def test_related_products_are_ignored():
    blocks = script(product("Red Toaster", offers=offer(99), sku="T1")) + script(
        product(isRelatedTo=product("Lid", offers=offer(3), sku="L1"))
    )
    assert values(read(f"<h1>Blue Kettle</h1>{blocks}"), "price sku") == [20, None]


@pytest.mark.parametrize(
    "items",
    [
        [product("Red Toaster"), product("Green Mixer")],
        {"@type": "ItemList", "itemListElement": [product("Red Toaster")]},
        product("Red Toaster", url="/products/red-toaster"),
    ],
)
def test_a_listing_has_no_main_product(items):
    subject = read(f"<h1>Kitchen</h1>{script(items)}")
    assert values(subject, "name price") == [None, None]
    assert subject.variants() == []


@pytest.mark.parametrize("heading", ["Page not found", "404", "Sorry, we couldn't find that page"])
def test_a_not_found_page_has_no_price(heading):
    body = f'<h1>{heading}</h1><p class="price">$899</p>{script(product())}'
    subject = read(body)
    assert values(subject, "name price") == [None, None]
    assert subject.variants() == []


def test_a_not_found_page_under_the_shops_own_title():
    body = '<h1>Kettle Shop</h1><p class="price">$899</p><h1>Page not found</h1>'
    assert read(body, "<title>Kettle Shop</title>").find("price") is None


@pytest.mark.parametrize("name", ["Peugeot 404", "404 Not Found Mug"])
def test_a_product_may_be_named_like_an_error(name):
    assert value(read(f"<h1>{name}</h1>{script(product(name))}"), "price") == 20


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("https://schema.org/InStock", ["InStock", True]),
        ("out_of_stock", ["OutOfStock", False]),
        ({"@id": "schema:PreOrder"}, ["PreOrder", False]),
        ("Ask in store", [None, None]),
        (None, [None, None]),
    ],
)
def test_availability(stated, expected):
    subject = read(script(product(offers=offer(1, availability=stated))))
    assert values(subject, "availability in_stock") == expected


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("036000291452", "036000291452"),
        ("978-0-306-40615-7", "9780306406157"),
        ("96385074", "96385074"),
        ("036000291453", None),
        ("0000000000000", None),
        ("12345", None),
    ],
)
def test_a_gtin_needs_its_check_digit(stated, expected):
    assert value(read(script(product(gtin=stated))), "gtin") == expected
