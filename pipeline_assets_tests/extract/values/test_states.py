import pytest

from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.states import read_state


@pytest.mark.parametrize(
    ("raw", "locale", "code"),
    [
        ("California", None, "CA"),
        ("Calif.", None, "CA"),
        ("n.y.", None, "NY"),
        ("US-TX", None, "TX"),
        ("Washington, D.C.", None, "DC"),
        ("Québec", None, "QC"),
        ("New South Wales", "en", "NSW"),
        ("Ontario", "en_US", "ON"),
        ("Colombie-Britannique", "fr_CA", "BC"),
        ("Bavaria", "de_DE", "BY"),
        ("Sao Paulo", "pt_BR", "SP"),
        ("Cataluña", "es_ES", "CT"),
    ],
)
def test_codes(raw, locale, code):
    assert read_state(raw, locale) == code


@pytest.mark.parametrize(("raw", "locale"), [("Narnia", None), ("N/A", None), ("Texas", "de_DE")])
def test_refusals(raw, locale):
    with pytest.raises(InvalidValue, match="not a known state"):
        read_state(raw, locale)
