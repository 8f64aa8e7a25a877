"""The process that the code server forks its runs from."""

import subprocess
import sys

import pytest

from pipeline_assets.defs.code_location import location_definitions
from pipeline_assets.defs.compat import forked_runs
from pipeline_assets_tests.support.shop import SOURCE


@pytest.mark.skipif(sys.platform != "linux", reason="runs are forked on Linux only")
def test_it_has_one_thread_so_that_a_fork_loses_none():
    script = (
        "import os, pipeline_assets.defs.compat.preload; print(len(os.listdir('/proc/self/task')))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"


@pytest.mark.parametrize(("job", "assets"), [("shop_job", 3), ("shop_accept", 6), (None, 6)])
def test_a_daily_run_builds_only_its_own_source(folder, site, monkeypatch, job, assets):
    for name in ("shop", "other"):
        folder.add_source(SOURCE.format(url=site.url), name)
    monkeypatch.setattr(forked_runs, "launched_job", job)
    monkeypatch.setattr(forked_runs, "fork_runs", lambda: None)
    definitions = location_definitions(folder.project)
    assert len(definitions.resolve_all_asset_keys()) == assets
    assert definitions.resolve_job_def(job or "other_job")
