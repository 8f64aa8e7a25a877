"""Compressed bodies, and cookies and URLs that are not ASCII."""

import gzip
import random
import zlib

import brotli
import pytest
import zstandard

from pipeline_assets.archive.compression import MAX_BODY_BYTES, TOO_LARGE
from pipeline_assets.extract.urls import with_encoded_query
from pipeline_assets_tests.crawl.test_transport import OK, exchange, raw
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, card, listing, stock
from pipeline_assets_tests.support.site import Reply

PAGE = random.Random(0).randbytes(20_000).hex().encode()
PACKERS = [
    ("br", lambda body: brotli.compress(body, quality=1)),
    ("zstd", zstandard.compress),
    ("zstd", lambda body: zstandard.compress(body[:5000]) + zstandard.compress(body[5000:])),
    ("deflate", lambda body: zlib.compress(body, 1)),
    ("deflate", lambda body: zlib.compress(body, 1, -15)),
    ("gzip, gzip", lambda body: gzip.compress(gzip.compress(body, 1))),
    ("ZSTD,identity, x-gzip", lambda body: gzip.compress(zstandard.compress(body))),
]


@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
def test_a_compressed_body_is_read_whole_or_not_at_all(site, encoding, pack):
    bodies = [pack(PAGE), b"", pack(PAGE)[:-9], pack(bytes(MAX_BODY_BYTES + 1))]
    site.pages = {
        f"/{number}": Reply(body, headers={"Content-Encoding": encoding})
        for number, body in enumerate(bodies)
    }
    whole, empty, cut, bomb = exchange(*(site.url + path for path in site.pages))
    assert (whole.body, empty.body) == (PAGE, b"")
    assert (cut, bomb) == ("compressed body is cut short", TOO_LARGE)
    assert site.seen[0].headers["accept-encoding"] == "gzip, br, zstd"


@pytest.mark.parametrize("encoding", ["br", "zstd", "deflate"])
def test_a_damaged_body_fails(site, encoding):
    site.pages = {"/": Reply(b"\xff" * 99, headers={"Content-Encoding": encoding})}
    assert exchange(f"{site.url}/") == ["compressed body is damaged"]


def test_encodings_may_be_named_on_several_lines(site):
    head = OK + b"Content-Encoding: br\r\nContent-Encoding: gzip\r\n\r\n"
    site.pages = {"/": raw(head + gzip.compress(brotli.compress(PAGE)))}
    assert exchange(f"{site.url}/")[0].body == PAGE


@pytest.mark.parametrize("value", ["München".encode(), "München".encode("latin-1"), "à".encode()])
def test_a_cookie_goes_back_as_it_came(site, value):
    site.pages = {"/": raw(OK + b"Set-Cookie: city=" + value + b"\r\n\r\n")}
    exchange(f"{site.url}/", f"{site.url}/next", headers={"cookie": "name=Zoë"})
    assert site.seen[1].headers["cookie"].encode("latin-1") == b"city=%s; name=Zo\xc3\xab" % value


def test_links_and_redirects_on_a_legacy_site_are_a_browsers(folder, site):
    def legacy(html):
        return Reply(html.encode("latin-1"), headers={"Content-Type": "text/html; charset=latin1"})

    links = ("/Käse?name=Käse#ä", "/moved", "/refreshed")
    site.pages = {
        "/": legacy("".join(f'<li><a href="{link}">x</a>' for link in links)),
        "/K%C3%A4se?name=K%E4se": card("link", "5"),
        "/moved": Reply("", 302, {"Location": "/K\xe4se?n=\xe4"}),
        "/K%E4se?n=%E4": card("location", "5"),
        "/refreshed": legacy('<meta http-equiv="refresh" content="0; url=/item?n=ä">'),
        "/item?n=%E4": card("refresh", "5"),
    }
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    folder.cli("run")
    skus = folder.value("SELECT list(sku ORDER BY sku) FROM shop.records")
    assert skus == ["link", "location", "refresh"]


def test_a_day_that_was_fetched_with_utf8_queries_still_loads(folder, site):
    html = '<li><a href="/p?n=Käse%20&#9731;">x</a>'.encode("latin-1")
    pages = {
        "/": Reply(html, headers={"Content-Type": "text/html; charset=latin1"}),
        "/p?n=K%C3%A4se%20%E2%98%83": card("old", "5"),
    }
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    folder.archive(days_ago(1), site.url, pages)
    folder.backfill(days_ago(1), days_ago(1))
    assert folder.value("SELECT sku FROM shop.records") == "old"


@pytest.mark.parametrize(
    ("link", "encoding", "expected"),
    [
        ("?q=ä&r=%E4", "cp1252", "?q=%E4&r=%E4"),
        ("?q=☃", "cp1252", "?q=%26%239731%3B"),
        ("/表?q=表#表", "cp932", "/表?q=%95\\#表"),
        ("/#?ä", "cp1252", "/#?ä"),
        ("?q=ä", "utf-16-le", "?q=ä"),
    ],
)
def test_only_the_query_takes_the_pages_encoding(link, encoding, expected):
    assert with_encoded_query(link, encoding) == expected


def test_an_invisible_character_in_a_header_is_named(folder, site):
    site.pages = listing(stock(2))
    folder.add_source(SOURCE.format(url=site.url) + "fetch: {headers: {Cookie: 'a=${VALUE}'}}")
    folder.set_variables({"VALUE": "one\xa0two"})
    assert "U+00A0 NO-BREAK SPACE" in folder.cli("try", "shop", expect=2).err
    folder.set_variables({"VALUE": "\U0001fae8"})
    folder.cli("try", "shop")
    assert site.seen[-1].headers["cookie"].encode("latin-1").decode() == "a=\U0001fae8"
