import html
import json

from .pages import URL, offer, product, read, script, values

HEADING = "<h1>Blue Kettle</h1>"
SMALL = {"@type": "Product", "sku": "S", "size": "1 l", "offers": offer(20, availability="InStock")}
LARGE = {"@type": "Product", "sku": "L", "size": "2 l", "offers": offer(30, url="?size=2")}
GROUP = {"@type": "ProductGroup", "name": "Blue Kettle", "brand": "Acme", "productGroupID": "K"}


def rows(body: str, names: str) -> list[list[object]]:
    return [values(variant, names) for variant in read(body).variants()]


def test_a_group_in_a_graph_gives_one_row_per_variant():
    body = script({"@graph": [{**GROUP, "hasVariant": [SMALL, LARGE]}]})
    assert rows(body, "name brand sku variant price in_stock") == [
        ["Blue Kettle", "Acme", "S", "1 l", 20, True],
        ["Blue Kettle", "Acme", "L", "2 l", 30, None],
    ]


def test_variants_beside_their_group():
    members = [{**each, "isVariantOf": {"@id": "#k"}} for each in (SMALL, LARGE)]
    body = HEADING + script([{**GROUP, "@id": "#k"}, *members])
    assert rows(body, "name sku price") == [["Blue Kettle", "S", 20], ["Blue Kettle", "L", 30]]


def test_the_url_selects_a_variant():
    body = script({**GROUP, "hasVariant": [SMALL, LARGE]})
    assert values(read(body, url=f"{URL}?size=2"), "sku price") == ["L", 30]
    assert values(read(body), "sku price") == ["K", 20]


def test_a_variant_borrows_no_code_or_price():
    body = script({**GROUP, "sku": "K", "hasVariant": [SMALL, {"name": "Blue Kettle - Tall"}]})
    assert rows(body, "variant sku price")[1] == ["Tall", None, None]


def test_offers_with_their_own_codes_are_variants():
    offers = [offer(20, sku="S", name="Small"), offer(30, sku="L", name="Large")]
    assert rows(script(product(offers=offers)), "name variant sku price") == [
        ["Blue Kettle", "Small", "S", 20],
        ["Blue Kettle", "Large", "L", 30],
    ]


def test_offers_from_several_sellers_are_not_variants():
    offers = [offer(20, seller="A", url="/a"), offer(30, seller="B", url="/b")]
    assert rows(script(product(offers=offers)), "price") == [[20]]


def test_a_product_without_variants_gives_itself():
    subject = read(script(product()))
    assert subject.variants() == [subject]


def test_shopify_product_json():
    variants = [
        {"id": 1, "title": "S", "option1": "S", "price": 1950, "available": True},
        {"id": 2, "title": "L", "option1": "L", "price": 2500, "compare_at_price": 3000},
    ]
    data = {"title": "Blue Kettle", "handle": "blue-kettle", "options": ["Size"]}
    body = f"{HEADING}<script>var product = {json.dumps({**data, 'variants': variants})};</script>"
    assert rows(body, "size price list_price in_stock url") == [
        ["S", 19.5, None, True, f"{URL}?variant=1"],
        ["L", 25, 30, None, f"{URL}?variant=2"],
    ]


def test_woocommerce_variations():
    variations = [
        {"attributes": {"attribute_pa_color": "red"}, "display_price": 18, "is_in_stock": False},
        {"attributes": {"attribute_pa_color": "blue"}, "display_price": 20, "sku": "B"},
    ]
    form = f'<form data-product_variations="{html.escape(json.dumps(variations))}"></form>'
    assert rows(HEADING + form + script(product()), "color sku price currency in_stock") == [
        ["red", None, 18, "USD", False],
        ["blue", "B", 20, "USD", None],
    ]
