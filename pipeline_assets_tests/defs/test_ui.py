"""The product as its users meet it, in a real browser: `dagster dev`, and the two services."""

import re
import shutil
import subprocess
import sys
from contextlib import suppress

import dagster as dg
import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from pipeline_assets.defs.home import dagster_environment
from pipeline_assets_tests.support import faults
from pipeline_assets_tests.support.folder import PIPELINE, days_ago, hear_interrupts
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.shop import SOURCE, listing, stock
from pipeline_assets_tests.support.waiting import free_port, wait_until

PATIENCE = 120_000


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[loopback_only])
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.set_default_timeout(PATIENCE)
        yield page
        browser.close()


class Dagster:
    """The UI's buttons, and the history behind them."""

    def __init__(self, folder, page):
        self.folder, self.page = folder, page
        self.instance, self.port, self.servers = instance_of(folder), free_port(), []

    def start(self, *commands, **variables):
        with (self.folder.root / "dagster.log").open("w") as log:
            options = {"stdout": log, "stderr": log, "preexec_fn": hear_interrupts}
            options |= {"cwd": self.folder.root, "env": self.folder.environment | variables}
            self.servers += (subprocess.Popen(command, **options) for command in commands)
        wait_until(self._answers, pause=0.5)

    def _answers(self):
        with suppress(httpx.TransportError):
            url = f"http://127.0.0.1:{self.port}/server_info"
            return httpx.get(url, timeout=30, trust_env=False).is_success

    def open(self, path):
        self.page.goto(f"http://127.0.0.1:{self.port}{path}")

    def click(self, name, **options):
        self.page.get_by_role("button", name=name).last.click(**options)

    def shows(self, *texts):
        for text in texts:
            found = self.page.get_by_text(text).locator("visible=true").first
            expect(found).to_be_visible(timeout=PATIENCE)

    def launch(self, days, start="/asset-groups/"):
        self.open(start)
        self.page.get_by_role("button", name="Materialize").first.click()
        self.page.get_by_role("dialog").get_by_role("textbox").first.fill(days)
        self.page.keyboard.press("Enter")
        self.click("Launch")

    def status_of_run(self, number):
        def have_ended():
            runs = self.instance.get_runs()
            return len(runs) == number and all(run.is_finished for run in runs) and runs

        return wait_until(have_ended, pause=0.5)[0].status


@pytest.fixture
def ui(folder, page):
    yield (dagster := Dagster(folder, page))
    for server in dagster.servers:
        server.terminate()
        server.wait()


