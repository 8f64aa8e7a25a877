"""How targets are written, named and shown."""

import subprocess
import sys

import pytest

from pipeline_assets.delivery.credential_filter import redact, without_credentials
from pipeline_assets.delivery.deliver import deliver
from pipeline_assets.delivery.targets import targets_of
from pipeline_assets.project.errors import UsageError
from pipeline_assets_tests.delivery.shopkeeper import TEXT


def targets(folder, *urls):
    folder.add_source(f"{TEXT}deliver: {list(urls)}")
    return targets_of(folder.source())


def test_targets_are_named_by_kind_or_variable(folder):
    urls = ("postgres://u:pw@h/a", "postgresql://h/b", "${DB_URL}", "out/lake", "s3://b")
    assert [target.name for target in targets(folder, *urls)] == [
        "to_postgresql",
        "to_postgresql_2",
        "to_db_url",
        "to_folder",
        "to_s3",
    ]


@pytest.mark.parametrize(
    "url", ["mysql://u:hunter2@h/d", "postgresql:/u:hunter2@h/d", "sqlite://x.db", "s3://", "out"]
)
def test_an_unknown_target_is_a_mistake_in_the_source_file(folder, url):
    folder.add_source(f"{TEXT}deliver:\n  - ./fine\n  - {url}")
    said = folder.cli("check", expect=2).err
    assert "shop.yaml:11: deliver is not a target. Write postgresql://" in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("variables", "said"),
    [("", "DB_URL is not set"), ("DB_URL=mysql://u:hunter2@h/d", "Its value is not a target")],
)
def test_a_variable_must_hold_a_target(folder, variables, said):
    folder.write(".env", variables)
    with pytest.raises(UsageError, match=said) as raised:
        deliver(*targets(folder, "${DB_URL}"), print)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "module", "extra"),
    [
        ("postgresql://127.0.0.1:9/d", "psycopg", "postgres"),
        ("mongodb://127.0.0.1:9/d", "pymongo", "mongodb"),
        ("s3://bucket", "boto3", "s3"),
    ],
)
def test_a_missing_driver_gives_the_install_command(folder, monkeypatch, url, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UsageError, match=rf'pip install "{module}.*pip install "\.\[{extra}\]"'):
        deliver(*targets(folder, url), print)


def test_no_driver_is_imported_until_a_delivery_needs_it(folder):
    targets(folder, "postgresql://127.0.0.1:9/d", "mongodb://127.0.0.1:9/d", "s3://bucket")
    code = "import sys, pipeline_assets.definitions; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], env=folder.environment).split()
    assert b"dagster" in modules
    assert not {b"psycopg", b"pymongo", b"boto3"} & set(modules)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:pw@db/shop",
        "postgresql://me:p@s/w?d@db/shop",
        "postgresql://db/shop?sslmode=require&password=a@b",
        "postgresql://me@corp:pw@db/shop",
    ],
)
def test_a_url_is_shown_without_credentials(url):
    assert without_credentials(url) == "postgresql://db/shop"


@pytest.mark.parametrize(
    ("url", "message", "shown"),
    [
        ("postgresql://me:to@ps@db/x", 'no host "ps@db"', 'no host "***@db"'),
        ("postgresql://me:a%20b@db/x", "bad a b, a%20b", "bad ***, ***"),
        ("postgresql://db/x?password=on", "connection on", "connection ***"),
        ("postgresql://${WHO}@db/x", 'role "ann" cannot', 'role "${WHO}" cannot'),
        ("${URL}", "postgresql at inner.example: pw", "postgresql at ${URL}: ${URL}"),
    ],
)
def test_a_drivers_message_is_shown_without_secrets(url, message, shown):
    environment = {"WHO": "ann", "URL": "postgresql://me:pw@inner.example/x"}
    assert redact(message, url, environment) == shown
