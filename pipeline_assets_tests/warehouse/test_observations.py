"""`observations`: what every passed crawl saw, however the days came to be loaded."""

from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_assets.project.progress import no_progress
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets.warehouse.prune import prune
from pipeline_assets.warehouse.rebuild import rebuild
from pipeline_assets_tests.support.folder import Folder, days_ago
from pipeline_assets_tests.support.offline import URL, check, load, run
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, catalogue, listing, stock

SEEN = "SELECT sku, price, _day, hour(_fetched_at) FROM shop.observations ORDER BY sku, _crawl"


def shop(price):
    return listing(stock(5, "20") | {"p1": price})


def observed(folder):
    return folder.sql("FROM shop.observations ORDER BY ALL")


def test_a_sale_of_two_hours_is_kept_and_outlives_pruning_and_the_warehouse(folder):
    folder.add_source(SOURCE.format(url=URL))
    day = days_ago(3)
    for hour, price in ((6, "20"), (10, "9"), (11, "9"), (12, "20")):
        run(folder, day, shop(price), hour)
    assert not run(folder, day, listing(stock(5, "900")), 13).passed
    run(folder, days_ago(1), shop("20"))
    assert [row[1:] for row in folder.sql(SEEN) if row[0] == "p1"] == [
        (20, day, 6),
        (9, day, 10),
        (20, day, 12),
    ]
    before = observed(folder)
    assert len(before) == 7 and folder.value("SELECT count(*) FROM shop.history") == 5

    assert prune(folder.source(), 1, print, dry_run=False).days == [day]
    for _ in range(2):
        rebuild(folder.source(), plain_connect, print, no_progress)
        assert observed(folder) == before
        folder.project.warehouse.unlink()


def test_an_untracked_field_is_no_new_value_until_it_is_tracked(folder):
    source = DEEP_SOURCE.format(url=URL).replace("key: sku", "key: _url")
    folder.add_source(source.replace("required: true", "track: false"))
    for hour, price in ((6, "20"), (10, "9"), (12, "20")):
        folder.archive(days_ago(2), URL, catalogue(stock(5, "20") | {"p1": price}), hour=hour)
    check(folder, days_ago(2))
    load(folder, days_ago(2))
    assert len(observed(folder)) == 5
    folder.add_source(source)
    run(folder, days_ago(1), catalogue(stock(5, "20")))
    assert len(observed(folder)) == 7


_CRAWL = st.dictionaries(st.sampled_from("ab"), st.sampled_from(["10", "11"]))


@settings(max_examples=3)
@given(st.lists(st.lists(_CRAWL, min_size=1, max_size=3), min_size=3, max_size=3), st.randoms())
def test_each_new_value_is_there_once_in_any_order_of_loading(tmp_path_factory, shown, random):
    folder = Folder(tmp_path_factory.mktemp("project"))
    folder.add_source(SOURCE.format(url=URL))
    days, expected, last = [days_ago(ago) for ago in (3, 2, 1)], [], {}
    for day, crawls in zip(days, shown, strict=True):
        for hour, products in enumerate(crawls):
            folder.archive(day, URL, listing(products := stock(10) | products), hour=hour)
            expected += [(s, float(p), day, hour) for s, p in products.items() if last.get(s) != p]
            last |= products
    check(folder, *days)
    for day in random.sample(days, 3):
        load(folder, day)
    assert folder.sql(SEEN) == sorted(expected, key=lambda row: row[0])
