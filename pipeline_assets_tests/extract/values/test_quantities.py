from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.quantities import read_quantity
from pipeline_assets.extract.values.units import unit_of_number
from pipeline_assets.sources.unit_names import UNITS, symbol

READ = [
    ("6 x 330 ml", "l", None, "1.98"),
    ("Cola Zero 24×0,33L Dosen", "l", None, "7.92"),
    ("2 x 6 x 33cl", "l", None, "3.96"),
    ("330ml x 6", "l", None, "1.98"),
    ("330mlx6", "l", None, "1.98"),
    ("6 cans x 330 ml", "l", None, "1.98"),
    ("6 pcs x 330 ml", "l", None, "1.98"),
    ("6 Flaschen à 0,5 Liter", "l", "de_DE", "3"),
    ("6 bottles of 75 cl", "ml", None, "4500"),
    ("6 x 330 ml (1.98 l)", "l", None, "1.98"),
    ("500g (4 x 125g)", "g", None, "500"),
    ("Creme 750 g (1 kg = 6,65 €)", "g", "de_DE", "750"),
    ("12 Fl. Oz (Pack of 12)", "ml", "en_US", "4258.588257"),
    ("1 pint", "ml", "en_GB", "568.26125"),
    ("12 fl oz", "fl oz", None, "12"),
    ("12 fl oz (355 ml)", "ml", None, "355"),
    ("500 g", "kg", None, "0.5"),
    ("Flour 1KG", "g", None, "1000"),
    ("1.500 kg", "g", "de_DE", "1500000"),
    ("1.500 kg", "g", "en_GB", "1500"),
    ("1 500 g", "kg", "fr_FR", "1.5"),
    ("Net wt 16 oz (454 g)", "g", None, "454"),
    ("500g/1.1lb", "kg", None, "0.5"),
    ("1 lb 4 oz", "oz", None, "20"),
    ("1 lb 454 g", "g", None, "454"),
    ("1½ lbs", "oz", None, "24"),
    ("1 1/2 lb", "oz", None, "24"),
    ("3/4 in", "mm", None, "19.05"),
    ("5'10\"", "cm", None, "177.8"),
    ("55-inch TV", "cm", None, "139.7"),
    ("Coffee 250 g, €1.20 per 100 g", "g", None, "250"),
    ("Kaffee 250 g (1,20 € / 100 g)", "g", "de_DE", "250"),
    ("Paper 80 g/m², 2.5 kg", "kg", None, "2.5"),
    ("Wine 13% vol 2019 75cl", "l", None, "0.75"),
    ("Shampoo 2 in 1, 400 ml", "l", None, "0.4"),
    ("Молоко 930 мл", "l", "ru_RU", "0.93"),
    ("500 Gramm", "kg", "de_DE", "0.5"),
    ("牛乳５００ｍｌ入り", "l", "ja_JP", "0.5"),
    ("85 m²", "m2", None, "85"),
    ("1,200 sq. ft.", "m²", "en_US", "111.483648"),
    ("1h 30m", "min", None, "90"),
    ("1 TB", "GB", None, "1000"),
    ("5 mW", "W", None, "0.005"),
    ("5 MW", "kW", None, "5000"),
    ("-40 °F", "°C", None, "-40"),
    ("12 pcs", "piece", None, "12"),
    ("Socks, pack of 6", "piece", None, "6"),
    ("6 x 330 ml", "piece", None, "6"),
    ("6 pcs x 330 ml", "piece", None, "6"),
    ("3 x 12 pcs", "piece", None, "36"),
    (12, "piece", None, "12"),
]
REFUSED = [
    ("500", "g", "no unit"),
    (500, "g", "no unit"),
    ("large", "g", "no number"),
    ("500 g", "l", "measures mass"),
    ("85 m²", "m", "measures area"),
    ("1.500 kg", "g", "locale"),
    ("12 fl oz", "l", "US and the UK"),
    ("500-600 g", "g", "range"),
    ("500 g - 1 kg", "g", "several"),
    ("500 g + 20% free", "g", "another number"),
    ("Shampoo 250 ml and rinse 250 ml", "l", "several"),
    ("10 x 20 cm", "cm", "dimensions"),
    ("20cm x 20cm", "cm", "several"),
    ("1h30", "min", "another number"),
    ("1m20", "cm", "another number"),
    ("Buns 6 pack 300 g", "g", "pack size"),
    ("6x Cola 330 ml", "l", "pack size"),
    ("24 cans 330ml", "l", "pack size"),
    ("Twin pack 250 ml", "l", "pack size"),
    ("1:30 h", "min", "range"),
    ("<1 g", "g", "limit"),
    ("No. 5 100 ml", "ml", "two numbers"),
    ("Phone 15 128 GB", "GB", "two numbers"),
    ("€2.99 per 100 g", "g", "no unit"),
    ("5 in stock", "cm", "no unit"),
    ("5 mw", "W", "may be"),
    ("-5 kg", "kg", "negative"),
    ("1 g " * 1000, "g", "over 2,000"),
    ("9" * 50 + " kg", "g", "too many digits"),
]


@pytest.mark.parametrize(("text", "unit", "locale", "amount"), READ)
def test_reads(text, unit, locale, amount):
    assert str(read_quantity(text, unit, locale)) == amount


@pytest.mark.parametrize(("text", "unit", "reason"), REFUSED, ids=lambda value: str(value)[:30])
def test_refuses(text, unit, reason):
    with pytest.raises(InvalidValue, match=reason):
        read_quantity(text, unit, None)


def test_every_unit_converts_to_the_others_of_its_dimension_and_back():
    first = {}
    for name, unit in UNITS.items():
        other = symbol(first.setdefault(unit.dimension, name))
        there = read_quantity(f"7 {symbol(name)}", other, "en_US")
        back = read_quantity(f"{there:.7f} {other}".replace(".0000000", ""), symbol(name), "en_US")
        assert abs(back - 7) < Decimal("0.0001"), name


@given(st.lists(st.sampled_from([*"0126 x/-+.,(½'", "g", "kg", " ml", "pcs", "pack of "])))
def test_any_text_is_read_or_refused(parts):
    for unit in ("g", "piece", "cm"):
        try:
            assert read_quantity("".join(parts), unit, None) >= 0
        except InvalidValue as reason:
            assert str(reason)


def test_only_a_unit_of_measure_counts_as_a_numbers_unit():
    texts = ["500 g", "500 grams", "1kg", "3 reviews", "5 in stock", "12 pcs", "7"]
    assert [unit_of_number(text, None) for text in texts] == [
        *("gram", "gram", "kilogram"),
        *[None] * 4,
    ]
