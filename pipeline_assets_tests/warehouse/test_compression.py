"""Text that does not repeat is stored without a dictionary."""

import duckdb
import pytest

from pipeline_assets.extract.columns import Column
from pipeline_assets.warehouse import compression, tables
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.source_schema import Schema
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

URL = "http://127.0.0.1:9"
STORED_AS = """
SELECT DISTINCT compression FROM pragma_storage_info('shop.records')
WHERE column_name = '{}' AND segment_type = 'VARCHAR'
"""


@pytest.mark.parametrize(("row_group_size", "is_large"), [(20, True), (122_880, False)])
def test_only_a_large_source_has_its_distinct_text_set_apart(
    folder, monkeypatch, row_group_size, is_large
):
    monkeypatch.setattr(compression, "_ROW_GROUP_SIZE", row_group_size)
    folder.add_source(SOURCE.format(url=URL))
    folder.archive(days_ago(1), URL, listing(stock(20)))
    folder.cli("run", "--day", "yesterday")
    assert (folder.sql(STORED_AS.format("sku")) == [("FSST",)]) == is_large
    assert folder.sql(STORED_AS.format("_url")) != [("FSST",)]


@pytest.mark.parametrize("text", [None, "", "same", "long " * 100_000], ids=lambda v: f"{v!s:.4}")
def test_such_a_column_holds_whatever_comes_later(tmp_path, text):
    columns = {"sku": Column("text"), "note": Column("text")}
    layout = Layout(key_choices=(("sku",),), key_columns=("sku",), columns=columns, untracked=())
    with plain_connect(tmp_path / "test.duckdb") as connection:
        schema = Schema(connection, "shop")
        schema.run("logs.sql")
        tables.create_tables(schema, layout, unrepeated=columns)
        connection.execute("INSERT INTO shop.records (sku, note) SELECT *, ? FROM range(9)", [text])
    with duckdb.connect(tmp_path / "test.duckdb", read_only=True) as connection:
        assert connection.sql("SELECT note FROM shop.records").fetchall() == [(text,)] * 9
