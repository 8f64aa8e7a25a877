"""`pipeline repair` on what real pages do, and on tables, labels, scripts and headers."""

import json

import pytest

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.offline import URL, check
from pipeline_assets_tests.support.site import Reply

TITLE = "Seven ways to store tinned fish"
WARES = [(f"TIN-{n:03}", f"{20 + 3 * n}.50") for n in range(12)]
COLUMNS = "key: sku\nfields: {sku: {column: Code}, price: {column: Price, type: price}}"


@pytest.fixture
def repair(folder):
    def written(source, old, new, expect=0):
        """Its output. After a repair, the redesigned day must pass its checks."""
        folder.add_source(f"start: {URL}/\n{source}\n")
        for ago, page in ((2, old), (1, new)):
            folder.archive(days_ago(ago), URL, page if isinstance(page, dict) else {"/": page})
            assert check(folder, days_ago(ago))[0].passed or ago == 1
        said = folder.cli("repair", "shop", "--write", expect=expect).out
        assert expect or check(folder, days_ago(1))[0].passed
        return said

    return written


def table(headers, rows, name="prices"):
    lines = ["<tr><th>" + "<th>".join(headers), *("<tr><td>" + "<td>".join(row) for row in rows)]
    return f"<table class={name}>{''.join(lines)}</table>"


def cards(card, wares=WARES):
    return "".join(card.format(sku=sku, price=price) for sku, price in wares)


@pytest.mark.parametrize(
    ("new", "selector"),
    [
        (f"<h1 class=hero>{TITLE}</h1>", "title: h1 agrees"),
        (f"<meta name=a content='{TITLE}'>" * 30 + f"<h1>{TITLE}</h1>", "h1"),
        (f"<h1 - 1a=b c:d='{TITLE}' \"='{TITLE}' -='{TITLE}'>{TITLE}</h1>", "h1"),
        (f"<h1>{TITLE}<small>3 min</small></h1>", "h1::text"),
        (
            "<script type=application/ld+json>"
            + json.dumps([{"@type": "Site", "name": "Tins"}, {"@type": "Article", "name": TITLE}])
            + "</script><p>Text",
            "Article",
        ),
    ],
)
def test_a_title_is_found_on_a_single_page(repair, new, selector):
    said = repair("fields: {title: h2.title}", f"<h2 class=title>{TITLE}</h2>", new)
    assert selector in said.splitlines()[1]


def test_a_value_that_was_reworded_is_not_called_gone(repair):
    new = f"<h1>{TITLE.title()}</h1>"
    said = repair("fields: {title: h2}", f"<h2>{TITLE}</h2>", new, expect=1)
    assert f"not fixed: it is lost in 1 of 1 rows. h1 has “{TITLE.title()}”" in said


def test_rows_are_told_from_banners_of_the_same_class_while_the_list_turns_over(repair):
    banner = "<div class=tile><p>Free delivery on all orders</p></div>"
    old = banner + cards("<li><b>{sku}</b><i>£{price}</i></li>", WARES[:8])
    new = banner + cards("<div class=tile><h3><b>{sku}</b></h3><i>£{price}</i></div>", WARES[4:])
    source = "each: li\nkey: sku\nfields: {sku: b}\nchecks: {key_churn: {action: warn}}"
    assert "each: div.tile:has(" in repair(source, old, new)


def test_a_row_is_more_than_the_one_part_that_only_it_has(repair):
    card = "<div class=%s><span>{sku} of sardines</span><span>by <b>Tin Town</b></span></div>"
    source = "each: div.card\nkey: name\nfields: {name: span, seller: b}"
    assert "each: div.tile finds" in repair(source, cards(card % "card"), cards(card % "tile"))


def test_a_selector_that_misreads_the_rows_on_sale_is_passed_over(repair):
    def page(card, sale):
        return cards(card, WARES[:3]) + cards(sale, WARES[3:5]) + cards(card, WARES[5:])

    old = "<li><b>{sku}</b><p>%s<i class=now>£{price}</i></li>"
    new = "<li><b>{sku}</b><p>%s<span><u>£{price}</u></span></li>"
    before, after = page(old % "", old % "£99.00 "), page(new % "", new % "<span>£99.00</span> ")
    source = "each: li\nkey: sku\nfields: {sku: b, price: {css: .now, type: price}}"
    assert "agrees on 12 of 12 rows" in repair(source, before, after)


def test_a_bare_tag_is_not_trusted_to_give_the_price_first(repair):
    old = cards("<li><b>{sku}</b><i>£{price}</i></li>")
    new = cards("<li><b>{sku}</b><em>£{price}</em><em>In stock</em></li>")
    source = "each: li\nkey: sku\nfields: {sku: b, price: {css: i, type: price}}"
    said = repair(source, old, new)
    assert "agrees on 12 of 12 rows" in said
    assert "fields.price: em " not in said


