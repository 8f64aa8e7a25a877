import dagster as dg
import pytest

from pipeline_assets.defs.build import project_definitions
from pipeline_assets.project.errors import Damaged, PipelineError
from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.compare.market import CATALOGUE, RATES, SHOP, TODAY, listing
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.offline import ITEMS, URL

YESTERDAY = days_ago(1)
BOTH = "catalogue: catalogue.csv\nsources: [north, south]\ncurrency: {to: EUR, rates: fx}\n"
NORTH_ONLY = "catalogue: catalogue.csv\nsources: north\n"
SOUTH = [
    listing("a", "Acme KT2000 Kettle", "£20.00"),
    listing("b", "Brava espresso beans 0.5kg", "£4.00", in_stock=False),
]


def north(kettle="€28.00"):
    return [
        listing("1", "Wasserkocher", kettle, gtin="04006381333931"),
        listing("2", "ACME TS400X toaster", "€55.00"),
        listing("3", "Brava Espresso Beans 500g", "€9.00"),
    ]


def load_all(market, day, rate="0.8"):
    market.load("north", day, north())
    market.load("south", day, SOUTH)
    market.load("fx", day, [{"currency": "GBP", "rate": rate}], RATES)


@pytest.fixture(autouse=True)
def catalogue(folder):
    return folder.write("catalogue.csv", CATALOGUE)


def test_a_day_is_matched_converted_and_ranked(market, folder):
    load_all(market, TODAY)
    market.define(BOTH)
    assert "3 of 3 products matched, 5 offers, 2 undercut" in folder.cli("run", "prices").out
    assert market.rows("product, source, method, status", "matches")[2:4] == [
        ("K", "north", "gtin", "sure"),
        ("K", "south", "title", "sure"),
    ]
    shown = "price, shown_price, shown_currency, unit_price, unit, in_stock, counted, url"
    assert market.rows(shown, "offers")[0] == (5, 4, "GBP", 10, "kg", False, False, f"{URL}/")
    assert market.rows(
        "product, our_price, lowest, median, cheapest_source, rank, price_index", "positions"
    ) == [
        ("C", 10, 9, 9, "north", 2, 111.11),
        ("K", 30, 25, 26.5, "south", 3, 113.21),
        ("T", 50, 55, 55, "north", 1, 90.91),
    ]
    with instance_of(folder) as instance:
        key = dg.AssetKey(["prices", "positions"])
        assert instance.get_materialized_partitions(key) == {str(TODAY)}
        check = instance.get_latest_asset_check_evaluation_record(
            dg.AssetCheckKey(key, "price_gaps")
        )
        assert check.evaluation.passed


def test_each_day_keeps_its_catalogue_and_rates_through_every_loss(market, folder, catalogue):
    first = days_ago(2)
    load_all(market, first, rate="0.8")
    market.define(BOTH + "max_age: 5")
    market.run(first)
    market.load("fx", TODAY, [{"currency": "GBP", "rate": "0.75"}], RATES)
    catalogue.write_text(CATALOGUE.replace("30.00", "33.00"))
    market.run(TODAY)
    market.run(YESTERDAY)
    market.run(first)

    def kettle():
        query = "SELECT our_price, lowest::DOUBLE FROM prices.positions WHERE product = 'K'"
        return folder.sql(f"{query} ORDER BY _day")

    assert kettle() == (history := [(30, 25), (30, 25), (33, 26.67)])
    assert folder.sql("SELECT DISTINCT _day FROM prices.matches") == [(TODAY,)]
    folder.cli("prune", "--keep-days", "1")
    folder.project.warehouse.unlink()
    folder.cli("verify")
    assert kettle() == history
    folder.cli("rebuild", "prices")
    assert kettle() == history
    market.run(first, reread_files=True)
    assert kettle()[0] == (33, 25)


def test_a_run_restores_lost_days_and_refuses_a_damaged_copy(market, folder, catalogue):
    market.load("north", YESTERDAY, north())
    market.define(NORTH_ONLY)
    market.run(YESTERDAY)
    folder.project.warehouse.unlink()
    with pytest.raises(PipelineError, match="pipeline rebuild"):
        market.run()
    market.load("north", TODAY, north())
    market.run()
    assert folder.value("SELECT count(DISTINCT _day) FROM prices.positions") == 2
    (copy,) = folder.project.archive("prices").glob("catalogues/*")
    copy.write_bytes(b"damaged")
    assert copy.name in folder.cli("verify", "prices", expect=1).out
    with pytest.raises(Damaged, match="--reread-files"):
        market.run(YESTERDAY)


