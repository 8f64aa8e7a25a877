"""The files under docs/recipes, checked by the programs that know their formats."""

import shutil
import subprocess

import pytest

from pipeline_assets_tests.support.folder import PIPELINE


def complaints(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")
    done = subprocess.run([program, *arguments], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_the_systemd_units_are_valid(checkout, tmp_path):
    for unit in (checkout / "docs/recipes").glob("pipeline-*"):
        text = unit.read_text().replace("/srv/pipeline/.venv/bin/pipeline", PIPELINE)
        (tmp_path / unit.name).write_text(text)
    units = sorted(tmp_path.iterdir())
    code, text = complaints("systemd-analyze", "verify", *units)
    # It also comments on the machine's own units.
    assert (len(units), code, "pipeline-" in text) == (5, 0, False), text


def test_the_workflow_is_valid(checkout):
    assert complaints("actionlint", checkout / "docs/recipes/scrape.yml") == (0, "")
