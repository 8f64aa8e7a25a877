"""Lazy images, and text that Cloudflare masks."""

import json

import pytest

from pipeline_assets_tests.extract.pages import parse_pages

REAL = "http://shop.test/real.jpg"
GIF = "data:image/gif;base64,R0lGOD"
IMAGES = [
    '<img src="/real.jpg">',
    '<img src="/grey.png" data-src="/real.jpg">',
    f'<img src="{GIF}" data-lazy-src="/real.jpg">',
    '<img data-original="/real.jpg">',
    '<img src="/real.jpg" data-lazy="true" srcset="/other.jpg 2x">',
    '<img src="/blank.gif" srcset="/w_1,h_1/small.jpg 300w,/real.jpg 1200w, /mid.jpg 600w">',
    f'<img src="{GIF}" data-srcset="/small.jpg, /real.jpg 2x">',
    f'<img src="/real.jpg" data-src="{GIF}">',
    '<img src="/loading.gif"><noscript><img src="/real.jpg"></noscript>',
    '<picture><source srcset="/real.jpg"><img src="/spinner.svg"></picture>',
]


def only_row(fields, html):
    page = f"<!doctype html><html><body>{html}</body></html>"
    return parse_pages({"fields": fields}, [page])[page].rows[0]


def masked(text, key=0x2A):
    return bytes([key, *(byte ^ key for byte in text.encode())]).hex()


@pytest.mark.parametrize("selector", [{"css": "img"}, {"css": "p img::attr(src)"}, {"xpath": "//p//img/@src"}])  # fmt: skip
def test_a_lazy_image_gives_its_real_address(selector):
    field = {"image": selector | {"type": "url"}}
    assert [only_row(field, f"<p>{html}</p>")["image"] for html in IMAGES] == [REAL] * len(IMAGES)


def test_pictures_and_width_templates():
    field = {"image": {"css": "picture", "type": "url"}}
    picture = f'<picture><source data-srcset="/real.jpg"><img src="{GIF}"></picture>'
    assert only_row(field, picture)["image"] == REAL
    sized = '<picture><img data-src="/a_{width}x.jpg" data-widths="[180, 1080, 360]"></picture>'
    assert only_row(field, sized)["image"] == "http://shop.test/a_1080x.jpg"


def test_a_text_field_gives_the_attribute_as_written():
    assert only_row({"image": "img::attr(src)"}, IMAGES[1])["image"] == "/grey.png"


def test_masked_text_and_links_are_restored_for_every_kind_of_selector():
    code = masked("jö<b>@example.com")
    mask = f'<span class="__cf_email__" data-cfemail="{code}">[email&#160;protected]</span>'
    link = f'<a href="/cdn-cgi/l/email-protection#{masked("jo@example.com")}">Write</a>'
    fields = {
        "whole": "h1",
        "own": "h1::text",
        "path": {"xpath": "string(//h1)"},
        "email": {"css": "a", "type": "email"},
    }
    row = only_row(fields, f"<h1>Ask {mask} now</h1>{link}")
    assert row == dict.fromkeys(fields, "Ask jö<b>@example.com now") | {"email": "jo@example.com"}


def test_masked_html_in_json_is_restored():
    page = json.dumps({"text": f'<a data-cfemail="{masked("a@b")}">[email&#160;protected]</a>'})
    fields = {"text": {"jmespath": "text", "html": True}}
    assert parse_pages({"fields": fields}, [page])[page].rows == [{"text": "a@b"}]


def test_a_mask_that_cannot_be_decoded_is_refused_and_plain_words_are_not():
    broken = '<h1>Ask <span data-cfemail="zz">[email&#160;protected]</span></h1>'
    assert "masked by Cloudflare" in only_row({"t": "h1"}, broken)["_faults"][0]
    assert only_row({"t": "h1"}, "<h1>[email protected]</h1>") == {"t": "[email protected]"}
