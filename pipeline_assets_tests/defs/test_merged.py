"""Our definitions inside a Dagster project of the user's own."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import dagster as dg
import duckdb
import pandera.errors
import polars as pl
import pytest
from dagster_duckdb import DuckDBResource

from pipeline_assets import build_definitions, pandera_schema, query
from pipeline_assets.defs.ticks import day_tags
from pipeline_assets.project.errors import PipelineError, UsageError
from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.defs.test_gate import materialized
from pipeline_assets_tests.support.folder import Folder, days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

USER_CODE = """
import json
from pathlib import Path

import dagster as dg
from dagster_duckdb import DuckDBResource

from pipeline_assets import build_definitions, query

HERE = Path({here!r})
RECORDS, PARSED = (dg.AssetKey(["web", "shop", name]) for name in ("records", "parsed_records"))


class JsonFiles(dg.IOManager):
    def handle_output(self, context, value):
        self._path(context).write_text(json.dumps(value))

    def load_input(self, context):
        return json.loads(self._path(context).read_text())

    def _path(self, context):
        return HERE / ("-".join(context.get_asset_identifier()) + ".json")


DAYS = dg.DailyPartitionsDefinition(start_date={first!r}, end_offset=1)


@dg.asset(deps=[RECORDS], partitions_def=DAYS)
def counted(context: dg.AssetExecutionContext) -> int:
    sql = "SELECT count(*) FROM shop.records WHERE _day = ?"
    return query(sql, HERE / "project", params=[context.partition_key]).item()


@dg.asset(partitions_def=DAYS)
def stored(counted: int, duckdb: DuckDBResource) -> int:
    with duckdb.get_connection() as connection:
        connection.execute("CREATE OR REPLACE TABLE mine AS SELECT ? AS n", [counted])
    return counted


@dg.asset_check(asset=PARSED, blocking=True)
def approved(context: dg.AssetCheckExecutionContext):
    day = context.run.tags["dagster/partition"]
    return dg.AssetCheckResult(passed=not (HERE / f"refuse-{{day}}").exists())


defs = dg.Definitions(
    assets=[counted, stored],
    asset_checks=[approved],
    jobs=[dg.define_asset_job("everything", dg.AssetSelection.assets(stored).upstream())],
    resources={{"io_manager": JsonFiles(), "duckdb": DuckDBResource(database=str(HERE / "mine.db"))}},
    executor=dg.multiprocess_executor,
)
defs = dg.Definitions.merge(defs, build_definitions(HERE / "project", key_prefix="web"))
"""


@pytest.fixture
def user(folder, site, tmp_path):
    """Three archived days, of which the second is bad, and the user's module."""
    folder.add_source(SOURCE.format(url=site.url))
    for ago, count in {3: 20, 2: 5, 1: 21}.items():
        folder.archive(days_ago(ago), site.url, listing(stock(count)))
    code = USER_CODE.format(here=str(tmp_path), first=str(days_ago(3)))
    (tmp_path / "mine.py").write_text(code)
    (home := tmp_path / "home").mkdir()
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    exec(code, module := {})

    def run(day, job="everything", **options):
        return (
            module["defs"]
            .resolve_job_def(job)
            .execute_in_process(
                instance=instance, partition_key=str(day), raise_on_error=False, **options
            )
        )

    with dg.DagsterInstance.from_config(str(home)) as instance:
        yield SimpleNamespace(**module, run=run, instance=instance, home=home)


def loaded_days(folder):
    return query("SELECT DISTINCT _day FROM shop.records ORDER BY 1", folder.root)["_day"].to_list()


def test_a_day_runs_on_the_users_executor_io_manager_and_resource(user, folder, tmp_path):
    command = [sys.executable, "-m", "dagster", "job", "execute", "-f", tmp_path / "mine.py"]
    command += ["-j", "everything", "--tags", json.dumps(day_tags([days_ago(3)]))]
    environment = os.environ | {"DAGSTER_HOME": str(user.home)}
    ended = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert "multiprocess executor" in ended.stderr
    assert "did not yield" not in ended.stderr
    assert sorted(path.name for path in tmp_path.glob("*.json")) == [
        f"{name}-{days_ago(3)}.json" for name in ("counted", "stored")
    ]
    with duckdb.connect(tmp_path / "mine.db") as mine:
        assert mine.sql("SELECT name FROM (SHOW ALL TABLES)").fetchall() == [("mine",)]
        assert mine.sql("FROM mine").fetchall() == [(20,)]


