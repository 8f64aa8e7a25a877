"""A target that looks like one file is refused."""

import pytest

from pipeline_assets.delivery.targets import targets_of
from pipeline_assets.project.errors import UsageError
from pipeline_assets_tests.delivery.shopkeeper import TEXT


@pytest.mark.parametrize("path", ["out/prices.xlsx", "prices.CSV", "./shop.db", "s3://b/a.parquet"])
def test_a_file_is_refused_with_what_to_use(folder, path):
    folder.add_source(f"{TEXT}deliver: [{path}]")
    with pytest.raises(UsageError, match=r"names a file.*--output FILE"):
        folder.source()
    folder.set_variables({"TARGET": path})
    folder.add_source(TEXT + "deliver: ${TARGET}")
    with pytest.raises(UsageError, match="names a file"):
        targets_of(folder.source())[0].address()


@pytest.mark.parametrize("path", ["out/a.parquet/", "./shop.v2", "s3://my.db", "sqlite:///a.db"])
def test_other_names_with_a_dot_are_targets(folder, path):
    folder.add_source(f"{TEXT}deliver: [{path}]")
    assert targets_of(folder.source())[0].address()[1] == path
