"""What a page gives, through `pipeline try`."""

import json
from decimal import Decimal

import pytest

from pipeline_assets.extract.html.text import fold
from pipeline_assets_tests.support.site import Reply


@pytest.fixture
def read(folder, site):
    def read(page, rules):
        site.pages = {"/": page}
        folder.add_source(f"start: {site.url}/\n{rules}")
        lines = folder.cli("try", "shop", f"{site.url}/", "--json").out.splitlines()
        rows = [json.loads(line, parse_float=Decimal) for line in lines]
        return [{name: value for name, value in row.items() if name != "_url"} for row in rows]

    return read


CARDS = "each: .c\nkey: name\nfields: {name: h3, price: .p}"


def test_cards_after_the_end_of_the_document_are_found(read):
    page = "<html><body><div class=c><h3>a</h3></div></body></html><div class=c><h3>b</h3></div>"
    assert [row["name"] for row in read(page, CARDS.replace(".c", "body .c"))] == ["a", "b"]


def test_an_unclosed_card_does_not_take_the_next_ones_price(read):
    page = "<div class=c><h3>a</h3><div class=c><h3>b</h3><p class=p>5</p></div>"
    assert read(page, CARDS) == [{"name": "a", "price": None}, {"name": "b", "price": "5"}]


def test_an_absolute_xpath_sees_only_its_row(read):
    rows = read(
        "<h3>page</h3><li><h3>a</h3><li><h3>b</h3>", "each: li\nkey: n\nfields: {n: {xpath: //h3}}"
    )
    assert rows == [{"n": "a"}, {"n": "b"}]


@pytest.mark.parametrize(
    ("page", "field", "value"),
    [
        ("<p> a\n <b>b</b>c<br>d<script>e()</script><!-- f --></p>", "p", "a bc d"),
        ("<p></p><i>second</i>", "[.missing, p, i]", "second"),
        ("<i>second</i>", "{css: [.missing, i]}", "second"),
        ("<i>7</i>", "{select: [p, {xpath: //i}], type: int}", 7),
        ("<p>a</p><p>b</p>", "{css: p, many: true}", ["a", "b"]),
        ("", "{css: p, many: true}", []),
        ("<p>a</p><p>b</p>", "{xpath: count(//p), type: int}", 2),
        (
            "<p class='star Two'>",
            "{css: 'p::attr(class)', regex: 'star (\\w+)', map: {Two: 2}, type: int}",
            2,
        ),
        ("<p>Other</p>", "{css: p, map: {Two: '2'}}", "Other"),
        ("", "{css: p, type: int, default: 0}", 0),
        ("<p>IN STOCK (3)</p>", "{css: p, contains: in stock}", True),
        ("", "{css: p, contains: in stock}", False),
        ("<p>1.234,5</p>", "{css: p, type: decimal}", Decimal("1234.5")),
        (
            "<base href=http://cdn.test/a/><img src=b.png>",
            "{css: img, type: url}",
            "http://cdn.test/a/b.png",
        ),
        ("<p>$19<sup>99</sup></p>", "{css: p, type: price}", Decimal("19.99")),
        ("<del><b>$30</b></del> <ins><b>$20</b></ins>", "{css: b, type: price}", 20),
        ("<del>$30</del> <ins>$20</ins>", "{css: del, type: price}", 30),
        (
            '<script>a = 1;\ns = {"p":\n [7]};</script>',
            "{css: script, regex: 's = (.*);', jmespath: 'p[0]', type: int}",
            7,
        ),
        ('<script>a()</script><script>{"p": "x"}</script>', "{css: script, jmespath: p}", "x"),
        (
            '<p data-state="{&quot;p&quot;: 1.10}">',
            "{css: 'p::attr(data-state)', jmespath: p, type: decimal}",
            Decimal("1.10"),
        ),
        (
            '<script>{"p": "A &#8211; <b>B"}</script>',
            "{css: script, jmespath: p, html: true}",
            "A – B",
        ),
        ("", "{css: p, default: 01234}", "01234"),
        ("", "{css: p, default: 1.10}", "1.10"),
        ("<a href='mailto:a@shop.co.uk'>Write to us</a>", "{css: a, type: email}", "a@shop.co.uk"),
        ("<!-- build 41 -->", "{regex: 'build (\\d+)'}", "41"),
        ("<p>3 May 2026</p>", "{css: p, type: date}", "2026-05-03"),
        ("<p>Info@Shop.co.uk</p>", "{css: p, type: domain}", "shop.co.uk"),
    ],
)
def test_a_field(read, page, field, value):
    (row,) = read(f"<h1>x</h1>{page}", f"fields:\n  title: h1\n  own: {field}")
    assert (row["own"], row.get("_reason")) == (value, None)


@pytest.mark.parametrize(
    ("said", "options", "reason"),
    [
        ("£3.350", "type: price", "ambiguous"),
        ("$10 - $20", "type: price", "range"),
        ("£0.00", "type: price", "is not above 0"),
        ("9" * 13, "type: price", "over 12 digits"),
        ("9" * 20, "type: int", "too large"),
        ("7", "type: int, max: 5", "is above its max of 5"),
        ("javascript:void(0)", "type: url", "is not a web address"),
        ("03/04/2026", "type: date", "ambiguous"),
    ],
)
def test_a_doubtful_value_is_a_reason_and_keeps_what_the_page_said(read, said, options, reason):
    (row,) = read(f"<p>{said}</p>", f"fields: {{own: {{css: p, {options}}}}}")
    assert reason in row["_reason"]
    assert (row["own"], row["_raw"]) == (None, {"own": said})