def test_in_a_backfill_the_users_assets_follow_each_day_that_passed(user, folder, tmp_path):
    job = user.defs.resolve_job_def("everything")
    assert job.backfill_policy.max_partitions_per_run == 1
    assert [user.run(days_ago(ago)).success for ago in (1, 2, 3)] == [True, False, True]
    stored = {path.stem: path.read_text() for path in tmp_path.glob("stored-*.json")}
    assert stored == {f"stored-{days_ago(3)}": "20", f"stored-{days_ago(1)}": "21"}
    assert (
        folder.value(f"SELECT verdict FROM shop.crawls WHERE _day = '{days_ago(2)}'") == "blocked"
    )


def test_a_run_of_several_days_goes_on_to_the_users_asset(user, folder):
    ours = build_definitions(folder.root, "web")

    @dg.asset(deps=[user.RECORDS], partitions_def=user.DAYS)
    def total() -> dg.MaterializeResult:
        return dg.MaterializeResult(metadata={"days": len(loaded_days(folder))})

    def run():
        return dg.materialize(
            [*ours.assets, total],
            resources=ours.resources,
            tags=day_tags([days_ago(3), days_ago(1)]),
            raise_on_error=False,
        )

    assert not (result := run()).success
    assert "total" not in {asset for asset, _ in materialized(result)}
    folder.cli("accept", "shop", "--day", days_ago(2), "--reason", "A holiday")
    assert run().asset_materializations_for_node("total")[0].metadata["days"].value == 3


def test_the_users_blocking_check_stops_the_load_in_later_runs_too(user, folder, site, tmp_path):
    assert user.run(days_ago(3)).success
    (refusal := tmp_path / f"refuse-{days_ago(1)}").touch()
    assert not user.run(days_ago(1), "web_shop_job").success

    sensor = user.defs.resolve_sensor_def("web_load_passed_days")
    context = dg.build_sensor_context(user.instance, definitions=user.defs)
    assert sensor.evaluate_tick(context).run_requests == []
    subset = user.defs.resolve_job_def("web_shop_job").get_subset(
        asset_selection={user.RECORDS}, asset_check_selection=set()
    )
    result = subset.execute_in_process(
        instance=user.instance, partition_key=str(days_ago(1)), raise_on_error=False
    )
    assert "has not passed the check `approved`" in str(result.get_step_failure_events())

    # Nor does a later crawl that is blocked let the refused one in.
    folder.archive(days_ago(1), site.url, listing(stock(2)), hour=7)
    assert "volume:" in str(user.run(days_ago(1), "web_shop_job").get_step_failure_events())
    assert loaded_days(folder) == [days_ago(3)]

    folder.archive(days_ago(1), site.url, listing(stock(20)), hour=8)
    refusal.unlink()
    assert user.run(days_ago(1), "web_shop_job").success
    assert loaded_days(folder) == [days_ago(3), days_ago(1)]


def test_a_failed_step_of_the_users_alerts_only_if_it_stops_the_load(
    user, folder, site, new_site, tmp_path
):
    receiver = Receiver(new_site())
    folder.add_source(SOURCE.format(url=site.url) + f"alerts: {receiver.channel}")

    sensor = user.defs.resolve_sensor_def("web_alert_on_failure")
    context = dg.build_sensor_context(user.instance, definitions=user.defs)
    sensor.evaluate_tick(context)

    def fail_and_sense(day):
        assert not user.run(day).success
        assert "1 newly failed run" in sensor.evaluate_tick(context).skip_message

    (tmp_path / f"counted-{days_ago(3)}.json").mkdir()
    fail_and_sense(days_ago(3))
    assert receiver.alerts == []
    (tmp_path / f"refuse-{days_ago(1)}").touch()
    fail_and_sense(days_ago(1))
    assert "approved" in receiver.last


