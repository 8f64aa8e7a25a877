import pytest

from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.phones import read_phone


@pytest.mark.parametrize(
    ("raw", "locale", "expected"),
    [
        ("(415) 555-0123", "en_US", "+14155550123"),
        (4155550123, "en_US", "+14155550123"),
        ("Call 415.555.0123 x12", "en_US", "+14155550123"),
        ("tel:%2B1-415-555-0123", None, "+14155550123"),
        ("+44 (0)20 7946 0958", "en_US", "+442079460958"),
        ("03-1234-5678", "ja", "+81312345678"),
        ("1-800-FLOWERS", "en_US", "+18003569377"),
    ],
)
def test_e164(raw, locale, expected):
    assert read_phone(raw, locale) == expected


@pytest.mark.parametrize(
    ("raw", "locale", "reason"),
    [
        ("(415) 555-0123", None, "no country code"),
        ("030 123456", "de", "no country code"),
        ("555-0123", "en_US", "no valid"),
        ("Tel 415-555-0123, fax 415-555-0124", "en_US", "several"),
    ],
)
def test_refusals(raw, locale, reason):
    with pytest.raises(InvalidValue, match=reason):
        read_phone(raw, locale)
