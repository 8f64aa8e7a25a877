"""`pipeline repair`, with a good crawl and then one of the redesigned site."""

import json
from decimal import Decimal
from itertools import islice

import pytest

from benchmarks.repair_redesigns import Redesign
from benchmarks.repair_sites import SOURCES, crawl_and_judge, saved_pages
from pipeline_assets.authoring.repair.archived_pages import Page
from pipeline_assets.authoring.repair_advice import repair_suggestion
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.site import Reply

SOURCE = """\
# Prices at the tin shop.
start: {url}/
each: li.card   # one per ware

fields:
  sku: .sku
  price: {{css: .price, type: price, required: true}}  # with tax
key: sku
"""
OLD = "<li class=card><b class=sku>{sku}</b><p class=price>£{now}</p></li>"


def listing(card, moved=(), factor="0.8"):
    prices = {n: Decimal(20 + 3 * n) for n in range(20)}
    now = {n: price * Decimal(factor if n in moved else 1) for n, price in prices.items()}
    cards = (
        card.format(sku=f"TIN-{n:03}", was=f"{old:.2f}", now=f"{now[n]:.2f}", high=f"{old * 2:.2f}")
        for n, old in prices.items()
    )
    return {"/": f"<ul>{''.join(cards)}</ul>"}


@pytest.fixture
def redesigned(folder, site):
    def crawl_both(pages, good=None, source=SOURCE):
        folder.add_source(source.format(url=site.url))
        site.pages = good or listing(OLD)
        assert crawl_and_judge(folder.source())
        site.pages = pages
        crawl_and_judge(folder.source())
        site.seen.clear()

    return crawl_both


def text_of(folder):
    return (folder.root / "sources/shop.yaml").read_text()


def rows_of(folder):
    lines = folder.cli("try", "shop", "--json").out.splitlines()
    return [json.loads(line, parse_float=Decimal) for line in lines]


def test_it_shows_its_evidence_and_writes_only_when_asked(folder, site, redesigned):
    redesigned(listing(OLD.replace("class=price", "class=cost"), moved=(1, 5)))
    before = text_of(folder)
    shown = folder.cli("repair", "shop").out
    assert "fields.price: p.cost agrees on 18 of 20 rows; the other 2 differ like this" in shown
    assert "23.00 GBP -> 18.40 GBP" in shown
    assert "+  price: {css: [p.cost, .price]" in shown
    assert text_of(folder) == before
    folder.cli("repair", "shop", "--write")
    assert text_of(folder) == before.replace("css: .price", "css: [p.cost, .price]")
    assert "No selector is broken" in folder.cli("repair", "shop", "--write").out
    assert site.seen == []