def test_a_blocked_shop_shows_its_age_and_is_never_cheapest(market):
    load_all(market, YESTERDAY)
    market.load("north", TODAY, north())
    assert not market.load("south", TODAY, []).passed
    market.load("fx", TODAY, [{"currency": "GBP", "rate": "0.8"}], RATES)
    market.define(BOTH)
    assert "2 of south's 2 listings are stale, by 1 day" in market.warnings()["stale_shops"]
    assert ("K", "south", 25, 1, True) in market.rows(
        "product, source, price, age_days, stale", "offers"
    )
    assert ("K", "north") in market.rows("product, cheapest_source", "positions")
    market.define(BOTH + "max_age: 1")
    assert market.warnings() == {}
    assert ("K", "south") in market.rows("product, cheapest_source", "positions")


def test_a_weekly_shop_is_fresh_until_its_next_run(market):
    day = days_ago(3)
    market.load("north", day, north(), f"{SHOP}schedule: 0 0 * * {day:%w}")
    market.define(NORTH_ONLY)
    assert market.warnings() == {}
    assert set(market.rows("age_days, counted", "offers")) == {(3, True)}


def test_a_missing_rate_and_a_far_price_warn_and_do_not_count(market):
    market.load("north", TODAY, north(kettle="€2.80"))
    market.load("south", TODAY, SOUTH)
    market.load("fx", days_ago(8), [{"currency": "GBP", "rate": "0.8"}], RATES)
    market.define(BOTH)
    warnings = market.warnings()
    assert (
        "2 prices of south cannot be compared: fx has no rate for GBP" in warnings["missing_rates"]
    )
    assert "K costs 30.00, and 2.80 at north" in warnings["price_gaps"]
    assert ("K", None, 0) in market.rows("product, lowest, offers", "positions")
    market.load("fx", days_ago(5), [{"currency": "GBP", "rate": "0.8"}], RATES)
    assert f"so that of {days_ago(5)} is used" in market.warnings()["missing_rates"]
    assert ("K", 25, 1) in market.rows("product, lowest, offers", "positions")
    market.define("sources: [north, south]")
    with pytest.raises(PipelineError, match=r"several currencies \(EUR in north, GBP in south\)"):
        market.run()


def test_rates_against_a_third_currency_and_the_other_way_up(market, catalogue):
    names = ["Oak chair", "Pine table", "Wool rug", "Brass lamp", "Glass vase"]
    catalogue.write_text("sku,title,price\n" + "".join(f"{n},{n},100\n" for n in names))
    market.load("north", TODAY, [listing(name, name, "£50.00") for name in names])
    rates = [{"currency": "gbp", "rate": "2"}, {"currency": "USD", "rate": "0.5"}]
    market.load("fx", TODAY, rates, RATES)
    market.define(NORTH_ONLY + "currency: {to: EUR, rates: fx}")
    assert "the other way up" in market.warnings()["missing_rates"]
    market.define(NORTH_ONLY + "currency: {to: USD, rates: fx, base: EUR, inverse: true}")
    assert market.warnings() == {}
    assert set(market.rows("price, currency", "offers")) == {(200, "USD")}


def test_matches_that_vanish_warn(market):
    market.load("north", YESTERDAY, north())
    market.define(NORTH_ONLY)
    market.run(YESTERDAY)
    renamed = [row | {"title": f"Item {row['id']}"} for row in north()]
    market.load("north", TODAY, renamed, SHOP + "checks: {value_drift: {action: warn}}")
    assert f"north has lost 2 of its 3 matches of {YESTERDAY}" in market.warnings()["lost_matches"]
    market.folder.write("catalogue.csv", "sku,title\nS,Sofa")
    assert "north has no match" in market.warnings()["lost_matches"]


def test_without_a_catalogue_the_shops_are_matched_with_each_other(market):
    market.load("north", TODAY, north()[1:])
    market.load(
        "south", TODAY, [listing("a", "Oak chair", "€40"), listing("b", "Acme TS-400X", "€52")]
    )
    market.load("east", TODAY, [listing("x", "Chair, oak", "€39")])
    market.define("sources: [north, south, east]")
    assert market.warnings() == {}
    assert market.rows(
        "product, our_price, lowest, cheapest_source, offers, rank", "positions"
    ) == [
        ("north:2", None, 52, "south", 2, None),
        ("north:3", None, 9, "north", 1, None),
        ("south:a", None, 39, "east", 2, None),
    ]


def test_fields_by_other_names_and_the_cheapest_of_two_listings(market, catalogue):
    catalogue.write_text("Nr;Artikel;VK\n007;Brava Beans, black;1.000,00\n")
    source = f"""{ITEMS}key: [id, color]\ncurrency: EUR\nfields:
      id: id
      label: label
      color: color
      cost: {{select: cost, type: decimal}}
      weight: {{select: weight, unit: g}}
      availability: availability
    """
    rows = [
        (1, "Black", 900, "Sold out"),
        (2, "Black", 950, "In stock"),
        (2, "Red", 800, "In stock"),
    ]
    keys = ("id", "color", "cost", "availability")
    shared = {"label": "Brava Beans", "weight": "0.5 kg"}
    market.load(
        "north", TODAY, [dict(zip(keys, row, strict=True)) | shared for row in rows], source
    )
    ours = "catalogue: {sku: Nr, title: Artikel, price: VK}"
    market.define(f"{NORTH_ONLY}columns: {{title: label, north: {{price: cost}}, {ours}}}")
    market.run()
    assert market.rows("product, key, our_price, price, unit_price, unit", "offers") == [
        ("007", "2 / Black", 1000, 950, 1900, "kg")
    ]


