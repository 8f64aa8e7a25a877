"""How time and memory grow with pages and with days, and how quickly the commands answer."""

import shutil
import time

from crawls import source_for
from feeds import FEED_SOURCE, days_ago, import_days
from generated_site import write_shop
from harness import Bench, Project, Timing, agree, nginx, report


def commands(bench: Bench) -> None:
    write_shop(root := bench.folder / "site", 100)
    with nginx(root) as url:
        project = bench.project(source_for("generated", [f"{url}/list/0"]))
        project.pipeline("run")
        for command in (
            ["--help"],
            ["check"],
            ["status"],
            ["try", "shop", root / "p/1"],
            ["try", "shop"],
            ["query", "FROM shop.latest"],
            ["report", "--output", bench.folder / "report.html"],
            ["rebuild", "shop"],
            ["run"],
        ):
            middle = sorted(project.pipeline(*command).seconds for _ in range(3))[1]
            report(f"pipeline {command[0]}" + " FILE" * (root / "p/1" in command), Timing(middle))


def memory(bench: Bench) -> None:
    pages = bench.scaled(50_000)
    write_shop(root := bench.folder / "site", pages)
    with nginx(root) as url:
        for copies in (1, 10):
            starts = [f"{url}/copy{n}/list/0" for n in range(copies)]
            project = bench.project(source_for("generated", starts, "_url"))
            ours = project.pipeline("run")
            agree("pages", project.sql("SELECT pages FROM shop.crawls"), [(pages * copies,)])
            per_page = ours.seconds / pages / copies * 1e6
            report(f"First crawl, {pages * copies:,} pages, {per_page:.0f} µs each", ours)
            report("  Its next day", project.pipeline("run", days_ahead=1))
            shutil.rmtree(project.home)


def year(bench: Bench) -> None:
    count, project = max(bench.scaled(365), 3), bench.project(FEED_SOURCE)
    days = [days_ago(count + 1 - number) for number in range(count + 1)]

    def run(first: int, last: int) -> Timing:
        import_days(project, 100_000, {number: days[number] for number in range(first, last + 1)})
        return project.pipeline("run", "--from", days[first], "--to", days[last])

    run(0, 0)
    second = run(1, 1)
    for first in range(2, count, 50):
        run(first, min(first + 49, count - 1))
    report(f"Day {count + 1} of 100,000 keys", run(count, count), day_2=second.seconds)
    for name, query in {
        "latest": "FROM shop.latest",
        "one key's history": "FROM shop.history WHERE sku = 'S0054321'",
        "one day's changes": f"FROM shop.changes WHERE _day = '{days[count // 2]}'",
    }.items():
        report(name, _timed_query(project, query))
    report("pipeline status", project.pipeline("status"))
    report("pipeline report", project.pipeline("report", "--output", bench.folder / "report.html"))


def _timed_query(project: Project, query: str) -> Timing:
    began = time.perf_counter()
    rows = project.sql(query)
    seconds = time.perf_counter() - began
    agree(query, bool(rows), True)
    return Timing(seconds)
