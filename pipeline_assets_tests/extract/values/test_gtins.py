from decimal import Decimal

import pytest

from pipeline_assets.extract.values.gtins import read_gtin
from pipeline_assets.extract.values.invalid import InvalidValue

SPELLINGS = {
    "04006381333931": [
        *("4006381333931", "04006381333931", "EAN-13: 4 006381 333931", "EAN13 4006381333931"),
        *("'4006381333931", "4006381333931.0", 4006381333931, Decimal("4006381333931.0")),
    ],
    "00036000291452": ["036000291452", "0 36000 29145 2", "36000291452", 36000291452],
    "00000096385074": ["96385074", 96385074],
    "09780306406157": ["978-0-306-40615-7", "ISBN-10: 0306406152", "0306406152 / 9780306406157"],
    "09780804429573": ["0-8044-2957-X"],
}


@pytest.mark.parametrize(("gtin", "spellings"), SPELLINGS.items())
def test_every_spelling_gives_the_same_14_digits(gtin, spellings):
    assert [read_gtin(spelling) for spelling in spellings] == [gtin] * len(spellings)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("4006381333932", "check digit"),
        ("0000000000000", "all zeros"),
        ("123456789", "has 9 digits"),
        ("4.00638E+12", "spreadsheet"),
        ("Does not apply", "no GTIN"),
        (True, "no GTIN"),
        ("4006381333931, 036000291452", "several"),
    ],
)
def test_refuses(text, reason):
    with pytest.raises(InvalidValue, match=reason):
        read_gtin(text)