def test_numbers_in_json_ignore_the_locale_and_stay_exact(read):
    page = '{"a": 1.299, "b": "1.299", "c": "1.299,50 €", "id": 123456789012345678901234567890}'
    fields = ", ".join(f"{name}: {{jmespath: {name}, type: decimal}}" for name in "abc")
    assert read(page, f"locale: de_DE\nfields: {{{fields}, id: id}}") == [
        {
            "a": Decimal("1.299"),
            "b": Decimal("1.299"),
            "c": Decimal("1299.5"),
            "id": "123456789012345678901234567890",
        }
    ]


def test_a_bare_dollar_takes_the_sources_currency_and_a_named_one_wins(read):
    rules = "currency: cad\neach: p\nkey: price\nfields: {price: {css: p, type: price}}"
    assert [row["price_currency"] for row in read("<p>$5<p>€6<p>7", rules)] == ["CAD", "EUR", "CAD"]


def test_xml_needs_no_prefixes_and_loads_no_entities(read, tmp_path):
    (tmp_path / "private").write_text("private")
    page = f"""<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY e SYSTEM "file://{tmp_path}/private">]>
        <rss xmlns="urn:a" xmlns:g="urn:g"><item g:ID="1"><Title><![CDATA[a & b]]>&e;</Title>
        <g:price>5.00 USD</g:price></item></rss>"""
    rules = "each: item\nkey: id\nfields: {id: {xpath: '@ID'}, title: Title, price: {css: price, type: price}}"
    (row,) = read(Reply(page, headers={"Content-Type": "application/rss+xml"}), rules)
    assert row == {"id": "1", "title": "a & b&e;", "price": 5, "price_currency": "USD"}


def test_a_bare_ampersand_in_xml_costs_no_character_and_a_cut_feed_fails(read, folder, site):
    feed = "<?xml version='1.0'?><rss><item><t>A&nbsp;B & ?x=1&y=2</t></item><item><t>x &amp; &lt;</t></item>"
    rules = "each: item\nkey: t\nfields: {t: t}"
    assert read(feed + "</rss>", rules) == [{"t": "A B & ?x=1&y=2"}, {"t": "x & <"}]
    site.pages = {"/": feed}
    assert "cut short or damaged" in folder.cli("try", "shop", expect=1).err


def test_a_bare_string_is_a_column_of_a_csv_response(read):
    assert read(
        "Name;Unit Price\nPot;5", "each: csv\nkey: a\nfields: {a: name, b: Unit Price}"
    ) == [{"a": "Pot", "b": "5"}]


def test_a_bot_wall_with_a_heading_is_no_product_and_a_robot_is(read, folder, site):
    rules = "fields: {title: h1, price: {css: .p, type: price}}"
    assert "_reason" not in read("<h1>Robot vacuum</h1>", rules)[0]
    site.pages = {"/": "<h1>Are you a robot?</h1>"}
    for page in ([f"{site.url}/"], []):
        assert "looks like a bot wall" in folder.cli("try", "shop", *page, expect=1).err


def test_a_row_that_lacks_its_nested_list_is_quarantined(read):
    page = '[{"n": "a", "vs": [{"s": "1"}]}, {"n": "b"}, {"n": "c", "vs": []}]'
    rows = read(page, "each: '@'\nfields: {n: n}\nfollow: {each: vs, fields: {s: s}}\nkey: s")
    assert [(row["n"], "_reason" in row) for row in rows] == [("a", False), ("b", True)]


def test_a_byte_order_mark_outranks_the_header(read):
    page = Reply(
        "\ufeff<h1>Чай</h1>".encode(), headers={"Content-Type": "text/html; charset=windows-1251"}
    )
    assert read(page, "fields: {title: h1}") == [{"title": "Чай"}]


def test_the_header_outranks_a_meta_that_a_rendered_page_still_has(read):
    assert read("<meta charset=ISO-8859-15><h1>5 € café</h1>", "fields: {title: h1}") == [
        {"title": "5 € café"}
    ]


def test_text_that_did_not_decode_is_quarantined_and_the_rest_is_not(read):
    rows = read(b"<li>caf\xe9<li>tea", "each: li\nkey: name\nfields: {name: li}")
    assert ["did not decode cleanly" in row.get("_reason", "") for row in rows] == [True, False]
    assert read("<h1>sent as \ufffd</h1>", "fields: {title: h1}") == [{"title": "sent as \ufffd"}]


def test_saved_pages_in_many_encodings_give_their_title_or_are_refused(read, shared_data):
    wrong, refused = [], []
    for line in (shared_data / "encodings/manifest.jsonl").read_text().splitlines():
        listed = json.loads(line)
        if not listed.get("title"):
            continue
        page = Reply(
            (shared_data / "encodings" / listed["file"]).read_bytes(),
            headers={"Content-Type": "text/html"},
        )
        (row,) = read(page, "fields: {title: title}")
        if "_reason" in row:
            refused.append(listed["file"])
        elif row["title"] != fold(listed["title"]):
            wrong.append((listed["file"], row["title"], listed["title"]))
    assert wrong == []
    assert all(name.startswith("gogs/8859_1_") for name in refused)
