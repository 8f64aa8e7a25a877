import openpyxl

from pipeline_assets.demo.project import prepare_demo
from pipeline_assets.demo.server import open_sites
from pipeline_assets.project.folder import Project
from pipeline_assets_tests.support.folder import Folder, days_ago


def test_the_demo_replaces_an_earlier_one_and_ends_with_the_answer(folder, tmp_path, time_machine):
    time_machine.move_to(days_ago(3))
    with open_sites() as urls:
        prepare_demo(Project(tmp_path / "demo"), urls)
    time_machine.move_to(days_ago(-3))
    shown = folder.cli("demo", "--folder", tmp_path / "demo").out
    assert "To open the UI" in shown and "still stands as the current one" in shown
    demo = Folder(tmp_path / "demo")
    crawls = demo.sql("SELECT _day, verdict FROM shop.crawls ORDER BY 1")
    assert crawls == [
        (days_ago(ago), "blocked" if ago in (3, 1) else "passed") for ago in range(6, -1, -1)
    ]
    slipped = f"SELECT failed_checks FROM shop.crawls WHERE _day = '{days_ago(1)}'"
    assert demo.value(slipped) == ["value_drift"]
    assert demo.value("SELECT count(*) FROM shop.latest WHERE _removed") == 1
    assert demo.value("SELECT count(*) FROM shop.changes WHERE _field = 'price'") > 3

    assert demo.sql(
        "SELECT source, shown_currency, count(DISTINCT _day) FROM prices.offers "
        "WHERE counted GROUP BY ALL ORDER BY ALL"
    ) == [("haus", "EUR", 7), ("market", "GBP", 7), ("shop", "GBP", 7)]
    workbook = openpyxl.load_workbook(demo.root / "out/morning.xlsx")
    assert workbook.sheetnames == ["Positions", "Offers"]
    assert workbook["Positions"].max_row == 49
    report = (demo.root / "report.html").read_text()
    assert "Nothing needs attention" in report and "Pairs to review" in report


def test_the_demo_does_not_wipe_someones_folder(folder):
    kept = folder.write("data/mine", "mine")
    assert "did not make" in folder.cli("demo", "--folder", folder.root, expect=2).err
    assert kept.exists()
