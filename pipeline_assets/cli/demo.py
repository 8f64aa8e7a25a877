"""`pipeline demo`."""

import os
import shlex
import sys
from datetime import date
from pathlib import Path

from pipeline_assets.cli.output import say, warn
from pipeline_assets.cli.query import print_result
from pipeline_assets.cli.report import write_report
from pipeline_assets.cli.run import launching, run_derived
from pipeline_assets.cli.ui import run_ui
from pipeline_assets.defs.in_process import launch_derived
from pipeline_assets.defs.launch import Launcher
from pipeline_assets.defs.scope import Terminal
from pipeline_assets.demo.project import prepare_demo
from pipeline_assets.demo.server import open_sites
from pipeline_assets.derived import load_derived
from pipeline_assets.project.errors import Blocked
from pipeline_assets.project.folder import Project
from pipeline_assets.project.progress import no_progress
from pipeline_assets.project.settings import VARIABLES
from pipeline_assets.sources.derived import Derived
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.sync import open_source
from pipeline_assets.warehouse.connection import read_only

_CHANGES = (
    "SELECT _day, title, _change, _field, _old, _new FROM shop.changes JOIN "
    "(SELECT sku, title FROM shop.latest) USING (sku) "
    "WHERE _day > (SELECT min(_day) FROM shop.changes) ORDER BY ALL"
)
_UNDERCUTS = (
    "SELECT title, our_price, lowest, currency, cheapest_source FROM prices.positions "
    "WHERE _day = (SELECT max(_day) FROM prices.positions) ORDER BY lowest / our_price LIMIT 5"
)


def run_demo(folder: Path, ui_port: int | None) -> None:
    # The demo's runs belong in the demo's own history, and its pages in no one's bucket.
    for name in ("DAGSTER_HOME", *VARIABLES):
        os.environ.pop(name, None)
    os.environ["PIPELINE_HOME"] = str(folder.resolve())
    project = Project.current()
    with open_sites() as urls:
        (shop, *others), days = prepare_demo(project, urls)
        say(f"The shop is open at {urls['shop']}. Its last {len(days) - 1} days are imported.\n")
        try:
            with open_source(project, shop.name), launching(shop) as launcher:
                launcher.run(days, full=False)
        except Blocked as blocked:
            say(f"\nThe shop had two bad days, on purpose:\n{blocked}")
        _show(project, "What changed during the week", _CHANGES)
        say("\nNow two more shops, one of them in euros, the exchange rates and our catalogue:")
        prices, morning = load_derived(project).items.values()
        for source in others:
            _load_quietly(source, days)
        _compare_quietly(prices, days[:-1])
        run_derived(prices, days[-1:])
        _show(project, "Where we are undercut the most", _UNDERCUTS)
        say()
        run_derived(morning, days[-1:])
        write_report([], project.root / "report.html", len(days))
        _say_what_next(folder)
        if ui_port:
            run_ui(project, ui_port)


def _load_quietly(source: Source, days: list[date]) -> None:
    with open_source(source.project, source.name):
        Launcher(source, terminal := Terminal(warn, no_progress)).run(days, full=False)
    if terminal.error:
        raise terminal.error
    say(f"{source.name}: {len(terminal.statuses)} days passed and loaded.")


def _compare_quietly(comparison: Derived, days: list[date]) -> None:
    with open_source(comparison.project, comparison.name):
        launch_derived(comparison, days, {}, terminal := Terminal(warn, no_progress))
    if terminal.error:
        raise terminal.error


def _show(project: Project, title: str, sql: str) -> None:
    say(f"\n{title}:")
    with read_only(project, warn) as connection:
        print_result(connection.sql(sql))


def _say_what_next(folder: Path) -> None:
    pipeline, home = shlex.quote(sys.argv[0]), shlex.quote(str(folder))
    say(
        f"\nOpen the report in a browser. To open the UI, with the shops running:\n"
        f"  {pipeline} demo --folder {home} --ui-port 3000\n"
        f'To ask your own questions:\n  PIPELINE_HOME={home} {pipeline} query "FROM prices.offers"'
    )
