"""Checking, loading and backfilling."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
from feeds import FEED_SOURCE, days_ago, import_days
from harness import NO_TELEMETRY, Bench, Project, Timing, agree, free_port, report, wait_for_port

from pipeline_assets.defs.warehouse import connector, warehouse_resource
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.project import folder
from pipeline_assets.quality.absences import Absences
from pipeline_assets.quality.baselines import Baseline, PastCrawl
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.check_runner import CheckRun
from pipeline_assets.quality.known_keys import known_rows
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.row_validation import validate_rows
from pipeline_assets.quality.validation import DayValidator
from pipeline_assets.sources.loader import load_source
from pipeline_assets.warehouse.load import load_days

# Dagster's own run per day, for thirty days of three empty assets, on the same kind of machine.
_EMPTY_BACKFILL_SECONDS = 66
_LAUNCH = """mutation ($params: LaunchBackfillParams!) {
  launchPartitionBackfill(backfillParams: $params) { __typename } }"""
_RUNS = "{ runsOrError { ... on Runs { results { status } } } }"


def million_rows(bench: Bench) -> None:
    """Both sides are timed inside a warm process, from Parquet to a committed table."""
    rows, project = bench.scaled(1_000_000), bench.project(FEED_SOURCE)
    import_days(project, rows, {0: days_ago(2), 1: days_ago(1)})
    report(f"Parse, check and load {rows:,} rows", project.pipeline("run", "--day", days_ago(2)))

    ledger = Ledger.of(load_source(folder.Project(project.home), "shop"))
    with ParsePool(ledger.source) as parse_pool:
        judged = [DayValidator(ledger, parse_pool).validate_day(days_ago(ago)) for ago in (2, 1)]
    (first, first_verdict), (second, verdict) = judged
    connect = connector(warehouse_resource(ledger.source.project))
    began = time.perf_counter()
    source, parsed, summary = ledger.source, ledger.parsed(second), verdict.summary
    last = PastCrawl(first, ledger.parsed(first), first_verdict)
    known = known_rows(source.spec, last.parsed)
    violations = validate_rows(source, scan(parsed.rows), summary.columns, second.day, known)
    context = CheckContext(
        source,
        parse_pool.masks,
        second,
        second.manifest(),
        parsed,
        summary,
        Baseline((last,)),
        last,
        violations,
    )
    CheckRun(context, Absences(context)).results()
    checked = time.perf_counter()
    load_days(ledger, [second.day], connect, print)
    ours = Timing(time.perf_counter() - began)

    files = [ledger.parsed(crawl).rows for crawl in (first, second)]
    merges = {}
    for strategy in ("upsert", "delete-insert"):
        (home := bench.folder / strategy).mkdir()
        seconds, *totals = bench.peer("dlt", home, strategy, *files).output.split()[-3:]
        expected = project.sql("SELECT count(*), sum(price) FROM shop.latest")[0]
        agree("merged rows", [*map(float, totals)], [*map(float, expected)])
        merges[f"dlt_{strategy}"] = float(seconds)
    report(f"Check ({checked - began:.2f} s) and load {rows:,} rows into as many", ours, **merges)


def backfill(bench: Bench) -> None:
    days = {number: days_ago(30 - number) for number in range(30)}
    for way in ("command line", "UI"):
        project = bench.project(FEED_SOURCE, way)
        import_days(project, 1000, days)
        if way == "UI":
            ours = _backfill_in_ui(project, [*map(str, days.values())])
        else:
            ours = project.pipeline("run", "--from", days[0], "--to", days[29])
        agree("backfill", project.sql("SELECT count(*) FROM shop.records"), [(30_000,)])
        report(f"Backfill 30 days, {way}", ours, empty_run_per_day=_EMPTY_BACKFILL_SECONDS)


def _backfill_in_ui(project: Project, days: list[str]) -> Timing:
    """From the request that the Launch button sends until the run has succeeded."""
    port = free_port()
    command = [Path(sys.executable).with_name("pipeline"), "ui", "--port", str(port)]
    environment = os.environ | NO_TELEMETRY | {"PIPELINE_HOME": str(project.home)}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def ask(query: str, **variables: object) -> dict:
        body = {"query": query, "variables": variables}
        return httpx.post(f"http://127.0.0.1:{port}/graphql", json=body, timeout=60).json()["data"]

    with subprocess.Popen(command, env=environment, **quiet) as server:
        try:
            wait_for_port(port)
            time.sleep(15)
            assets = [
                {"path": ["shop", name]} for name in ("raw_pages", "parsed_records", "records")
            ]
            began = time.perf_counter()
            ask(_LAUNCH, params={"assetSelection": assets, "partitionNames": days})
            while not {"SUCCESS", "FAILURE"} & {
                run["status"] for run in ask(_RUNS)["runsOrError"]["results"]
            }:
                time.sleep(0.5)
            return Timing(time.perf_counter() - began)
        finally:
            server.send_signal(signal.SIGINT)
