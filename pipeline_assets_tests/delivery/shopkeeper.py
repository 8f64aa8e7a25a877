"""A shop with one target, loaded and delivered without Dagster, which keeps these tests quick."""

from pipeline_assets.delivery.deliver import deliver
from pipeline_assets.delivery.targets import targets_of
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.validation import DayValidator
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets.warehouse.load import load_days
from pipeline_assets_tests.delivery.places import plain
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing

URL = "http://127.0.0.1:9"
TEXT = SOURCE.format(url=URL)
DAILY_STAMPS = ("_day", "_fetched_at", "_last_seen")


def comparable(rows, without=()):
    rows = ({n: plain(value) for n, value in row.items() if n not in without} for row in rows)
    return sorted(rows, key=lambda row: str(row["sku"]))


class Shopkeeper:
    def __init__(self, folder, place):
        self.folder, self.place = folder, place
        folder.write(".env", place.variables)
        self.describe(TEXT)

    def describe(self, text):
        self.folder.add_source(f"{text}\ndeliver: {self.place.url}")

    def load(self, ago, products=None, pages=None, hour=6):
        self.folder.archive(days_ago(ago), URL, pages or listing(products), hour=hour)
        ledger = Ledger.of(self.folder.source())
        with ParsePool(ledger.source) as parse_pool:
            DayValidator(ledger, parse_pool).validate_day(days_ago(ago))
        load_days(ledger, [days_ago(ago)], plain_connect, print)

    def deliver(self):
        [target] = targets_of(self.folder.source())
        return deliver(target, print)

    def warehouse(self, query):
        names = [name for name, *_ in self.folder.sql(f"DESCRIBE {query}")]
        return [dict(zip(names, row, strict=True)) for row in self.folder.sql(query)]

    def assert_target_equals_latest(self, own_columns=()):
        latest = self.warehouse("FROM shop.latest")
        assert latest
        assert comparable(self.place.rows(), ("_key_hash", "_row_hash", *own_columns)) == (
            comparable(latest, DAILY_STAMPS if self.place.is_table else ())
        )

    def sync(self, **options):
        delivered = self.deliver()
        self.assert_target_equals_latest(**options)
        return delivered
