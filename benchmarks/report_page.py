"""The report on 100,000 products: writing it, its size, opening it, and searching it."""

import shutil
import time

from feeds import FEED_SOURCE, days_ago, import_days
from harness import Bench, Project, Timing, report
from playwright.sync_api import sync_playwright

DAYS = 7
COMPARISON = "catalogue: ours.csv\nsources: shop\ncolumns: {shop: {mpn: sku}}\n"


def large_report(bench: Bench) -> None:
    rows, project = bench.scaled(100_000), bench.project(FEED_SOURCE)
    import_days(project, rows, {number: days_ago(DAYS - number) for number in range(DAYS)})
    project.pipeline("run", "--from", days_ago(DAYS), "--to", days_ago(1))
    time_report(project, f"{rows:,} products")
    catalogue = "SELECT sku, title, sku AS mpn, brand, price + length(title) % 3 - 1 AS price"
    project.pipeline("query", f"{catalogue} FROM shop.latest", "-o", project.home / "ours.csv")
    (project.home / "comparisons").mkdir()
    (project.home / "comparisons/prices.yaml").write_text(COMPARISON)
    project.pipeline("run", "prices", "--from", days_ago(DAYS), "--to", days_ago(1))
    time_report(project, f"{rows:,} products and their comparison")


def time_report(project: Project, what: str) -> None:
    path = project.home / "report.html"
    written = project.pipeline("report", "--output", path)
    report(f"write the report on {what}, {path.stat().st_size / 2**20:.1f} MB", written)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        page.goto(path.as_uri())
        report("open it", Timing(time.perf_counter() - began))
        for work, key in (("its first search", "S0000042"), ("a later search", "S0000043")):
            began = time.perf_counter()
            page.fill("#search", key)
            page.wait_for_selector(f"#results :text('{key}')")
            report(work, Timing(time.perf_counter() - began))
