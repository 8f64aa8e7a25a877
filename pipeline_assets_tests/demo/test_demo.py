from pipeline_assets_tests.support.folder import Folder, days_ago


def test_the_demo_loads_a_week_and_runs_again_on_a_later_day(folder, tmp_path, time_machine):
    for later in (0, 3):
        time_machine.move_to(days_ago(-later))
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


def test_the_demo_does_not_wipe_someones_folder(folder):
    kept = folder.write("data/mine", "mine")
    assert "did not make" in folder.cli("demo", "--folder", folder.root, expect=2).err
    assert kept.exists()
