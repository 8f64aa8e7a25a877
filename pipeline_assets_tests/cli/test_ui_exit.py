"""How `pipeline ui` ends."""

from contextlib import suppress

import psutil
import pytest

from pipeline_assets_tests.support.shop import SOURCE
from pipeline_assets_tests.support.waiting import free_port


def daemon_of(process):
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "dagster._daemon" in child.cmdline():
                return child
    return None


@pytest.mark.parametrize("daemon_dies", [True, False])
def test_only_a_stop_that_was_asked_for_is_a_success(folder, site, daemon_dies):
    folder.add_source(SOURCE.format(url=site.url))
    with folder.start("ui", "--port", free_port()) as ui:
        try:
            next(line for line in ui.stdout if "Serving dagster-webserver" in line)
            daemon = daemon_of(ui)
            stop = daemon.kill if daemon_dies else ui.terminate
            stop()
            output = ui.communicate(timeout=120)[0]
        finally:
            ui.terminate()
    assert (ui.returncode, "stopped by itself" in output) == (int(daemon_dies), daemon_dies)
    assert not daemon.is_running()