def test_a_listings_sale_price_condition_and_link_count(market, catalogue):
    optional = "  condition: condition\n  link: link\n"
    source = f"{SHOP}{optional}  sale_price: {{select: sale, type: price, max_null: 1}}\n"
    rows = [
        listing("a", "Kettle", "€9.00", "4006381333931") | {"condition": "Like new", "link": "Buy"},
        listing("b", "Acme Toaster TS-400X", "€55.00")
        | {"sale": "€45.00", "condition": "https://schema.org/NewCondition", "link": f"{URL}/b"},
    ]
    market.load("north", TODAY, rows, source)
    market.define(NORTH_ONLY)
    market.run()
    assert market.rows("product, price, url", "offers") == [("T", 45, f"{URL}/b")]
    assert market.rows("reason, url", "matches")[0] == ("only one says used", f"{URL}/")
    assert "url (`link`)" in market.comparison.validate()
    market.define(NORTH_ONLY + "columns: {north: {price: price}}")
    market.run()
    assert market.rows("price", "offers") == [(55,)]


def test_a_watch_fires_once_and_also_when_our_price_moves(market, catalogue, new_site):
    receiver = Receiver(new_site())
    market.load("north", TODAY, north(), f"{SHOP}alerts: {receiver.channel}")
    market.define(NORTH_ONLY + "watch: {undercut: in_stock AND price < our_price}")
    market.run()
    market.run()
    assert receiver.titles == ["prices: 2 undercut"]
    catalogue.write_text(CATALOGUE.replace("50.00", "60.00"))
    market.run()
    assert receiver.titles[1:] == ["prices: 1 undercut"]
    assert "T at north: ACME TS400X toaster, price 55.00" in receiver.last
    assert f"our_price 60.00 (was 50.00)\n    {URL}/" in receiver.last
    catalogue.write_text(CATALOGUE.replace("50.00", "ask"))
    market.run()
    market.run()
    assert receiver.titles[2:] == ["prices has warnings"]


def test_a_stale_offer_fires_no_watch_until_it_is_back(market):
    market.load("north", YESTERDAY, north())
    market.define(NORTH_ONLY + "watch: {undercut: price < our_price}")
    market.run()
    assert market.said == []
    market.load("north", TODAY, north())
    market.run()
    assert market.said[0].startswith("prices: 2 undercut")


def test_the_sensor_asks_again_only_when_an_input_changes(market, folder, catalogue):
    market.load("north", YESTERDAY, north())
    market.define(NORTH_ONLY)
    definitions = project_definitions(folder.project)
    asset = definitions.resolve_asset_graph().get(dg.AssetKey(["prices", "positions"]))
    assert asset.parent_keys == {dg.AssetKey(["north", "records"])}

    def requested():
        with instance_of(folder) as instance:
            context = dg.build_sensor_context(instance, definitions=definitions)
            tick = definitions.resolve_sensor_def("prices_sensor").evaluate_tick(context)
        return [request.partition_key for request in tick.run_requests]

    assert requested() == []
    market.load("north", TODAY, north())
    assert requested() == [str(TODAY)]
    market.run(YESTERDAY)
    market.run()
    assert requested() == []
    catalogue.write_text(CATALOGUE.replace("50.00", "60.00"))
    market.load("north", YESTERDAY, north(kettle="€27.00"), hour=9)
    assert requested() == [str(YESTERDAY), str(TODAY)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sources: [north, nort]", "prices.yaml:1: sources: There is no source `nort`"),
        ("sources: north", "has only one shop"),
        ("catalog: x.csv\nsources: north", "Did you mean `catalogue`?"),
        ("catalogue: x.csv\nsources: north", "`x.csv` is in neither comparisons/ nor"),
        (NORTH_ONLY + "watch: {low: price < ourprice}", "Did you mean `our_price`?"),
        (NORTH_ONLY + "currency: {to: EUR, rates: north}", "is the shop `north`"),
        (NORTH_ONLY + "columns: {north: {name: title}}", "goes after the colon"),
        (NORTH_ONLY + "columns: {north: {title: titel}}", "north has no field `titel`"),
        (NORTH_ONLY + "columns: {north: {price: title}}", "Give the field `type: price`"),
        (NORTH_ONLY + "currency: {to: EUR, rates: fx}", "There is no source `fx`"),
    ],
)
def test_a_mistake_is_named(market, folder, text, message):
    folder.add_source(SHOP, "north")
    market.define(text)
    assert message in folder.cli("check", expect=2).err
