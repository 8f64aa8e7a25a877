"""Deliveries as the command line and the sensors start them."""

import os
from datetime import timedelta
from unittest import mock

import dagster as dg
import pytest
import time_machine

from pipeline_assets.defs import deliveries
from pipeline_assets.defs.build import project_definitions
from pipeline_assets.defs.home import dagster_environment
from pipeline_assets.delivery.targets import targets_of
from pipeline_assets.project.progress import no_progress
from pipeline_assets.storage.locks import locked
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets.warehouse.rebuild import rebuild
from pipeline_assets_tests.delivery.places import only
from pipeline_assets_tests.delivery.shopkeeper import TEXT, URL
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.servers import POSTGRES_PASSWORD
from pipeline_assets_tests.support.shop import listing, stock


@pytest.fixture(autouse=True)
def no_pause_between_retries(monkeypatch):
    monkeypatch.setattr(deliveries, "_SECONDS_BETWEEN_TRIES", 0)


@only("sqlite")
def test_a_run_delivers_the_days_that_passed_and_reports_refused_rows(shop):
    folder = shop.folder
    folder.archive(days_ago(4), URL, listing(stock(9, "")))
    folder.cli("run", "--day", days_ago(4), expect=3)
    assert not shop.place.path.exists()

    folder.archive(days_ago(3), URL, listing(stock(9)))
    said = folder.backfill(days_ago(4), days_ago(3), expect=3).text
    assert "shop to sqlite:///shop.db: 9 rows sent." in said
    shop.assert_target_equals_latest()

    shop.place.sql(
        "CREATE TRIGGER no BEFORE UPDATE ON shop WHEN new.sku = 'p3' "
        "BEGIN SELECT RAISE(ABORT, 'p3 is frozen'); END"
    )
    folder.archive(days_ago(2), URL, listing(stock(9, "11")))
    said = folder.cli("run", "--day", days_ago(2), expect=1).err
    assert "8 rows sent" in said
    assert said.count("p3: p3 is frozen") == 1


@only("postgresql")
def test_failing_targets_stop_no_other_and_leak_no_secret(shop):
    server = f"127.0.0.1:{shop.place.server.port}"
    urls = [f"postgresql://owner:literal-pass%zz@{server}/x", "${OTHER}", shop.place.url]
    other = f"OTHER=postgresql://hidden_user:wrong-password@{server}/x"
    shop.folder.write(".env", f"{shop.place.variables}\n{other}")
    shop.folder.add_source(f"{TEXT}deliver: {urls}")
    shop.folder.archive(days_ago(1), URL, listing(stock(3)))

    said = shop.folder.cli("run", "--day", "yesterday", expect=1).text
    shop.assert_target_equals_latest()
    assert said.count("was not delivered") == 2
    assert 'password authentication failed for user "${OTHER}"' in said
    files = (path for path in shop.folder.project.data.rglob("*") if path.is_file())
    stored = said.encode() + b"".join(path.read_bytes() for path in files)
    assert b"STEP_UP_FOR_RETRY" in stored
    for secret in ("literal-pass", "hidden_user", "wrong-password", POSTGRES_PASSWORD[:6]):
        assert secret.encode() not in stored


@only("sqlite")
def test_the_sensor_delivers_each_load_and_keeps_trying_through_an_outage(shop):
    definitions = project_definitions(shop.folder.project)
    asset = definitions.resolve_asset_graph().get(dg.AssetKey(["shop", "to_sqlite"]))
    assert asset.parent_keys == {dg.AssetKey(["shop", "records"])}
    sensor = definitions.resolve_sensor_def("shop__to_sqlite_sensor")
    assert sensor.default_status == dg.DefaultSensorStatus.RUNNING
    with mock.patch.dict(os.environ, dagster_environment(shop.folder.project)):
        instance = dg.DagsterInstance.get()
    cursor = None

    def tick():
        """Whether each run that the sensor asked for succeeded."""
        nonlocal cursor
        context = dg.build_sensor_context(instance, cursor, definitions=definitions)
        result = sensor.evaluate_tick(context)
        cursor = result.cursor
        job = definitions.resolve_job_def(sensor.job_name)
        return [
            job.execute_in_process(instance=instance, raise_on_error=False).success
            for _ in result.run_requests
        ]

    with instance:
        assert tick() == []
        shop.load(2, stock(3))
        with locked(targets_of(shop.folder.source())[0].lock):
            assert tick() == []
        shop.place.path.mkdir()
        assert (tick(), tick()) == ([False], [])
        shop.place.path.rmdir()
        with time_machine.travel(timedelta(minutes=2)):
            assert (tick(), tick()) == ([True], [])
        shop.assert_target_equals_latest()

        shop.describe(TEXT.replace("key: sku", "key: title"))
        rebuild(shop.folder.source(), plain_connect, print, no_progress)
        assert (tick(), tick()) == ([True], [])
        shop.assert_target_equals_latest()
