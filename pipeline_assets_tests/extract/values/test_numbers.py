from decimal import Decimal

import pytest

from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.numbers import read_decimal, read_int


@pytest.mark.parametrize(
    ("raw", "locale", "expected"),
    [
        ("22", None, 22),
        ("In stock (22 available)", None, 22),
        ("1,299 reviews", None, 1299),
        ("1.299", "de", 1299),
        ("Low: −4", None, -4),
        ("SKU-12", None, 12),
        ("5 out of 5", None, 5),
        ("٤٢", None, 42),
        (Decimal("3.0"), "de", 3),
    ],
)
def test_int(raw, locale, expected):
    assert read_int(raw, locale) == expected


@pytest.mark.parametrize(
    ("raw", "reason"),
    [("4.5", "whole"), ("1.299", "ambiguous"), ("9" * 19, "too large"), (True, "true or false")],
)
def test_int_refusals(raw, reason):
    with pytest.raises(InvalidValue, match=reason):
        read_int(raw, None)


@pytest.mark.parametrize(
    ("raw", "locale", "expected"),
    [
        ("-4.5", None, "-4.5"),
        ("3,5 kg", None, "3.5"),
        (".5", None, "0.5"),
        ("No.5", None, "5"),
        ("-$5", None, "-5"),
        ("50 m²", None, "50"),
        ("1,299", "de_DE", "1.299"),
        (Decimal("1.299"), "de_DE", "1.299"),
    ],
)
def test_decimal(raw, locale, expected):
    assert read_decimal(raw, locale) == Decimal(expected)


@pytest.mark.parametrize(
    ("reason", "texts"),
    [
        ("ambiguous", ["1,299", "1.299"]),
        ("several numbers", ["4.5 out of 5", "10-20", "10:10", "1 a 2" * 100_000]),
        ("in digits", ["1.2k", "3 million", "1½", "10³", "1e3", "3万"]),
        ("separators", ["v1.2.3", "5'11"]),
        ("dash", ["- 5"]),
        ("no number", ["none", ". " * 500_000]),
        ("too many digits", ["1" * 500_000, "1" + " 000" * 100_000]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_decimal_refusals(reason, texts):
    for text in texts:
        with pytest.raises(InvalidValue, match=reason):
            read_decimal(text, None)


def test_a_decimal_may_be_written_as_statistical_programs_do():
    texts = ["1e+05", "-1.5e-05", "1,2345E+03"]
    assert [read_decimal(text, None) for text in texts] == [100000, Decimal("-0.000015"), 1234.5]
