"""The whole job on saved copies of real sites, against answers that others scraped."""

import csv
import json
from decimal import Decimal

from warcio.archiveiterator import ArchiveIterator

from pipeline_assets.extract.html.text import fold


def books_source(checkout, site):
    shipped = (checkout / "sources/books.yaml").read_text()
    assert "https://books.toscrape.com" in shipped
    return shipped.replace("https://books.toscrape.com", site.url)


def test_the_book_shop_gives_its_thousand_books_once(folder, site, checkout, shared_data):
    site.root = shared_data / "books/site"
    folder.add_source(books_source(checkout, site), "books")
    with (shared_data / "books/truth/grace_bookdata.csv").open(encoding="utf-8") as file:
        truth = {r["upc"]: (fold(r["title"]), Decimal(r["price"])) for r in csv.DictReader(file)}

    for _ in range(2):
        folder.cli("run", "books")
        rows = folder.sql("SELECT upc, title, price FROM books.records")
        assert len(rows) == 1000
        assert {upc: (title, price) for upc, title, price in rows} == truth

    assert folder.sql("SELECT DISTINCT price_currency FROM books.latest") == [("GBP",)]
    assert folder.value("SELECT count(*) FROM books.latest WHERE category = 'Mystery'") == 32
    export = folder.root / "books.warc.gz"
    folder.cli("export", "books", "--day", "today", "--output", export)
    kinds = []
    with export.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            record.content_stream().read()
            kinds.append(record.rec_type)
    assert kinds.count("response") == 1050


def test_two_books_with_one_title_conflict_under_that_key(folder, site, checkout, shared_data):
    site.root = shared_data / "books/site"
    folder.add_source(books_source(checkout, site).replace("key: upc", "key: title"), "books")
    folder.cli("run", "books")
    assert folder.value("SELECT count(*) FROM books.records") == 998
    conflicts = folder.sql("SELECT _raw ->> 'title', _reason FROM books.quarantine")
    assert [title for title, _ in conflicts] == ["The Star-Touched Queen"] * 2
    assert all(reason.startswith("conflict") and "upc" in reason for _, reason in conflicts)


def test_one_category_page_gives_its_twenty_cards(folder, site, shared_data):
    site.root = shared_data / "books/site"
    folder.add_source(f"""
        start: {site.url}/catalogue/category/books/mystery_3/index.html
        each: article.product_pod
        fields:
          title: h3 a::attr(title)
          price: {{css: .price_color, type: price}}
          link: {{css: h3 a, type: url}}
        key: link
    """)
    folder.cli("run")
    rows = folder.sql("SELECT title, price, link FROM shop.records")
    assert len(rows) == 20
    link = f"{site.url}/catalogue/sharp-objects_997/index.html"
    assert ("Sharp Objects", Decimal("47.82"), link) in rows


def test_the_quotes_come_with_their_tags(folder, site, shared_data):
    site.root = shared_data / "quotes/site"
    folder.add_source(f"""
        start: {site.url}/
        next: li.next a
        each: div.quote
        fields:
          text: span.text
          author: small.author
          tags: {{css: a.tag, many: true}}
        key: [author, text]
    """)
    folder.cli("run")
    lines = (shared_data / "quotes/truth/quotesdb.jl").read_text().splitlines()
    truth = {fold(quote["text"]): sorted(quote["tags"]) for quote in map(json.loads, lines)}
    rows = folder.sql("SELECT text, list_sort(tags) FROM shop.records")
    assert len(rows) == 100
    assert dict(rows) == truth
