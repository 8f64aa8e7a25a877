"""The code of each release writes a project, with run history, and today's code goes on with it."""

import os
import re
import subprocess
import sys
import tarfile

import dagster as dg
import pytest

from pipeline_assets_tests.defs.test_steps import launch, statuses
from pipeline_assets_tests.support.folder import PIPELINE, days_ago, write_warc
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.offline import URL, run
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

RELEASES = ["5d2ddb5"]


@pytest.fixture(params=RELEASES)
def release(request, checkout, tmp_path):
    packed = tmp_path / "release.tar"
    command = ["git", "archive", "--output", packed, request.param]
    if subprocess.run(command, cwd=checkout, capture_output=True).returncode:
        pytest.skip(f"the checkout's history lacks {request.param}")
    with tarfile.open(packed) as files:
        files.extractall(tmp_path / "release", filter="data")
    return tmp_path / "release"


def released(release, folder, *arguments):
    code = "from pipeline_assets.cli.main import main; main()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, cwd=release, env=folder.environment).returncode


def test_its_run_history_stays_and_its_days_keep_their_status(release, folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    for ago, count in {3: 20, 2: 5, 1: 20}.items():
        write_warc(
            path := folder.root / "day.warc.gz",
            site.url,
            listing(stock(count)),
            f"{days_ago(ago)}T06:00:00Z",
        )
        assert released(release, folder, "import", "shop", path) == 0
    assert released(release, folder, "run", "--from", days_ago(3), "--to", days_ago(1)) == 3
    assert (folder.project.data / "FORMAT").read_text() == "1\n"
    before = {3: "MATERIALIZED", 2: "FAILED", 1: "MATERIALIZED"}
    assert statuses(folder) == before

    site.pages = listing(stock(20))
    assert launch(folder, "shop_job", 0).success
    assert statuses(folder) == before | {0: "MATERIALIZED"}
    instance = instance_of(folder)
    new, old = instance.get_runs(dg.RunsFilter(job_name="shop_job"))
    assert (new.is_success, old.is_failure) == (True, True)
    assert len(instance.all_logs(old.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)) == 3 * 7
    assert folder.value("SELECT count(*) FROM shop.records") == 60


def test_its_earlier_crawls_become_observations_and_lazy_images_block_no_day(release, folder):
    source = SOURCE.format(url=URL).replace("key:", "  image: {css: img, type: url}\nkey:")
    folder.add_source(source)

    def pages(price):
        lazy = r"\g<0><img src=/blank.gif data-src=/\1.jpg>"
        return {"/": re.sub(r">(p\d+)</b>", lazy, listing(stock(9, "20") | {"p1": price})["/"])}

    files = [folder.root / f"{hour}.warc.gz" for hour in (10, 11, 12)]
    for path, price in zip(files, ("20", "9", "20"), strict=True):
        write_warc(path, URL, pages(price), f"{days_ago(2)}T{path.name[:2]}:00:00Z")
    assert released(release, folder, "import", "shop", *files) == 0
    assert released(release, folder, "run", "--day", days_ago(2)) == 0
    assert (
        "no row differs"
        in folder.cli("diff", "shop", "--from", days_ago(2), "--to", days_ago(2)).out
    )

    verdict = run(folder, days_ago(1), pages("20"))
    assert verdict.passed and "since an upgrade" in verdict.warnings[0].fix
    prices = folder.sql("SELECT price FROM shop.observations WHERE sku = 'p1' ORDER BY _crawl")
    assert prices == [(20,), (9,), (20,), (20,)]


def test_its_example_sources_are_valid(release):
    for root in (release, release / "examples"):
        sources = list(root.glob("sources/[a-z]*.yaml"))
        environment = os.environ | {"PIPELINE_HOME": str(root)}
        said = subprocess.check_output([PIPELINE, "check"], env=environment, text=True)
        assert said.count(": ok") == len(sources) > 0
