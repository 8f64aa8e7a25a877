"""Exports: once a day, after their tables, and honest about old figures."""

import json
from datetime import UTC, datetime, time

import dagster as dg
import openpyxl
import pytest
import time_machine

from pipeline_assets.defs.build import project_definitions
from pipeline_assets.exports.export import load_exports
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.derived import RunOptions
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets_tests.compare.market import CATALOGUE, SHOP, TODAY, Market, listing
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.mail import PASSWORD, MailServer, text_of, workbook_of

YESTERDAY = days_ago(1)
NORTH = {"North": "SELECT price FROM north.records WHERE _day = '$day'"}
BOTH = {"North": "SELECT price FROM north.latest", "South": "SELECT price FROM south.latest"}


class Office(Market):
    def price(self, name, day, price, **options):
        """A shop's one product. A price of None blocks the day."""
        rows = [listing("k", "Kettle", f"€{price}", "4006381333931")] if price else []
        assert self.load(name, day, rows, **options).passed == bool(price)

    def define_export(self, sheets, *to, **keys):
        self.folder.write(
            "exports/morning.yaml",
            json.dumps({"sheets": sheets, "to": to} | keys, ensure_ascii=False),
        )

    @property
    def export(self):
        exports, broken = load_exports(self.folder.project)
        for error in broken.values():
            raise error
        return exports[0]

    def make(self, day=TODAY, **options):
        return self.export.run(day, RunOptions(self.said.append, plain_connect, **options))

    def sheets(self, name="out/morning.xlsx"):
        return values_of(openpyxl.load_workbook(self.folder.root / name))


def values_of(workbook):
    return {sheet.title: [row[-1] for row in sheet.values][1:] for sheet in workbook}


@pytest.fixture
def office(folder):
    return Office(folder)


@pytest.fixture
def mail(folder):
    server = MailServer()
    folder.set_variables({"BOSS_MAIL": server.url()})
    yield server
    server.close()


def test_a_run_writes_and_mails_a_comparison_once_and_stores_no_secret(folder, office, mail):
    office.price("north", TODAY, 28)
    folder.write("catalogue.csv", CATALOGUE)
    office.define("catalogue: catalogue.csv\nsources: [north]")
    sheets = {"Positions": "SELECT lowest FROM prices.positions WHERE _day = $day AND offers > 0"}
    office.define_export(sheets, "out/morning.xlsx", "${BOSS_MAIL}", mail.url("cfo@example.com"))
    assert "morning: ok, after prices" in folder.cli("check").out
    first = folder.cli("run", "prices", "morning")
    assert "Wrote out/morning.xlsx. Sent to ${BOSS_MAIL}. Sent to target 3 (mailto)." in first.out
    assert office.sheets() == values_of(workbook_of(mail.messages[0])) == {"Positions": [28]}
    assert mail.messages[0]["Subject"] == f"morning {TODAY}"
    assert "Positions: 1 row" in text_of(mail.messages[0])
    assert "it has that day already" in office.make().summary
    assert [message["To"] for message in mail.messages] == ["boss@example.com", "cfo@example.com"]
    stored = (path.read_bytes() for path in folder.project.data.rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in content for content in (*stored, first.text.encode()))


def test_the_sensor_waits_for_every_source_and_then_asks_once(folder, office):
    def tick(seconds_since_last=30):
        context = dg.SensorEvaluationContext(
            None,
            datetime.now(UTC).timestamp() - seconds_since_last,
            instance=instance_of(folder),
            definitions=definitions,
        )
        return definitions.resolve_sensor_def("morning_sensor").evaluate_tick(context)

    scheduled = {"source": SHOP + "schedule: 0 6 * * *"}
    office.price("south", YESTERDAY, 20, **scheduled)
    office.price("north", TODAY, 28, **scheduled)
    office.define_export(BOTH, "out/morning.xlsx")
    definitions = project_definitions(folder.project)
    asset = definitions.resolve_asset_graph().get(dg.AssetKey(["morning", "export"]))
    assert {key.path[0] for key in asset.parent_keys} == {"north", "south"}
    with time_machine.travel(datetime.combine(TODAY, time(14), UTC)):
        assert tick(seconds_since_last=86_400).skip_message == "Waiting for south."
        assert tick().run_requests
        run = dg.DagsterRun("south_job", tags=definitions.resolve_job_def("south_job").run_tags)
        instance_of(folder).add_run(run)
        assert tick().skip_message == "Waiting for south."
        instance_of(folder).delete_run(run.run_id)
    with time_machine.travel(datetime.combine(TODAY, time(6, 10), UTC)):
        assert tick().skip_message == "Waiting for south."
        office.price("south", TODAY, 21, **scheduled)
        (request,) = tick().run_requests
        job = definitions.resolve_job_def("morning_job")
        job.execute_in_process(request.run_config, instance_of(folder), request.partition_key)
        assert office.sheets() == {"North": [28], "South": [21]}
        assert tick().skip_message == "morning is up to date."


