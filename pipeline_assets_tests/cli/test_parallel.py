import signal
import sys
import threading

import pytest

from pipeline_assets_tests.support import faults
from pipeline_assets_tests.support.shop import SOURCE, listing, stock
from pipeline_assets_tests.support.waiting import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, sources take turns")


def test_sources_are_fetched_at_once_and_each_has_its_own_outcome(folder, new_site):
    both_asked = threading.Barrier(2)

    def once_both_asked(page):
        return lambda seen: both_asked.wait(120) is None or page

    for name, page in {"full": listing(stock(3))["/"], "empty": "<p>Redesigned"}.items():
        site = new_site()
        site.pages = {"/": once_both_asked(page)}
        folder.add_source(SOURCE.format(url=site.url) + "fetch: {timeout: 200}", name)
    with folder.start("run") as run:
        output = run.communicate(timeout=300)[0]
    assert run.returncode == 3, output
    assert not both_asked.broken
    assert folder.value('SELECT count(*) FROM "full".records') == 3
    assert folder.value("SELECT verdict FROM empty.crawls") == "blocked"


def test_stopping_the_command_stops_every_source(folder, new_site):
    sites = {"one": new_site(), "two": new_site()}
    for name, site in sites.items():
        site.pages = {"/": faults.hang}
        folder.add_source(SOURCE.format(url=site.url) + "fetch: {timeout: 600}", name)
    with folder.start("run") as run:
        wait_until(lambda: all(site.targets for site in sites.values()))
        run.send_signal(signal.SIGTERM)
        output = run.communicate(timeout=120)[0]
    assert (run.returncode, "Traceback" in output) == (130, False), output

    for site in sites.values():
        site.pages = listing(stock(2))
    assert folder.cli("run").out.count("passed and loaded") == 2


def test_one_at_once_takes_the_sources_in_order(folder, site):
    site.pages = {"/a/": listing(stock(2))["/"], "/b/": listing(stock(2))["/"]}
    for name in "ab":
        folder.add_source(SOURCE.format(url=f"{site.url}/{name}"), name)
    with folder.start("run", "b", "a", "--at-once", 1) as run:
        output = run.communicate(timeout=300)[0]
    assert ([line[0] for line in output.splitlines()], site.targets) == (["b", "a"], ["/b/", "/a/"])
