"""The archive, parsed rows and verdicts in a bucket, with no other server."""

import shutil

import pytest

from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.support.folder import Folder, days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, catalogue, stock
from pipeline_assets_tests.support.waiting import free_port


@pytest.fixture
def bucket(s3_server):
    return s3_server.new_bucket()


@pytest.fixture
def shop(folder, site):
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    return folder


def archive_days(folder, site, *counts):
    """Up to yesterday, with that many products on each day."""
    for ago, count in zip(range(len(counts), 0, -1), counts, strict=True):
        folder.archive(days_ago(ago), site.url, catalogue(stock(count)))


def rebuilt_elsewhere(folder):
    other = Folder(folder.root.with_name("another machine"))
    shutil.copytree(
        folder.root, other.root, ignore=shutil.ignore_patterns("data"), dirs_exist_ok=True
    )
    other.cli("rebuild", "shop")
    return other


def test_a_new_machine_rebuilds_the_tables_from_the_bucket(shop, site, bucket):
    shop.set_variables(bucket.settings)
    archive_days(shop, site, 20, 5)
    shop.backfill(days_ago(2), days_ago(1), expect=3)
    shop.cli("accept", "shop", "--day", "yesterday", "--reason", "A sale")
    site.pages = catalogue(stock(12))
    shop.cli("run")

    assert not list(shop.project.data.rglob("*.warc.zst"))
    kinds = {name.rpartition("/")[2] for name in bucket.names()}
    assert kinds >= {"FORMAT", "pages-000000.warc.zst", "rows.parquet", "verdict.json"}
    assert rebuilt_elsewhere(shop).tables() == shop.tables()
    assert shop.value("SELECT count(DISTINCT _day) FROM shop.records") == 3


def test_what_was_stored_before_the_bucket_moves_into_it(shop, site, bucket):
    archive_days(shop, site, 20, 21)
    shop.backfill(days_ago(2), days_ago(1))
    before = set(shop.project.data.rglob("*.warc.zst"))
    shop.set_variables(bucket.settings)
    site.pages = catalogue(stock(22))
    shop.cli("run")

    assert set(shop.project.data.rglob("*.warc.zst")) == before
    assert rebuilt_elsewhere(shop).tables() == shop.tables()


def test_pruning_frees_the_bucket_and_keeps_shared_pages(shop, site, bucket):
    shop.set_variables(bucket.settings)
    for ago, price in ((3, "10"), (2, "11"), (1, "11")):
        shop.archive(
            days_ago(ago), site.url, catalogue(stock(20, price), per_page=23 - ago // 3 * 9)
        )
    shop.backfill(days_ago(3), days_ago(1))
    assert "pruned 2 days" in shop.cli("prune", "--keep-days", 2).out

    left = {name.split("/")[-3] for name in bucket.names() if name.endswith(".warc.zst")}
    assert left == {str(days_ago(2))}
    assert rebuilt_elsewhere(shop).tables() == shop.tables()


def test_a_folder_stays_with_its_bucket(shop, site, bucket):
    shop.set_variables(bucket.settings)
    archive_days(shop, site, 20)
    shop.set_variables(bucket.settings | {"PIPELINE_STORE": "s3://elsewhere"})
    assert "has its pages in" in shop.cli("run", expect=2).err
    shop.set_variables(bucket.settings | {"PIPELINE_STORE": ""})
    shop.cli("run", "--day", "yesterday")
    assert shop.value("SELECT count(*) FROM shop.records") == 20


@pytest.mark.parametrize(
    ("wrong", "code", "said"),
    [
        ({"PIPELINE_STORE": "s3://no-such-bucket"}, 1, "NoSuchBucket"),
        ({"PIPELINE_STORE": "my-bucket/pages"}, 2, "must begin with s3://"),
        ({"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}, 1, "cannot be reached"),
        ({"PIPELINE_REDIS": "redis://127.0.0.1:9"}, 2, "also need PIPELINE_POSTGRES"),
        ({"PIPELINE_POSTGRES": "postgresql://u:hunter22@127.0.0.1:9/d"}, 1, "refused"),
        ({"PIPELINE_POSTGRES": "postgresql://u:hunter22%zz@127.0.0.1:9/d"}, 1, "its URL"),
    ],
    ids=["bucket", "scheme", "endpoint", "redis alone", "postgres down", "postgres URL"],
)
def test_a_wrong_setting_is_explained_before_any_request(shop, site, bucket, wrong, code, said):
    shop.set_variables(bucket.settings | wrong)
    error = shop.cli("run", expect=code).err
    assert said in error
    assert "hunter22" not in error
    assert site.seen == []


def test_a_bucket_of_a_later_format_is_left_alone(shop, bucket):
    shop.set_variables(bucket.settings)
    bucket.client.put_object(Bucket=bucket.name, Key="pages/FORMAT", Body=b"99\n")
    assert "is in format 99" in shop.cli("run", expect=1).err
    assert bucket.names() == {"pages/FORMAT"}


def test_a_bucket_that_is_gone_is_alerted_once(folder, site, new_site, bucket):
    receiver = Receiver(new_site())
    folder.add_source(DEEP_SOURCE.format(url=site.url) + receiver.keys)
    folder.set_variables(bucket.settings | {"PIPELINE_STORE": "s3://no-such-bucket"})
    for _ in range(2):
        folder.cli("run", expect=1)
    assert (receiver.titles, receiver.pings) == (["shop has failed"], ["fail", "fail"])
    assert "NoSuchBucket" in receiver.last
