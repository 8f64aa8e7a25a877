import pytest

from pipeline_assets.extract.values.booleans import read_bool
from pipeline_assets.extract.values.invalid import InvalidValue


@pytest.mark.parametrize("raw", [True, 1, "Yes", "TRUE", "✔️", "ja", "https://schema.org/InStock"])
def test_true(raw):
    assert read_bool(raw) is True


@pytest.mark.parametrize("raw", [False, 0, "0", "No.", "Not available", "Out  of stock"])
def test_false(raw):
    assert read_bool(raw) is False


@pytest.mark.parametrize("raw", [2, "maybe", "N/A", "Available soon"])
def test_anything_else_is_refused(raw):
    with pytest.raises(InvalidValue, match="neither true nor false"):
        read_bool(raw)