def test_two_projects_with_the_same_names_share_a_code_location(tmp_path, site):
    folders = {name: Folder(tmp_path / name) for name in ("north", "south")}
    for count, (name, folder) in enumerate(folders.items(), start=3):
        folder.write("enrich.py", f"def tag(row): return row | {{'region': '{name}'}}")
        folder.add_source(SOURCE.format(url=site.url) + "transform: enrich:tag\ndeliver: out/")
        folder.add_source("start: [", "broken")
        folder.archive(days_ago(1), site.url, listing(stock(count)))
    defs = dg.Definitions.merge(*(build_definitions(f.root, name) for name, f in folders.items()))
    dg.Definitions.validate_loadable(defs)
    everything = dg.AssetSelection.groups("north_shop", "south_shop")
    assert dg.materialize(
        defs.assets, resources=defs.resources, selection=everything, partition_key=str(days_ago(1))
    ).success
    sql = "SELECT region, count(*) FROM shop.latest GROUP BY 1"
    assert [query(sql, f.root).row() for f in folders.values()] == [("north", 3), ("south", 4)]


def test_the_resources_database_is_the_warehouse(folder, site, tmp_path):
    folder.add_source(SOURCE.format(url=site.url) + "deliver: sqlite:///out.db")
    site.pages, elsewhere = listing(stock(4)), tmp_path / "elsewhere" / "all.duckdb"
    resource = DuckDBResource(database=str(elsewhere), connection_config={"threads": 1})
    ours = build_definitions(folder.root, duckdb=resource)
    options = {"partition_key": str(days_ago(0)), "raise_on_error": False}
    assert dg.materialize(ours.assets, resources=ours.resources, **options).success
    assert len(query("FROM shop.latest", folder.root, database=elsewhere)) == 4
    assert not folder.project.warehouse.exists() and (folder.root / "out.db").exists()

    folder.set_variables({"PIPELINE_WAREHOUSE": elsewhere})
    assert "p3" in folder.cli("query", "FROM shop.latest").out
    assert "fresh" in folder.cli("status").out

    other = Folder(tmp_path / "other")
    other.add_source(SOURCE.format(url=site.url))
    for file, problem in ((elsewhere, "loads its own `shop`"), ("shop.duckdb", "Rename the file")):
        other.set_variables({"PIPELINE_WAREHOUSE": file})
        assert problem in other.cli("run", expect=2).err

    in_memory = {"pipeline_duckdb": DuckDBResource(database=":memory:")}
    refused = dg.materialize(ours.assets, resources=in_memory, **options)
    assert "must be a file" in str(refused.get_step_failure_events())


def test_query_and_pandera_schema(folder, site):
    folder.add_source(
        SOURCE.format(url=site.url) + "rules: {cheap: price < 100, steady: price < 3 * old.price}"
    )
    with pytest.raises(PipelineError, match="no warehouse"):
        query("FROM shop.latest", folder.root)
    site.pages = listing(stock(3))
    folder.cli("run")
    frame = query("FROM shop.latest WHERE sku <> $sku", str(folder.root), params={"sku": "p0"})
    assert isinstance(frame, pl.DataFrame) and sorted(frame["sku"]) == ["p1", "p2"]
    assert query("FROM shop.latest WHERE false", folder.root).schema == frame.schema

    assert query("SELECT 1 AS n, 2 AS n", folder.root).row() == (1, 2)

    schema = pandera_schema("shop", folder.root)
    assert len(schema.validate(frame)) == 2
    for wrong in (frame.with_columns(sku=pl.lit("p1")), frame.with_columns(pl.col("price") * 20)):
        with pytest.raises(pandera.errors.SchemaError):
            schema.validate(wrong)
    for sql in ("DELETE FROM shop.records", "FROM nowhere", "SELECT INTERVAL 1 DAY"):
        with pytest.raises(UsageError):
            query(sql, folder.root)
    with pytest.raises(UsageError, match="no source `shopp`"):
        pandera_schema("shopp", folder.root)


def test_a_wrong_folder_or_prefix_is_named(folder, site, tmp_path):
    with pytest.raises(UsageError, match="no source files"):
        build_definitions(tmp_path / "nowhere")
    folder.add_source(SOURCE.format(url=site.url))
    with pytest.raises(UsageError, match="key_prefix"):
        build_definitions(folder.root, "my shops")
    nested = build_definitions(folder.root, ["raw", "web"])
    assert nested.resolve_asset_graph().has(dg.AssetKey(["raw", "web", "shop", "records"]))


def test_importing_the_package_imports_nothing_else():
    code = "import sys, pipeline_assets; print({'dagster', 'polars', 'duckdb'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
