import json
import subprocess
import sys

import pytest

from pipeline_assets.alerts.incidents import alert_broken, alert_delivery
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.loader import load_catalogue
from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock
from pipeline_assets_tests.support.site import Reply

REDESIGNED = listing(stock(20), price_class="cost")


@pytest.fixture
def receiver(folder, site, new_site):
    receiver = Receiver(new_site())
    folder.add_source(SOURCE.format(url=site.url) + receiver.keys)
    site.pages = listing(stock(20))
    return receiver


def test_an_incident_is_one_alert_and_one_recovery(folder, site, receiver):
    folder.cli("run")
    assert receiver.alerts == []

    site.pages = REDESIGNED
    folder.cli("run", expect=3)
    folder.cli("run", expect=3)
    assert receiver.titles == ["shop is blocked"]
    run_id = receiver.site.seen[2].query["rid"]
    for part in (
        "null_rate: `price` is empty in 20 of 20 rows (100%); the limit is 5%",
        f"{site.url}/",
        f"pipeline run shop --day {days_ago(0)}",
        f"http://127.0.0.1:3000/runs/{run_id}",
    ):
        assert part in receiver.last

    folder.archive(days_ago(2), site.url, listing(stock(20)))
    folder.cli("run", "--day", days_ago(2))
    assert len(receiver.alerts) == 1, "loading an old day fixes nothing"

    site.pages = listing(stock(20))
    folder.cli("run")
    folder.cli("run")
    assert receiver.titles == ["shop is blocked", "shop has recovered"]
    assert receiver.pings[::2] == ["start"] * 5
    assert receiver.pings[1::2] == ["success", "fail", "fail", "success", "success"]


def test_a_blocked_backfill_does_not_hide_todays_trouble(folder, site, receiver):
    folder.archive(days_ago(3), site.url, listing(stock(20)))
    folder.archive(days_ago(2), site.url, listing(stock(5)))
    for _ in range(2):
        folder.backfill(days_ago(3), days_ago(1), expect=3)
    assert receiver.pings == []
    site.pages = REDESIGNED
    folder.cli("run", expect=3)
    folder.cli("accept", "shop", "--day", days_ago(2), "--reason", "a clearance")
    assert receiver.titles == [
        "shop's backfill is blocked",
        "shop is blocked",
        "shop's backfill has recovered",
    ]


def test_a_channel_that_is_down_gets_its_alerts_later_and_in_order(
    folder, site, new_site, receiver
):
    other = Receiver(new_site())
    folder.add_source(
        SOURCE.format(url=site.url) + f"alerts: [{receiver.channel}, {other.channel}]"
    )
    receiver.is_down, site.pages = True, REDESIGNED
    assert "kept for later" in folder.cli("run", expect=3).err
    site.pages = listing(stock(20))
    folder.cli("run")
    assert receiver.alerts == []
    receiver.is_down = False
    folder.cli("run")
    assert receiver.titles == other.titles == ["shop is blocked", "shop has recovered"]
    assert json.loads((folder.project.data / "notify/shop.json").read_text())["outbox"] == []


def test_a_failed_run_alerts_and_no_secret_is_kept_or_sent(folder, site, receiver):
    token, password = "t0ken-of-the-channel", "passw0rd-of-the-shop"
    folder.write(".env", f"TOKEN={token}\nPASSWORD={password}\nPING={receiver.heartbeat}?k={token}")
    site.pages["/login"] = Reply(password, 500)
    folder.add_source(
        SOURCE.format(url=site.url)
        + f"login: {{url: '{site.url}/login?p=${{PASSWORD}}', form: {{a: b}}}}\n"
        + f"alerts: ['{receiver.channel}?+X-Token=${{TOKEN}}', '${{UNSET}}', 'nonesuch://x']\n"
        + "heartbeat: ${PING}"
    )
    result = folder.cli("run", expect=1)
    assert "UNSET is not set" in result.err
    assert "channel 3: Apprise does not know this URL" in result.err
    assert receiver.titles == ["shop has failed"]
    assert receiver.pings == ["start", "fail"]
    assert receiver.site.seen[0].query["k"] == receiver.site.seen[-1].headers["x-token"] == token
    kept = [path.read_bytes() for path in folder.project.data.rglob("*") if path.is_file()]
    for text in (*kept, *(seen.body for seen in receiver.site.seen), result.text.encode()):
        assert token.encode() not in text and password.encode() not in text


@pytest.mark.parametrize("reply", [Reply("OK (not found)"), Reply("busy", 503)])
def test_a_ping_that_did_not_count_is_a_warning(folder, receiver, reply):
    receiver.site.fallback = lambda seen: reply
    assert "the heartbeat was not taken" in folder.cli("run").err


def test_damaged_state_does_not_fail_a_run(folder, receiver):
    folder.write("data/notify/shop.json", "{")
    assert "shop.json is missing or damaged. It was moved" in folder.cli("run").err


def test_test_alerts_tries_each_channel(folder, receiver):
    folder.cli("test-alerts", "shop")
    assert receiver.titles == ["shop: a test"]
    receiver.is_down = True
    assert "Channel 1: It could not be reached" in folder.cli("test-alerts", "shop", expect=1).err


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("alerts: me@example.com", "is not an Apprise URL"),
        ("heartbeat: hc-ping", "is not a web address"),
        ("watch: {cheap: 'prise < 5'}", "`prise` is not a field. Did you mean `price`?"),
        ("watch: {cheap: 'price < old.prise'}", "`prise` is not a field"),
        ("watch: {cheap: 'price <'}", "is not one SQL condition"),
        ("watch: {cheap: 'true; DROP TABLE x'}", "is not one SQL condition"),
    ],
)
def test_a_mistake_is_found_by_check(folder, site, keys, message):
    folder.add_source(SOURCE.format(url=site.url) + keys)
    error = folder.cli("check", expect=2).err
    assert "shop.yaml:9" in error and message in error


def test_definitions_do_not_import_the_senders_or_polars(folder, receiver):
    code = (
        "import sys, pipeline_assets.definitions; print({'apprise', 'polars'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], env=folder.environment, capture_output=True)
    assert done.stdout.strip() == b"set()", done.stderr


def test_a_failing_target_and_a_broken_file_are_each_one_incident(folder, receiver):
    source, said = folder.source(), []
    for error in (None, PipelineError("refused"), PipelineError("refused"), None, None):
        alert_delivery(source, "postgres", error, said.append)
    folder.add_source("start: [")
    for _ in range(2):
        alert_broken(folder.project, load_catalogue(folder.project).broken, said.append)
    assert said == []
    assert receiver.titles == [
        "shop's delivery to postgres has failed",
        "shop's delivery to postgres has recovered",
        "shop has a broken source file",
    ]
