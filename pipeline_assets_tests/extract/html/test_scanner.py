"""A scan answers as parsel's tree does."""

import gzip
import random
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_assets.extract.document import Document
from pipeline_assets.extract.element_values import url_text
from pipeline_assets.extract.html.scanner import scanner_for
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.element_text import amount_text
from pipeline_assets.extract.selectors import Scope, compile_selectors, match_text
from pipeline_assets.sources.field_spec import FieldSpec

from ..pages import parse_pages


def seen(matches):
    return [
        (match_text(match), amount_text(match), url_text(match))
        if isinstance(match, Element)
        else match_text(match)
        for match in matches or ()
        if isinstance(match, Element) or match.strip()
    ]


def compare(body, selectors):
    """The number of selectors that the scan answered."""
    plain, scanned = (
        Document(body, "text/html; charset=utf-8", "http://shop.test/", datetime.now(UTC))
        for _ in "ab"
    )
    answered = 0
    for selector in selectors:
        field = FieldSpec.model_validate(
            {"xpath" if selector[0] == "/" else "css": selector, "many": True}
        )
        if scanner := scanner_for([field], ()):
            scanned.scanned = scanner.scan(scanned.utf8)
            answered += bool(scanned.scanned)
            (find,) = compile_selectors(field.selectors)
            assert seen(find(Scope(scanned, {}))) == seen(find(Scope(plain, {}))), selector
    return answered


def selectors_from(document, chance, count):
    def step(element):
        names = [
            name
            for name in element.get("class", "").split()
            if re.fullmatch(r"[a-z][\w-]*", name, re.A)
        ]
        return element.tag + (f".{chance.choice(names)}" if names else "")

    elements = [
        node for node in document.tree.iter("*") if node.tag.isalnum() and node.tag != "html"
    ]
    for element in chance.choices(elements, k=count):
        css, parent = step(element), element.getparent()
        above = step(parent) if parent.tag.isalnum() else "div"
        yield chance.choice(
            [css, f"{above} > {css}", f"{above} {css}::text", f"{css}::attr(href)", f"{above} {css}:nth-child(2)",
             f"{css} + div", f"//{element.tag}[@id]", f"//{element.tag}[@class]/following-sibling::span"]
        )  # fmt: skip


def test_on_real_pages(shared_data):
    chance, answered = random.Random(3), 0
    for path in sorted((shared_data / "products/html").iterdir()):
        body = gzip.decompress(path.read_bytes())
        document = Document(
            body, "text/html; charset=utf-8", "http://shop.test/", datetime.now(UTC)
        )
        answered += compare(body, selectors_from(document, chance, 8))
    assert answered > 200


PIECES = [
    "<div class=a>", "</div>", "<p class=b>", "</p>", "<td>", "<tr>", "<table>", "</table>", "<li>",
    "<b>", "</b>", "<a href='?a=1&amp;b'>", "</a>", "<br>", "<del>", "</del>", "<!-- <p> -->", "x", "£5 ",
    "&nbsp;é&lt;", "<script>'<p>'</script>", "<span class='a b'>", "</span>", "</body>", "</html>", "<h1>",
]  # fmt: skip


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), min_size=4, max_size=25))
def test_on_broken_markup(pieces):
    selectors = [
        ".a",
        "p.b",
        "div .b",
        "td",
        "li > b",
        "a",
        "a::attr(href)",
        "h1::text",
        "p + p",
        "script",
    ]
    compare(f"<html><body>{''.join(pieces)}".encode(), selectors)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_scan_reads_the_text_that_the_tree_has(encoding):
    """Labelled UTF-8 each time, so the last is damaged."""
    body = "<html><body><p class=a>Café <b>£5</b></p><h1 title=é>é</h1>".encode(encoding)
    assert compare(body, ["p.a", "h1::text", "h1::attr(title)"]) == 3


MORE_PIECES = [
    "<p class=b>£7</p>", "<p class=b> </p>", "<span class=a title='x>y'>8\r\n\x0c</span>", "<s>", "</s>",
    "<B class=a>9&pound;</B>", "<a href=' '>z</a>", "<a href='/x  y'>", "<a href=/p>p</a>", "<a>q</a>",
    "<base href=/up/>", "<p class=b hidden><i hidden>1</i></p>", "<li><a href=#top>\0</a>",
]  # fmt: skip
RULES = [
    {"fields": {"f": field}}
    for field in (
        ".a", "p.b", "p::text", "a::attr(href)", "li:last-child", ["td", "h1"], {"css": ".b", "type": "price"},
        {"css": ".a, b", "type": "price", "currency": {"css": "h1"}}, {"xpath": "//p[@class]", "type": "price"},
        {"css": "a", "type": "url"}, {"css": ".b", "regex": r"\d"}, {"css": ".b", "html": True},
    )
] + [
    {"fields": {"f": "p.b", "g": {"css": "p.b", "type": "price"}}, "expect": "a"},
    {"next": "li", "follow": {"link": "a", "fields": {"f": "h1"}}},
    {"fields": {"g": "a"}, "follow": {"link": "a", "fields": {"f": "h1"}}},
    {"follow": {"link": {"css": "a", "regex": "[pq]"}, "fields": {"f": "h1"}}},
]  # fmt: skip


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_a_page_reads_the_same_without_a_scan(rules, monkeypatch):
    chance = random.Random(5)
    pages = [
        f"<html><body>{''.join(chance.choices(PIECES + MORE_PIECES, k=chance.randint(2, 20)))}"
        for _ in range(400)
    ]
    scanned = parse_pages(rules, pages)
    monkeypatch.setattr("pipeline_assets.frontier.page_parser.scanner_for", lambda *_: None)
    assert scanned == parse_pages(rules, pages)


@pytest.mark.parametrize(
    "field", [{"css": "body > p"}, {"xpath": "count(//p)"}, {"xpath": "//b/.."}, {"schema": "name"}]
)
def test_what_needs_the_tree_is_not_scanned(field):
    assert scanner_for([FieldSpec.model_validate(field)], ()) is None