def test_a_table_with_another_class_and_a_renamed_column(repair):
    new = table(["Region", "Days"], [("North", "2")], "delivery")
    new += table(["Code", "List price", "Net"], [(sku, p, p) for sku, p in WARES], "stock")
    old = table(["Code", "Price"], WARES)
    said = repair(f"each: {{table: table.prices}}\n{COLUMNS}", old, new)
    assert "each: {table: table.stock} finds 12 of 12 rows" in said
    assert "fields.price: {column: net} agrees on 12 of 12 rows" in said


def test_a_renamed_column_of_a_csv_file(repair):
    old, new = (
        Reply(f"Code,{name}\n" + cards("{sku},{price}\n"), headers={"Content-Type": "text/csv"})
        for name in ("Price", "Cost")
    )
    assert "fields.price: {column: cost}" in repair(f"each: csv\n{COLUMNS}", old, new)


def test_a_table_that_is_no_table_any_more_is_declined(repair):
    old, new = table(["Code", "Price"], WARES), cards("<li><b>{sku}</b>{price}")
    said = repair(f"each: {{table: table}}\n{COLUMNS}", old, new, expect=1)
    assert "each: not fixed: it finds no table" in said


@pytest.mark.parametrize(
    ("selector", "old", "new", "found"),
    [
        (
            "{label: UPC}",
            "<dl><dt>UPC<dd>%s</dl>",
            "<dl><dt>Article no.:<dd>%s</dl>",
            "{label: Article no.}",
        ),
        ("{label: UPC, css: b}", "<dl><dt>UPC<dd><b>%s</b></dl>", "<p class=upc>%s", "p.upc"),
        (
            "{script: item, jmespath: upc}",
            "<script>var item = {upc: '%s'}</script>",
            "<script>var item = {codes: {upc: '%s'}}</script>",
            "{script: item, jmespath: codes.upc}",
        ),
        (
            "{script: upc}",
            "<script>go({upc: '%s'})</script>",
            "<script>go({code: '%s', upc: 1}, {upc: 2})</script>",
            "{script: code}",
        ),
    ],
)
def test_a_label_or_a_key_that_has_changed(repair, selector, old, new, found):
    old, new = (f"<h1>{TITLE}</h1>{page % 'a897fe39b1053632'}" for page in (old, new))
    said = repair(f"fields: {{title: h1, upc: {selector}}}", old, new)
    assert f"fields.upc: {found} agrees" in said


def test_a_header_that_is_lost_is_named(repair):
    old = Reply(f"<h1>{TITLE}</h1>", headers={"X-Stock": "12"})
    said = repair("fields: {title: h1, stock: {header: X-Stock}}", old, old.body, expect=1)
    assert "no replacement is sought for a `header` selector" in said


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("gtin", lambda n: f"<span>{('4006381333931', '036000291452', '96385074')[n % 3]}</span>"),
        ("quantity, unit: l", lambda n: f"{n + 2} x 330 ml"),
        ("text, many: set", lambda n: f"blue {n}</i><i class=a>red {n}"),
    ],
)
def test_a_field_of_any_type(repair, kind, value):
    rows = [(sku, value(n)) for n, (sku, _) in enumerate(WARES)]
    old = cards("<li><b>{sku}</b><i class=a>{price}</i>", rows)
    source = f"each: li\nkey: sku\nfields: {{sku: b, v: {{css: i.a, type: {kind}}}}}"
    assert "agrees on 12 of 12 rows" in repair(source, old, old.replace("class=a", "class=size"))


def test_the_links_of_a_category_tree(repair):
    def tree(name):
        links = "".join(f"<a class={name} href=/{n}>Aisle {n}</a>" for n in (0, 1))
        pages = {f"/{n}": cards("<li><b>{sku}</b>", WARES[n::2]) for n in (0, 1)}
        return pages | {"/": f"<a href=/about>About us</a>{links}"}

    source = "descend: a.aisle\neach: li\nkey: sku\nfields: {sku: b}"
    assert "descend: a.shelf agrees" in repair(source, tree("aisle"), tree("shelf"))


def test_a_page_behind_a_built_link(repair):
    def shop(name):
        pages = {f"/{sku}": f"<h1>Tin {sku}</h1><p class={name}>£{price}" for sku, price in WARES}
        return pages | {"/": cards("<li><b>{sku}</b>").replace("<b>", f"<b class={name}>")}

    source = "each: li\nkey: sku\nfields: {sku: b.amount}\nfollow:\n  link: {url: '/{sku}'}\n"
    source += "  fields: {price: {css: p.amount, type: price}}"
    said = repair(source, shop("amount"), shop("cost"))
    assert "follow.fields.price: p.cost agrees on 12 of 12 rows" in said


def test_a_forms_button_is_declined(repair):
    def pages(name):
        form = f"<form><button class={name} name=page value=2>More</button></form>"
        first, second = (cards("<li><b>{sku}</b>", WARES[n::2]) for n in (0, 1))
        return {"/": first + form, "/?page=2": second}

    source = "next: {submit: .next}\neach: li\nkey: sku\nfields: {sku: b}"
    assert "next: not fixed" in repair(source, pages("next"), pages("on"), expect=1)