def test_materializing_backfilling_and_reading_a_failed_check(folder, site, page, ui, checkout):
    folder.add_source(
        SOURCE.format(url=site.url) + f"since: {days_ago(4)}\nfetch: {{timeout: 600}}"
    )
    absurd = stock(20) | stock(5, "99999")
    for ago, products in ((3, stock(20)), (2, absurd), (1, stock(20))):
        folder.archive(days_ago(ago), site.url, listing(products))
    site.pages = listing(stock(21))
    shutil.copy(checkout / "workspace.yaml", folder.root)
    command = [sys.executable, "-m", "dagster", "dev", "--port", str(ui.port)]
    ui.start(command, **dagster_environment(folder.project))

    ui.launch(str(days_ago(0)))
    assert ui.status_of_run(1) == dg.DagsterRunStatus.SUCCESS
    assert site.targets == ["/"]

    ui.launch(f"[{days_ago(4)}...{days_ago(1)}]")
    assert ui.status_of_run(2) == dg.DagsterRunStatus.FAILURE
    assert site.targets == ["/"]
    loaded = folder.sql("SELECT _day, count(*) FROM shop.records GROUP BY 1 ORDER BY 1")
    assert loaded == [(days_ago(3), 20), (days_ago(1), 20), (days_ago(0), 21)]

    # The day that was never fetched fails no check.
    ui.open("/assets/shop/parsed_records?view=checks&checkDetail=price_range")
    page.get_by_role("tab", name="Partitions").nth(1).click()
    page.get_by_text(str(days_ago(2))).locator("visible=true").first.click()
    finding = "5 of 20 rows have a price out of range (25%); the limit is 1%."
    ui.shows(f"{days_ago(2)}: {finding}", "Failed (1)", "Passed (4)", "Execution Failed (0)")
    ui.shows(f"pipeline accept shop --day {days_ago(2)}")

    ui.click("Execute all")
    assert ui.status_of_run(3) == dg.DagsterRunStatus.SUCCESS

    ui.open(f"/assets/shop/records?view=partitions&partition={days_ago(2)}")
    ui.click("View all historical events")
    page.get_by_role("dialog").get_by_role("cell", name=str(days_ago(2))).first.click()
    ui.shows(finding, "checkDetail=price_range")

    site.pages = {"/": faults.hang}
    ui.launch(str(days_ago(0)))
    wait_until(lambda: len(site.targets) == 2)
    ui.open(f"/runs/{ui.instance.get_runs(limit=1)[0].run_id}")
    ui.click("Terminate")
    page.get_by_role("dialog").get_by_role("button", name=re.compile("^Terminate")).click()
    assert ui.status_of_run(4) == dg.DagsterRunStatus.CANCELED
    wait_until(lambda: ui.instance.get_backfills()[0].backfill_end_timestamp, pause=0.5)


def test_under_the_services_a_jobs_backfill_an_acceptance_and_a_typo(
    folder, site, page, ui, checkout
):
    folder.add_source(source := SOURCE.format(url=site.url))
    for ago, count in ((2, 20), (1, 5)):
        folder.archive(days_ago(ago), site.url, listing(stock(count)))
    units = (
        (checkout / f"docs/recipes/pipeline-{n}.service").read_text() for n in ("ui", "daemon")
    )
    lines = (
        re.search("ExecStart=\\S+ (.*)", unit)[1].replace("3000", str(ui.port)) for unit in units
    )
    ui.start(*([PIPELINE, *line.split()] for line in lines))
    jobs = "/locations/pipeline_assets.definitions/jobs"

    ui.launch(f"[{days_ago(2)}...{days_ago(1)}]", f"{jobs}/shop_job/partitions")
    ui.status_of_run(2)
    outcomes = {run.tags["dagster/partition"]: run.is_success for run in ui.instance.get_runs()}
    assert outcomes == {str(days_ago(2)): True, str(days_ago(1)): False}

    ui.open(f"{jobs}/shop_accept")
    ui.click("Materialize all", modifiers=["Shift"])
    page.get_by_placeholder("Partition").click()
    page.get_by_role("menuitem", name=str(days_ago(1))).click()
    ui.shows("new_baseline")
    page.locator(".CodeMirror").last.evaluate(
        "({CodeMirror: editor}) => editor.setValue(editor.getValue().replace(/reason:.*/, 'reason: Sold out'))"
    )
    page.get_by_text("Sold out").click()
    ui.shows("Why the rows are right")
    page.get_by_role("dialog").get_by_role("button", name="Materialize").click()
    assert ui.status_of_run(3) == dg.DagsterRunStatus.SUCCESS
    assert folder.value("SELECT count(*) FROM shop.records") == 25

    folder.add_source(source.replace("fields", "feilds"))
    ui.launch(str(days_ago(2)))
    assert ui.status_of_run(4) == dg.DagsterRunStatus.CANCELED
    ui.open(f"/assets/shop/records?view=partitions&partition={days_ago(2)}")
    ui.shows("Materialized (2)", "Failed (0)")
    ui.click("View logs")
    ui.shows("sources/shop.yaml:")

    ui.open("/asset-groups/")
    ui.click("Reload definitions")
    ui.shows("source_file")
    ui.open("/assets/shop/source_file")
    ui.shows("ERROR: sources/shop.yaml:")
