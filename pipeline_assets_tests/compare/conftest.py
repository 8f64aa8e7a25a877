import pytest

from pipeline_assets_tests.compare.market import Market


@pytest.fixture
def market(folder):
    return Market(folder)
