"""Our event log against Dagster's own, on the same files."""

import queue
import shutil

import dagster as dg
import pytest

from pipeline_assets.defs.compat.sqlite import EventLog
from pipeline_assets.defs.home import dagster_environment


@dg.asset(check_specs=[dg.AssetCheckSpec("check", asset="table")])
def table():
    yield dg.Output(None)
    yield dg.AssetCheckResult(passed=True)


@pytest.fixture
def home(folder):
    dagster_environment(folder.project)
    return folder.project.dagster_home


def run_in(home):
    with dg.DagsterInstance.from_config(str(home)) as instance:
        run_id = dg.materialize([table], instance=instance).run_id
        return run_id, len(instance.all_logs(run_id)), type(instance.event_log_storage)


def test_each_reads_what_the_other_wrote_also_after_a_move(home, tmp_path):
    ours, count, storage = run_in(home)
    assert storage is EventLog
    settings = (home / "dagster.yaml").read_text()
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    theirs, _, storage = run_in(home)
    assert storage is not EventLog
    moved = shutil.move(home, tmp_path / "moved")
    for text in ("telemetry: {enabled: false}", settings):
        (moved / "dagster.yaml").write_text(text)
        with dg.DagsterInstance.from_config(str(moved)) as instance:
            assert [len(instance.all_logs(run)) for run in (ours, theirs)] == [count, count]
            assert len(instance.fetch_materializations(table.key, 9).records) == 2
    with dg.DagsterInstance.from_config(str(moved)) as instance:
        instance.delete_run(ours)
        assert len(instance.fetch_materializations(table.key, 9).records) == 1
    assert not home.exists()


def test_the_live_log_hears_each_event_and_a_pruned_file_is_let_go(home):
    run_id, count, _ = run_in(home)
    heard = queue.Queue()
    with (
        dg.DagsterInstance.from_config(str(home)) as ui,
        dg.DagsterInstance.from_config(str(home)) as worker,
    ):
        run = worker.get_run_by_id(run_id)
        ui.watch_event_logs(
            run_id, ui.get_records_for_run(run_id).cursor, lambda e, _: heard.put(e)
        )
        for message in ("first", "second"):
            worker.report_engine_event(message, run)
            assert heard.get(timeout=60).dagster_event.message == message
    with dg.DagsterInstance.from_config(str(home)) as ui:
        assert len(ui.all_logs(run_id)) == count + 2
        for file in home.glob(f"history/runs/{run_id}.db*"):
            file.unlink()
        assert ui.all_logs(run_id) == []
