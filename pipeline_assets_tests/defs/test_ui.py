"""The product as its users meet it: `dagster dev`, in a real browser."""

import re
import shutil
import subprocess
import sys

import dagster as dg
import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from pipeline_assets.defs.home import dagster_environment
from pipeline_assets_tests.support import faults
from pipeline_assets_tests.support.folder import days_ago, hear_interrupts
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


@pytest.fixture
def start_dagster(folder, checkout):
    servers = []

    def answers(url):
        try:
            return httpx.get(f"{url}/server_info", timeout=30, trust_env=False).is_success
        except httpx.TransportError:
            return False

    def start():
        shutil.copy(checkout / "workspace.yaml", folder.root)
        port = free_port()
        with (folder.root / "dagster.log").open("w") as log:
            command = [sys.executable, "-m", "dagster", "dev", "--port", str(port)]
            environment = folder.environment | dagster_environment(folder.project)
            options = {"stdout": log, "stderr": log, "preexec_fn": hear_interrupts}
            servers.append(subprocess.Popen(command, cwd=folder.root, env=environment, **options))
        wait_until(lambda: answers(f"http://127.0.0.1:{port}"), pause=0.5)
        return f"http://127.0.0.1:{port}"

    yield start
    for server in servers:
        server.terminate()
        server.wait()


def test_materializing_backfilling_and_reading_a_failed_check(
    folder, site, page, start_dagster, tmp_path
):
    folder.add_source(
        SOURCE.format(url=site.url) + f"since: {days_ago(4)}\nfetch: {{timeout: 600}}"
    )
    absurd = stock(20) | stock(5, "99999")
    for ago, products in ((3, stock(20)), (2, absurd), (1, stock(20))):
        folder.archive(days_ago(ago), site.url, listing(products))
    site.pages = listing(stock(21))
    instance = instance_of(folder)
    url = start_dagster()

    def launch(days):
        page.goto(f"{url}/asset-groups/")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("dialog").get_by_role("textbox").first.fill(days)
        page.keyboard.press("Enter")
        page.get_by_role("button", name=re.compile("^Launch")).click()

    def status_of_run(number):
        wait_until(
            lambda: (
                instance.get_runs_count() == number and instance.get_runs(limit=1)[0].is_finished
            ),
            pause=0.5,
        )
        return instance.get_runs(limit=1)[0].status

    launch(str(days_ago(0)))
    assert status_of_run(1) == dg.DagsterRunStatus.SUCCESS
    assert site.targets == ["/"]

    launch(f"[{days_ago(4)}...{days_ago(1)}]")
    assert status_of_run(2) == dg.DagsterRunStatus.FAILURE
    assert site.targets == ["/"]
    loaded = folder.sql("SELECT _day, count(*) FROM shop.records GROUP BY 1 ORDER BY 1")
    assert loaded == [(days_ago(3), 20), (days_ago(1), 20), (days_ago(0), 21)]

    page.goto(f"{url}/assets/shop/parsed_records?view=checks&checkDetail=price_range")
    page.get_by_role("tab", name="Partitions").nth(1).click()
    page.get_by_text(str(days_ago(2))).locator("visible=true").first.click()
    finding = f"{days_ago(2)}: 5 of 20 rows have a price out of range (25%); the limit is 1%."
    for text in (finding, "Failed (1)", "Passed (3)", f"pipeline accept shop --day {days_ago(2)}"):
        expect(page.get_by_text(text).first).to_be_visible(timeout=PATIENCE)
    page.screenshot(path=tmp_path / "failed-check.png")

    page.get_by_role("button", name="Execute all").click()
    assert status_of_run(3) == dg.DagsterRunStatus.SUCCESS

    site.pages = {"/": faults.hang}
    launch(str(days_ago(0)))
    wait_until(lambda: len(site.targets) == 2)
    page.goto(f"{url}/runs/{instance.get_runs(limit=1)[0].run_id}")
    page.get_by_role("button", name="Terminate").click()
    page.get_by_role("dialog").get_by_role("button", name=re.compile("^Terminate")).click()
    assert status_of_run(4) == dg.DagsterRunStatus.CANCELED
    wait_until(lambda: instance.get_backfills()[0].backfill_end_timestamp, pause=0.5)
