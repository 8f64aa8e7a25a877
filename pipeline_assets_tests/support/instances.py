"""Dagster's history of a test's project folder."""

import os
from unittest import mock

import dagster as dg

from pipeline_assets.defs.home import dagster_environment
from pipeline_assets_tests.support.waiting import wait_until


def instance_of(folder):
    with mock.patch.dict(os.environ, dagster_environment(folder.project)):
        return dg.DagsterInstance.get()


def wait_for_step(folder):
    """A command's crawl begins before its Dagster run does."""
    wait_until(lambda: any(folder.project.data.glob("dagster/history/runs/*-*.db")))
    instance, step_start = instance_of(folder), dg.DagsterEventType.STEP_START
    wait_until(
        lambda: any(instance.all_logs(run.run_id, step_start) for run in instance.get_runs()),
        pause=0.1,
    )
