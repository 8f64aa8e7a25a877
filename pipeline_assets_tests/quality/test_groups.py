"""One shop neither blocks the others nor fails unseen."""

import pytest

from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.store import (
    API,
    FIELDS,
    api,
    blockers,
    product_page,
    products,
    warnings,
)


@pytest.fixture
def shops(folder, new_site, time_machine):
    """Six shops of four products, with yesterday loaded."""
    sites = [new_site() for _ in range(6)]
    for number, site in enumerate(sites):
        site.pages = {
            f"/{item['sku']}": product_page(item) for item in products(4, 10 * number + 1)
        }
    folder.write(
        "list.csv", "url\n" + "\n".join(site.url + path for site in sites for path in site.pages)
    )
    folder.receiver = Receiver(new_site())
    folder.add_source(
        f"start: {{file: list.csv}}\nfields: {FIELDS}\nalerts: {folder.receiver.channel}\nremove_after: 1"
    )
    folder.cli("run")
    time_machine.move_to(days_ago(-1))
    return sites


def host(site):
    return site.url.removeprefix("http://")


def keep_one_product_each(folder, shops):
    folder.write(
        "list.csv", "url\n" + "\n".join(shop.url + next(iter(shop.pages)) for shop in shops)
    )
    folder.cli("run", expect=3)
    folder.cli("accept", "shop", "--day", "today", "--reason", "Fewer", "--new-baseline")


TROUBLES = {
    "down": lambda text: Reply(status=503),
    "asks for an hour": lambda text: Reply(status=503, headers={"Retry-After": "3000"}),
    "404": lambda text: Reply(status=404),
    "no price": lambda text: text.replace('"price"', '"cost"'),
    "cents": lambda text: text.replace(".00", "00"),
    "one title": lambda text: text.replace("<h1>", "<h1>Free delivery</h1><h1>"),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_shop_that_fails_is_held_and_named_once(folder, days, shops, time_machine, trouble):
    bad, sound = shops[2], shops[2].pages
    bad.pages = {path: TROUBLES[trouble](text) for path, text in sound.items()}
    shops[0].pages["/p1"] = shops[0].pages["/p1"].replace("$21", "$19")
    for _ in range(2):
        assert f"{host(bad)} is held" in folder.cli("run").out
        assert days.statuses() == {"seen": 20, "failed": 4}
        time_machine.move_to(days_ago(-1))
    assert folder.receiver.titles == [f"shop holds {host(bad)}"]
    assert len(days.changes()) == 1
    assert len(bad.targets) < 4 + 2 * 20
    bad.pages = sound
    if trouble != "asks for an hour":
        folder.cli("run")
        assert days.statuses() == {"seen": 24}


def test_a_wall_at_a_shop_with_one_product_does_not_become_its_usual_page(
    folder, days, shops, time_machine
):
    keep_one_product_each(folder, shops)
    shops[0].pages["/p1"] = "<html><body><div id=x><h1>Chvilku strpení</h1></div></body></html>"
    for _ in range(3):
        time_machine.move_to(days_ago(-1))
        folder.cli("run")
        assert days.verdict().summary.failed_pages == 1
    assert days.changes() == []


def test_the_day_is_blocked_when_over_half_are_held(folder, days, shops):
    for count, code in ((3, 0), (4, 3)):
        for shop in shops[:count]:
            shop.pages = {}
        folder.cli("run", expect=code)
    assert blockers(days.verdict()) == {"volume"}


def test_a_held_group_can_be_accepted_alone(folder, days, shops):
    for shop in shops[:2]:
        shop.pages = {path: text.replace("$", "€") for path, text in shop.pages.items()}
    folder.add_source(folder.root.joinpath("sources/shop.yaml").read_text() + "\ncurrency: USD")
    folder.cli("rebuild", "shop")
    assert "--group 127.0.0.1:" in folder.cli("run").out
    accept = ("accept", "shop", "--day", "today", "--reason", "It moved", "--group")
    assert "is not held" in folder.cli(*accept, host(shops[5]), expect=2).err
    folder.cli(*accept, host(shops[0]))
    assert list(days.verdict().held) == [host(shops[1])]
    assert days.statuses() == {"seen": 20, "failed": 4}
    before = folder.tables()
    folder.cli("rebuild", "shop")
    assert folder.tables() == before


def test_a_shop_that_the_owner_takes_off_the_list_is_not_held(folder, days, shops):
    urls = [shop.url + path for shop in shops[1:] for path in shop.pages][3:]
    folder.write("list.csv", "url\n" + "\n".join(urls))
    folder.add_source(
        folder.root.joinpath("sources/shop.yaml").read_text() + "\nchecks: {volume: {action: warn}}"
    )
    folder.cli("run")
    assert days.statuses() == {"seen": 17, "removed": 7}


def test_a_field_can_name_the_groups(days):
    source = API.replace("title: title", "title: title, seller: seller") + "checks: {by: seller}"
    stock = [item | {"seller": "abc"[n % 3]} for n, item in enumerate(products(60))]
    verdict = days.live(source, api(stock), api([item for item in stock if item["seller"] != "b"]))
    assert "b is held: 0 rows" in warnings(verdict)["volume"]
    assert days.statuses() == {"seen": 40, "failed": 20}


def test_tiny_groups_do_not_outvote_a_large_one(days):
    source = API.replace("title: title", "title: title, seller: seller") + "checks: {by: seller}"
    stock = [
        item | {"seller": "abc"[n // 3] if n < 9 else "large"} for n, item in enumerate(products())
    ]
    assert list(days.live(source, api(stock), api(stock[9:])).held) == ["a", "b", "c"]


def test_a_clearance_at_a_shop_with_one_product_loads(folder, days, shops, time_machine):
    keep_one_product_each(folder, shops)
    time_machine.move_to(days_ago(-1))
    shops[0].pages["/p1"] = shops[0].pages["/p1"].replace("$21", "$4")
    folder.cli("run")
    assert folder.value("SELECT price FROM shop.latest WHERE sku = 'p1'") == 4
