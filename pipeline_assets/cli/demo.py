"""`pipeline demo`."""

import os
import shlex
import sys
from pathlib import Path

from pipeline_assets.cli.output import say, warn
from pipeline_assets.cli.query import print_result
from pipeline_assets.cli.run import launching
from pipeline_assets.cli.ui import run_ui
from pipeline_assets.demo.project import prepare_demo
from pipeline_assets.demo.server import open_shop
from pipeline_assets.project.errors import Blocked
from pipeline_assets.project.folder import Project
from pipeline_assets.project.settings import VARIABLES
from pipeline_assets.storage.sync import open_source
from pipeline_assets.warehouse.connection import read_only

_QUERIES = {
    "What changed during the week": (
        "SELECT _day, title, _change, _field, _old, _new FROM shop.changes JOIN "
        "(SELECT sku, title FROM shop.latest) USING (sku) "
        "WHERE _day > (SELECT min(_day) FROM shop.changes) ORDER BY ALL"
    ),
    "Today's five most expensive products": (
        "SELECT sku, title, price, price_currency, in_stock FROM shop.latest "
        "WHERE NOT _removed ORDER BY price DESC LIMIT 5"
    ),
}


def run_demo(folder: Path, ui_port: int | None) -> None:
    project = Project(folder.resolve())
    # The demo's runs belong in the demo's own history, and its pages in no one's bucket.
    for name in ("DAGSTER_HOME", *VARIABLES):
        os.environ.pop(name, None)
    with open_shop() as shop_url:
        source, days = prepare_demo(project, shop_url)
        say(f"The shop is open at {shop_url}. Its last {len(days) - 1} days are imported.\n")
        try:
            with open_source(project, source.name), launching(source) as launcher:
                launcher.run(days, full=False)
        except Blocked as blocked:
            say(f"\nThe shop had two bad days, on purpose:\n{blocked}")
        with read_only(project, warn) as connection:
            for title, sql in _QUERIES.items():
                say(f"\n{title}:")
                print_result(connection.sql(sql))
        _say_what_next(folder)
        if ui_port:
            run_ui(project, ui_port)


def _say_what_next(folder: Path) -> None:
    pipeline, home = shlex.quote(sys.argv[0]), shlex.quote(str(folder))
    say(
        f"\nTo open the UI, with the shop running:\n"
        f"  {pipeline} demo --folder {home} --ui-port 3000\n"
        f'To ask your own questions:\n  PIPELINE_HOME={home} {pipeline} query "FROM shop.history"'
    )