def test_a_backfill_in_the_ui_does_not_fail_for_days_that_are_left_out(folder, office):
    for day in (YESTERDAY, TODAY):
        office.price("north", day, 28)
    office.define_export(NORTH, "out/morning.xlsx")
    office.make()
    job = project_definitions(folder.project).resolve_job_def("morning_job")
    result = job.execute_in_process(
        instance=instance_of(folder), partition_key=str(YESTERDAY), tags={"dagster/backfill": "b"}
    )
    (materialization,) = result.asset_materializations_for_node("morning__export")
    assert "left out" in materialization.metadata
    assert office.export.days() == [TODAY]


def test_a_second_crawl_sends_nothing_and_only_a_person_rewrites_the_file(office, mail):
    office.price("north", TODAY, 28)
    office.define_export(NORTH, "out/morning.xlsx", "${BOSS_MAIL}")
    office.make(is_named=False)
    office.price("north", TODAY, 27, hour=1)
    assert not office.export.pending()
    assert office.make(is_named=False, full=True) is None
    assert office.sheets() == {"North": [28]}
    office.make()
    assert (office.sheets(), len(mail.messages)) == ({"North": [27]}, 1)
    office.make(full=True)
    assert [values_of(workbook_of(m))["North"] for m in mail.messages] == [[28], [27]]


def test_a_retry_goes_only_to_those_who_lack_it(office, mail):
    office.price("north", TODAY, 28)
    office.define_export(NORTH, mail.url("a@example.com,b@example.com"), "out/morning.xlsx")
    mail.refused = {"a@example.com"}
    for _ in range(2):
        with pytest.raises(PipelineError, match="for 1 of 2 recipients") as failure:
            office.make(is_named=False)
    assert PASSWORD not in str(failure.value)
    assert office.sheets() == {"North": [28]}
    assert list(office.export.pending()) == [TODAY]
    mail.refused = set()
    office.make(is_named=False)
    assert [message["To"] for message in mail.messages] == ["b@example.com", "a@example.com"]


def test_a_backfill_writes_a_file_a_day_and_mails_only_the_newest(office, mail):
    office.define_export(NORTH, "out/{day}.xlsx", "out/morning.xlsx", "${BOSS_MAIL}")
    # As when a site serves past days: each is the newest at the time.
    for ago in (4, 3, 2):
        office.price("north", days_ago(ago), 20 + ago)
        office.make(days_ago(ago))
    office.price("north", YESTERDAY, 21)
    office.price("north", TODAY, 20)
    for ago in (1, 0, 5, 4, 3, 2, 1):
        office.make(days_ago(ago))
    assert [office.sheets(f"out/{days_ago(n)}.xlsx")["North"][0] for n in range(5)] == [
        *range(20, 25)
    ]
    assert "there are no figures of that day" in office.said[0]
    assert office.sheets() == {"North": [20]}
    assert [message["Subject"] for message in mail.messages] == [f"morning {TODAY}"]


def test_a_past_day_is_not_made_from_what_the_tables_show_now(office):
    office.price("north", YESTERDAY, 21)
    office.define_export({"North": "SELECT price FROM north.latest"}, "out/{day}.xlsx")
    assert list(office.export.pending()) == [YESTERDAY]
    office.make(YESTERDAY)
    office.price("north", TODAY, 20)
    assert office.make(YESTERDAY) is None
    assert "has no $day" in office.said[0]
    assert office.sheets(f"out/{YESTERDAY}.xlsx") == {"North": [21]}


def test_a_blocked_source_is_the_first_thing_that_the_reader_sees(office, mail):
    office.price("south", YESTERDAY, 20)
    office.price("south", TODAY, None)
    office.price("north", TODAY, 28)
    office.define_export(BOTH, "out/morning.xlsx", "${BOSS_MAIL}")
    (check,) = office.make(is_named=False).checks
    old = f"its last figures are of {YESTERDAY}, since its crawl of {TODAY} failed the checks"
    assert (check.passed, check.finding) == (False, f"south: {old}.")
    assert next(iter(office.sheets().items())) == ("Read first", [old])
    assert "some figures are old" in mail.messages[0]["Subject"]
    assert old in text_of(mail.messages[0])
    assert not office.export.pending()
    office.price("south", TODAY, 21, hour=1)
    assert office.make(is_named=False).checks[0].passed
    assert (office.sheets(), len(mail.messages)) == ({"North": [28], "South": [21]}, 1)


def test_without_any_figures_of_the_day_the_mail_waits_and_the_file_says_so(folder, office, mail):
    office.price("north", YESTERDAY, 21)
    sheets = {"North": "SELECT price FROM north.latest"}
    office.define_export(sheets, "out/morning.xlsx", "out/{day}.csv", "${BOSS_MAIL}")
    office.make(YESTERDAY)
    office.price("north", TODAY, None)
    office.make(is_named=False)
    assert [*office.sheets()] == ["Read first", "North"]
    assert not (folder.root / f"out/{TODAY}.csv").exists()
    assert len(mail.messages) == 1
    office.price("north", TODAY, 20, hour=1)
    office.make(is_named=False)
    assert (folder.root / f"out/{TODAY}.csv").read_text().split() == ['"price"', '"20.00"']
    assert mail.messages[1]["Subject"] == f"morning {TODAY}"


