"""Checks and loads imported days through the stages, which is quicker than a Dagster run."""

import json

from pipeline_assets import stages
from pipeline_assets.project.progress import no_progress
from pipeline_assets.warehouse.connection import plain_connect

URL = "http://127.0.0.1:9"
ITEMS = f"start: {URL}/\neach: items\n"


def items(*rows):
    """The pages of a source that begins with ITEMS."""
    return {"/": json.dumps({"items": rows})}


def check(folder, *days):
    return [status.latest[1] for status in stages.check(folder.source(), days, no_progress)]


def load(folder, *days):
    return stages.load(folder.source(), days, plain_connect, print)


def run(folder, day, pages, hour=6):
    """Imports, checks and loads one crawl, and returns its verdict."""
    folder.archive(day, URL, pages, hour=hour)
    (verdict,) = check(folder, day)
    load(folder, day)
    return verdict