def test_a_blocked_day_loads_after_the_repair_and_the_others_stay(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    new = "<div class=tile><i>{sku}</i><span data-testid=amount>£{now}</span></div>"
    for ago, pages in ((3, listing(OLD)), (2, listing(new, moved=(4,))), (1, listing(OLD))):
        folder.archive(days_ago(ago), site.url, pages)
    folder.backfill(days_ago(3), days_ago(1), expect=3)
    loaded = folder.sql("FROM shop.records ORDER BY ALL")
    assert f"--day {days_ago(2)}" in folder.cli("repair", "shop", "--write").out
    folder.backfill(days_ago(3), days_ago(1))
    assert folder.sql(f"FROM shop.records WHERE _day != '{days_ago(2)}' ORDER BY ALL") == loaded
    assert folder.value("SELECT count(*) FROM shop.records WHERE price = 25.6") == 1


@pytest.mark.parametrize(
    "prices",
    [
        "<del>£{was}</del><p class=x1>£{now}</p>",
        "<p class=x2><s>£{was}</s></p><p class=x1>£{now}</p>",
        "<p class=listPrice>£{was}</p><p class=x1>£{now}</p>",
        "<p class=x2>Was £{was}</p><p class=x1>£{now}</p>",
        "<p class=x2>List price: <u>£{was}</u></p><p class=x1>£{now}</p>",
        "<p class=x2 style='text-decoration: line-through'>£{was}</p><p class=x1>£{now}</p>",
        "<p class=x2>£{high}</p><p class=x1>£{now}</p>",
        "<p class=price>£{high}</p><p class=x1>£{now}</p>",
    ],
)
def test_a_list_price_is_passed_over_even_where_it_agrees_better(folder, redesigned, prices):
    redesigned(listing(f"<li class=card><b class=sku>{{sku}}</b>{prices}</li>", moved=(0, 7)))
    folder.cli("repair", "shop", "--write")
    assert [row["price"] for row in rows_of(folder)[:2]] == [16, 23]


@pytest.mark.parametrize(
    ("prices", "moved", "code", "message"),
    [
        ("", (), 1, "fields.price: gone"),
        ("<del>£{was}</del>", (), 1, "marked as a former or list price"),
        ("<p class=x2>£{was}</p><p class=x1>£{now}</p>", (0, 7), 1, "both fit"),
        ("<p class=x2>£{was}</p><p class=x1>£{now}</p>", (), 1, "no price moved"),
        ("<p class=x2>£{was}</p><p class=price>£{now}</p>", range(20), 0, "left alone"),
    ],
)
def test_nothing_is_written_without_one_safe_answer(
    folder, redesigned, prices, moved, code, message
):
    redesigned(listing(f"<li class=card><b class=sku>{{sku}}</b>{prices}</li>", moved))
    before = text_of(folder)
    assert message in folder.cli("repair", "shop", "--write", expect=code).out
    assert text_of(folder) == before


def test_a_constant_is_not_matched_to_another_that_looks_the_same(folder, redesigned):
    source = SOURCE.replace("key:", "  reviews: {{css: dd, type: int}}\nkey:")
    good = listing(OLD.replace("</li>", "<dl><dt>Reviews<dd>0</dl></li>"))
    redesigned(listing(OLD.replace("</li>", "<u class=basket>0</u></li>")), good, source)
    assert "fields.reviews: gone" in folder.cli("repair", "shop", "--write", expect=1).out


def test_a_position_is_refused_if_it_slips_where_the_field_is_missing(folder, redesigned):
    def without_one_note(pages, note):
        return {"/": pages["/"].replace(note.format(sku="TIN-004"), "")}

    old_note, new_note = "<u>Note on {sku}</u>", "<i>Note on {sku}</i>"
    good = listing(OLD.replace("</li>", old_note + "</li>"))
    new = listing(OLD.replace("</li>", "<i>New</i>" + new_note + "<i>Buy</i></li>"))
    source = SOURCE.replace("key:", "  note: u\nkey:")
    redesigned(without_one_note(new, new_note), without_one_note(good, old_note), source)
    before = text_of(folder)
    assert "fields.note: not fixed" in folder.cli("repair", "shop", "--write", expect=1).out
    assert text_of(folder) == before


def test_prices_that_moved_between_good_days_do_not_stand_in_the_way(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    new = OLD.replace("class=price", "class=cost")
    for ago, pages in ((3, listing(OLD, moved=(4,))), (2, listing(OLD)), (1, listing(new))):
        folder.archive(days_ago(ago), site.url, pages)
    folder.backfill(days_ago(3), days_ago(1), expect=3)
    assert "p.cost agrees on 20 of 20 rows" in folder.cli("repair", "shop").out


def test_a_long_source_is_fixed_from_its_first_rows(folder, redesigned, monkeypatch):
    def pages(card):
        rows = (card.format(sku=f"TIN-{n}", now=10 + n) for n in range(300))
        return {
            f"/{n or ''}": "".join(islice(rows, 10)) + f"<a href=/{n + 1}>More</a>" * (n < 29)
            for n in range(30)
        }

    redesigned(pages(OLD.replace("class=price", "class=cost")), pages(OLD), SOURCE + "next: a\n")
    urls, read = set(), Page.read
    monkeypatch.setattr(Page, "read", lambda page, reader: urls.add(page.key) or read(page, reader))
    monkeypatch.setattr("pipeline_assets.authoring.repair.archived_pages._ENOUGH_ROWS", 60)
    assert "p.cost agrees on 60 of 60 rows" in folder.cli("repair", "shop").out
    assert len(urls) == 6


def test_a_bot_wall_fixes_nothing(folder, redesigned):
    redesigned({"/": "<h1>Are you human?</h1><ul><li>Yes<li>No</ul>"})
    assert "bot wall" in folder.cli("repair", "shop", "--write", expect=1).out
    assert repair_suggestion(Ledger.of(folder.source()), days_ago(0)) == ""


def test_expect_follows_the_selector_that_it_repeats(folder, redesigned):
    redesigned(listing(OLD.replace("card", "tile")), source=SOURCE + "expect: li.card\n")
    folder.cli("repair", "shop", "--write")
    assert "expect: [li.tile, li.card]" in text_of(folder)
    assert crawl_and_judge(folder.source())


def test_an_api_that_renames_its_keys(folder, redesigned):
    def reply(wrap, item):
        body = json.dumps(wrap([item(f"TIN-{n}", 20 + n) for n in range(10)]))
        return {"/": Reply(body, headers={"Content-Type": "application/json"})}

    good = reply(lambda items: {"items": items}, lambda sku, price: {"sku": sku, "price": price})
    new = reply(
        lambda items: {"data": {"wares": items}},
        lambda sku, price: {"code": sku, "cost": {"was": price, "now": price - (price == 21)}},
    )
    source = """
        start: {url}/
        each: items
        fields:
          sku: sku
          price: {{jmespath: price, type: price}}
        key: sku
    """
    redesigned(new, good, source)
    folder.cli("repair", "shop", "--write")
    assert [(row["sku"], row["price"]) for row in rows_of(folder)[:2]] == [
        ("TIN-0", 20),
        ("TIN-1", 20),
    ]


def test_one_shop_of_a_watchlist_is_fixed_under_its_own_site(folder, site, new_site):
    other = new_site()
    host = other.url.removeprefix("http://")
    urls = [f"{shop.url}/{n}" for shop in (site, other) for n in range(5)]
    folder.add_source(f"""
        start: {json.dumps(urls)}
        fields:
          title: h1
          price: {{css: .price, type: price}}
        sites:
          "{host}":
            fields: {{price: .cost}}
    """)

    def pages(name):
        return {f"/{n}": f"<h1>Ware {n}</h1><p class={name}>£{n + 5}.00</p>" for n in range(5)}

    site.pages, other.pages = pages("price"), pages("cost")
    assert crawl_and_judge(folder.source())
    other.pages = pages("amount")
    crawl_and_judge(folder.source())
    folder.cli("repair", "shop", "--write")
    assert "fields: {price: [p.amount, .cost]}" in text_of(folder)
    assert crawl_and_judge(folder.source())


@pytest.mark.parametrize(("name", "seed"), [("books", 3), ("books", 104), ("quotes", 4)])
def test_a_redesigned_real_site_gives_what_the_old_design_would(
    folder, site, shared_data, name, seed
):
    redesign = Redesign.of(seed)
    pages = {
        path: page for saved in saved_pages(shared_data, name, 2) for path, page in saved.items()
    }
    folder.add_source(SOURCES[name].replace("URL", site.url))
    site.pages = {path: redesign.repriced(page) for path, page in pages.items()}
    truth = rows_of(folder)
    site.pages = pages
    assert crawl_and_judge(folder.source())
    site.pages = {path: redesign.applied(page)[0] for path, page in pages.items()}
    assert not crawl_and_judge(folder.source())
    site.seen.clear()
    message = folder.cli("repair", "shop", "--write", expect=None).out
    assert len(site.targets) <= 15
    gone = {field for field in redesign.removed if field in truth[0]}
    assert all(f"{field}: gone" in message for field in gone)
    kept = [field for field in truth[0] if field not in gone]
    assert [[row[field] for field in kept] for row in rows_of(folder)] == [
        [row[field] for field in kept] for row in truth
    ]


def test_the_suggestion_sends_nothing_and_changes_nothing(folder, site, redesigned):
    redesigned(listing(OLD.replace("class=price", "class=cost")))

    def files():
        return {path: path.read_bytes() for path in folder.root.rglob("*") if path.is_file()}

    before, ledger = files(), Ledger.of(folder.source())
    suggestion = repair_suggestion(ledger, days_ago(0))
    assert "fields.price: p.cost agrees on 20 of 20" in suggestion
    assert suggestion.endswith("pipeline repair shop --write")
    assert (files(), site.seen) == (before, [])
    assert repair_suggestion(ledger, days_ago(5)) == ""
    for segment in folder.root.rglob("*.warc.zst"):
        segment.write_bytes(b"damaged")
    assert repair_suggestion(ledger, days_ago(0)) == ""


def test_without_a_good_day_it_says_what_to_do(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    assert "pipeline run shop" in folder.cli("repair", "shop", expect=1).err
    site.pages = {"/": "<p>Closed"}
    crawl_and_judge(folder.source())
    assert "no values to look for" in folder.cli("repair", "shop", expect=1).err