def test_a_comparison_that_was_not_made_holds_the_mail_back(office, mail):
    office.price("north", YESTERDAY, 21)
    office.define("sources: [north, south]")
    office.price("south", YESTERDAY, 22)
    office.run(YESTERDAY)
    office.price("north", TODAY, 20)
    office.define_export({"Offers": "FROM prices.offers"}, "${BOSS_MAIL}")
    assert f"prices: it was not compared for {TODAY}" in office.make().checks[0].finding
    assert not mail.messages


def test_a_weekly_source_is_not_late_between_its_days(office):
    office.price("south", YESTERDAY, 20, source=SHOP + f"schedule: 0 6 * * {YESTERDAY:%w}")
    office.price("north", TODAY, 28)
    office.define_export(BOTH, "out/morning.xlsx")
    assert office.make().checks[0].passed


def test_queries_may_pivot_and_read_the_projects_files(folder, office):
    office.price("north", TODAY, 28)
    folder.write("costs.csv", "cost\n7\n")
    sheets = {
        "Pivot": "PIVOT (SELECT id, price FROM north.records WHERE _day = $day) ON id USING min(price)",
        "Costs": "SELECT '$day ' || cost FROM 'costs.csv' -- not $night, nor south.latest",
        "Long": "SELECT repeat('😀', 20000) AS text",
    }
    office.define_export(sheets, "out/morning.xlsx")
    assert "In Long, texts of `text` are cut" in office.make().summary
    assert office.sheets() == {"Pivot": [28], "Costs": ["$day 7"], "Long": ["😀" * 16383 + "…"]}


@pytest.mark.parametrize(
    ("sql", "after", "reads"),
    [
        ('FROM "My-Shop" . latest JOIN north.latest n USING (id)', [], ["my-shop", "north"]),
        ("FROM north.latest WHERE _url LIKE '%my-shop.%'", [], ["north"]),
        ("FROM north.latest, my_view", ["my-shop"], ["north", "my-shop"]),
        ("FROM my_view", [], ["my-shop", "north"]),
    ],
)
def test_what_it_reads_is_known_from_its_queries(folder, office, sql, after, reads):
    for name in ("north", "my-shop"):
        folder.add_source(SHOP, name)
    office.define_export({"A": sql}, "a.xlsx", after=after)
    assert office.export.reads == reads


def test_the_catalogue_is_never_overwritten(folder, office):
    office.price("north", TODAY, 28)
    catalogue = folder.write("catalogue.csv", CATALOGUE)
    office.define("catalogue: catalogue.csv\nsources: [north]")
    office.define_export(NORTH, "./catalogue.csv")
    with pytest.raises(PipelineError, match="reads that file"):
        office.make()
    assert catalogue.read_text() == CATALOGUE


def test_a_query_that_fails_leaves_the_file_as_it_was(folder, office):
    office.price("north", TODAY, 28)
    before = folder.write("out/morning.xlsx", "yesterday's")
    for sql, said in (("SELECT prize FROM north.latest", "sheets.B"), ("SELECT 'x'::INT", "of B")):
        office.define_export(NORTH | {"B": sql}, "out/morning.xlsx")
        with pytest.raises(PipelineError, match=said):
            office.make()
    assert [path.read_text() for path in before.parent.iterdir()] == ["yesterday's"]


@pytest.mark.parametrize(
    ("sheets", "to", "said"),
    [
        ({"A/B": "SELECT 1"}, "a.xlsx", "cannot name a sheet"),
        ({"A" * 32: "SELECT 1"}, "a.xlsx", "over 31 characters"),
        ({"History": "SELECT 1"}, "a.xlsx", "Excel keeps"),
        ({"a": "SELECT 1", "A": "SELECT 2"}, "a.xlsx", "another sheet"),
        ({"A": "FROM my-shop.latest"}, "a.xlsx", "goes in quotes"),
        ({"A": "DELETE FROM north.records"}, "a.xlsx", "not one query"),
        ({"A": "SELECT $today"}, "a.xlsx", "only parameter is `$day`"),
        ({}, "a.xlsx", "sheets is empty"),
        (NORTH, "boss@example.com", "mailtos://"),
        (NORTH, "out/{date}.xlsx", "{day}"),
        (BOTH, "a.csv", "holds one sheet"),
        (NORTH, f"nonesuch://robot:{PASSWORD}@127.0.0.1", "Apprise does not know"),
        (NORTH, f"gotify://127.0.0.1/{PASSWORD}", "cannot send attachments"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(folder, office, sheets, to, said):
    folder.add_source(SHOP, "north")
    office.define_export(sheets, to)
    told = folder.cli("check", "morning", expect=2).err
    assert "exports/morning.yaml" in told
    assert said in told
    assert PASSWORD not in told
