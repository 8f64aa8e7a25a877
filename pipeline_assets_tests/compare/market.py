"""Shops, a catalogue and a comparison in a project folder, run without Dagster."""

import json

from pipeline_assets import stages
from pipeline_assets.compare.comparison import load_comparisons
from pipeline_assets.project.progress import no_progress
from pipeline_assets.sources.derived import RunOptions
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.offline import ITEMS, URL

TODAY = days_ago(0)
SHOP = f"""{ITEMS}key: id
fields:
  id: id
  title: title
  gtin: {{select: gtin, max_null: 1}}
  price: {{select: price, type: price}}
  in_stock: {{select: in_stock, type: bool}}
"""
RATES = (
    f"{ITEMS}key: currency\nfields: {{currency: currency, rate: {{select: rate, type: decimal}}}}"
)
CATALOGUE = """\
sku,title,gtin,price
K,Acme Kettle KT-2000 1.7 l,4006381333931,30.00
T,Acme Toaster TS-400X,,50.00
C,Brava Espresso Beans 500 g,,10.00
"""


def listing(key, title, price, gtin=None, in_stock=True):
    return {"id": key, "title": title, "price": price, "gtin": gtin, "in_stock": in_stock}


class Market:
    def __init__(self, folder):
        self.folder, self.said = folder, []

    def load(self, name, day, rows, source=SHOP, hour=0):
        """Returns the day's verdict."""
        self.folder.add_source(source, name)
        self.folder.archive(day, URL, {"/": json.dumps({"items": rows})}, name, hour)
        (status,) = stages.check(self.folder.source(name), [day], no_progress)
        stages.load(self.folder.source(name), [day], plain_connect, print)
        return status.latest[1]

    def define(self, text):
        self.folder.write("comparisons/prices.yaml", text)

    @property
    def comparison(self):
        comparisons, broken = load_comparisons(self.folder.project)
        for error in broken.values():
            raise error
        return comparisons[0]

    def run(self, day=TODAY, **options):
        return self.comparison.run(day, RunOptions(self.said.append, plain_connect, **options))

    def warnings(self, day=TODAY):
        return {check.name: check.finding for check in self.run(day).checks if not check.passed}

    def rows(self, columns, table, day=TODAY):
        """With prices as floats."""
        rows = self.folder.sql(
            f"SELECT {columns} FROM prices.{table} WHERE _day = '{day}' ORDER BY ALL"
        )
        return [tuple(float(v) if hasattr(v, "quantize") else v for v in row) for row in rows]
