"""Dagster's history of a test's project folder."""

import os
from unittest import mock

import dagster as dg

from pipeline_assets.defs.home import dagster_environment


def instance_of(folder):
    with mock.patch.dict(os.environ, dagster_environment(folder.project)):
        return dg.DagsterInstance.get()
