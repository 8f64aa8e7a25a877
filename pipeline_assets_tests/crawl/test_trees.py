"""`descend`: a category tree of any depth."""

import random

import pytest

from pipeline_assets.authoring.trial import try_source
from pipeline_assets_tests.support.crawling import run_day, scraped
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.store import links, page, product_page, products

SOURCE = """\
start: URL/c
descend: nav a
next: a.next
total: .total
fields: {categories: {css: h2, many: set}}
follow: {link: li a, fields: {sku: .sku, price: {css: .price, type: price}}}
key: sku
"""


def tree(seed):
    """Branches of one to four levels. Pages link up, and products hang in several places."""
    chance, items = random.Random(seed), products(60)
    paths = ["/c", "/c/0", "/c/0/0", "/c/0/0/0", "/c/0/0/0/0"]
    for number in range(1, 14):
        paths.append(f"{chance.choice([p for p in paths if p.count('/') < 5])}/{number}")
    below = {path: [p for p in paths if p.rpartition("/")[0] == path] for path in paths}
    shelves = {path: [] for path in paths if not below[path] or path == "/c/0/0"}
    for item in items:
        for path in chance.sample(sorted(shelves), chance.choice((1, 1, 2))):
            shelves[path].append(item)
    pages = {f"/p/{item['sku']}": product_page(item) for item in items}
    for path in paths:
        targets = (*below[path], "/c", chance.choice(paths))
        menu = f"<h2>{path}</h2><nav>{''.join(f'<a href={t}>Go</a>' for t in targets)}</nav>"
        if path not in shelves:
            pages[path] = page(f"<div class=tiles>{menu}<p class=total>60 products</p></div>")
        for first in range(0, len(shelf := shelves.get(path, ())), 5):
            more = f'<a class=next href="?from={first + 5}">Next</a>' * (first + 5 < len(shelf))
            total = f"<p class=total>{len(shelf)} products</p>"
            pages[path + f"?from={first}" * bool(first)] = links(shelf[first : first + 5], menu + more + total)  # fmt: skip
        pages.setdefault(path, links([], menu))
    places = {i["sku"]: sorted(p for p in shelves if i in shelves[p]) for i in items}
    return pages, places


@pytest.mark.parametrize("seed", range(4))
def test_any_tree_gives_each_product_once_and_each_page_is_fetched_once(folder, site, seed):
    site.pages, places = tree(seed)
    rows = scraped(folder, SOURCE.replace("URL", site.url), "sku", "categories")
    assert [(sku, sorted(paths)) for sku, paths in rows] == sorted(places.items())
    assert sorted(site.targets) == sorted(site.pages)


def test_a_tree_passes_in_silence_and_a_failed_branch_keeps_its_products(folder, site):
    site.pages, places = tree(5)
    folder.add_source(SOURCE.replace("URL", site.url) + "fetch: {retries: 0}")
    verdict = run_day(folder, ago=1)
    assert (verdict.passed, verdict.summary.rows, list(verdict.warnings)) == (True, 60, [])
    site.pages["/c/0/0/0"] = site.pages["/c/0/0/0/0"] = Reply(status=500)
    run_day(folder)
    statuses = dict(folder.sql("SELECT sku, _status FROM shop.latest"))
    assert {statuses[sku] for sku in places if places[sku] == ["/c/0/0/0/0"]} == {"failed"}
    assert set(statuses.values()) == {"seen", "failed"}


def test_rows_on_the_trees_own_pages_inherit_from_the_level_above(folder, site):
    site.pages = {
        "/": "<p><b>Garden</b><a href=/a></a></p><p><b>Home</b><a href=/b></a></p>",
        "/a": "<nav><a href=/a/1></a></nav>",
        "/a/1": "<nav><a href=/a></a></nav><li>Rake</li>",
        "/b": "<li>Lamp</li>",
    }
    source = f"start: {site.url}\neach: p\nfields: {{range: b}}\nkey: name\n"
    below = "follow: {link: a, descend: nav a, each: li, fields: {name: li}}"
    assert scraped(folder, source + below, "range", "name") == [
        ("Garden", "Rake"),
        ("Home", "Lamp"),
    ]


def test_try_goes_down_until_it_finds_rows(folder, site):
    site.fallback = lambda seen: (
        f"<li>{seen.path}</li>"
        if seen.path.count("/") > 4
        else "<nav>" + "".join(f"<a href={seen.path}/{number}></a>" for number in range(9))
    )
    folder.add_source(
        f"start: {site.url}/c\ndescend: nav a\neach: li\nfields: {{name: li}}\nkey: name"
    )
    assert try_source(folder.source()).rows
    assert len(site.targets) < 30
