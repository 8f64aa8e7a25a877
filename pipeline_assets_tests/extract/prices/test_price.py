import json
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from pipeline_assets.extract.prices.currencies import read_currency
from pipeline_assets.extract.prices.price import Price, read_price
from pipeline_assets.extract.values.invalid import InvalidValue

LABELLED = Path(__file__).resolve().parents[4] / "shared/data/prices/prices.jsonl"


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("£51.77", "51.77", "GBP"),
        ("$1,299.00", "1299", None),
        ("1.299,00 €", "1299", "EUR"),
        ("1 299,00 zł", "1299", "PLN"),
        ("CHF 1’299.00", "1299", "CHF"),
        ("₹1,29,900", "129900", "INR"),
        ("$1,299", "1299", None),
        ("1.299 €", "1299", "EUR"),
        ("€1,299", "1299", "EUR"),
        ("Rp 31.500", "31500", "IDR"),
        ("KD 1.250", "1.25", "KWD"),
        ("$0.125", "0.125", None),
        (",89 €", "0.89", "EUR"),
        ("99¢", "0.99", None),
        ("50p", "0.50", "GBP"),
        ("$5 c/u", "5", None),
        ("£5 p/m", "5", "GBP"),
        ("Rs.99", "99", None),
        ("Rs. 1,299.00/-", "1299", None),
        ("1.899,-", "1899", None),
        ("19€99", "19.99", "EUR"),
        ("$19⁹⁹", "19.99", None),
        ("$119. 95", "119.95", None),
        ("19 ,99 €", "19.99", "EUR"),
        ("１，２９９円", "1299", "JPY"),
        ("١٢٬٣٤٥٫٦٧ ر.س", "12345.67", "SAR"),
        ("US $5", "5", "USD"),
        ("$5 CAD", "5", "CAD"),
        ("140,00 pln", "140", "PLN"),
        ("0,00 €", "0", "EUR"),
        ("Free!", "0", None),
    ],
)
def test_spellings(text, amount, currency):
    assert read_price(text) == Price(Decimal(amount), currency)


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("2 pairs from $349", "349"),
        ("Xbox Series X $499", "499"),
        ("129,00 € (-15%)", "129"),
        ("Was $120.00 Now $60.00", "60"),
        ("$120 Now $60", "60"),
        ("$20 RRP $30", "20"),
        ("$15 (save $5)", "15"),
        ("$20 + $4.99 shipping", "20"),
        ("$20 Free shipping over $50", "20"),
        ("R$ 528,00 ou 12x de R$ 44,00", "528"),
        ("£2.50 £5.00/kg", "2.50"),
        ("£10.00 ex VAT £12.00 inc VAT", "12"),
        ("AED 8000 (USD 2179)", "8000"),
        ("$19.99$19.99", "19.99"),
        ("RRP £20", "20"),
        ("Price 29", "29"),
    ],
)
def test_the_price_among_other_numbers(text, amount):
    assert read_price(text).amount == Decimal(amount)


@pytest.mark.parametrize(
    ("reason", "texts"),
    [
        ("ambiguous", ["£3.350", "$1.299", "1,299 €", "129.900", "12,500 DT"]),
        ("range", ["$10 - $20", "$10-20", "10€–20€", "From 26 to 50 €", "US $5 - US $9"]),
        ("no amount", ["Free shipping", "40% OFF", "Call us"]),
        ("negative", ["-$5.00", "$-5", "−5 €", "- $44.99", "-5.00"]),
        ("several prices", ["$30 $20", "29.99 $19.99", "$30 RRP $20", "Was $25 Now $0.00"]),
        ("several prices", ["5 руб. 50 коп.", "10 € / 19,56 лв."]),
        (
            "side by side",
            ["$19 99", "19 99 €", "$ 1, 299", "19 €99", "1299 000 €", "$349 100 sold"],
        ),
        ("not a price", ["Save $5", "$5 off", "12x R$ 44,00", "Free shipping on orders $49+"]),
        ("in digits", ["$1.5M", "$5k", "$2 million", "3万円", "10 тыс. руб", "$1e5"]),
        ("nothing marks it", ["Only 3 left", "4.5 stars", "July, 2004", "1.50 kg", "24 ct"]),
        ("separators", ["15.08.2017", "$12,34,56"]),
        ("two currencies", ["€5 USD"]),
        ("three decimals", ["Rp1299.000"]),
        ("cents or pence", ["1500p."]),
        ("too long", ["$1 " * 100_000]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(reason, texts):
    for text in texts:
        with pytest.raises(InvalidValue, match=reason):
            read_price(text)


@pytest.mark.parametrize(
    ("text", "locale", "setting", "amount", "currency"),
    [
        ("£3.350", "en_GB", None, "3.35", "GBP"),
        ("3.350 €", "de_DE", None, "3350", "EUR"),
        ("1,799 €", "de", None, "1.799", "EUR"),
        ("19.99", "de_DE", None, "19.99", None),
        ("$1.299", "es_CL", None, "1299", "CLP"),
        ("$1.299", None, "CLP", "1299", "CLP"),
        ("$5", "en_CA", None, "5", "CAD"),
        ("$5", "en_CA", "USD", "5", "USD"),
        ("$5", "en", None, "5", None),
        ("$5", None, "EUR", "5", None),
        ("€5", "en_US", "USD", "5", "EUR"),
        ("£5", None, "EGP", "5", "EGP"),
        ("5 kr", "sv", None, "5", "SEK"),
        ("5", None, "€", "5", "EUR"),
        ("5", "en_AU", "$", "5", "AUD"),
        ("1500p", "en_GB", None, "15", "GBP"),
    ],
)
def test_locale_and_currency_settings(text, locale, setting, amount, currency):
    assert read_price(text, locale, setting) == Price(Decimal(amount), currency)


def test_a_locale_that_the_currency_contradicts_is_refused():
    with pytest.raises(InvalidValue, match="three decimals"):
        read_price("Rp 31.500", "en_US")


def test_structured_numbers_ignore_the_locale():
    assert read_price(Decimal("1.299"), "de_DE", "EUR") == Price(Decimal("1.299"), "EUR")


@pytest.mark.parametrize("raw", [True, -5, Decimal("NaN"), Decimal("1E+999999")])
def test_structured_values_that_are_no_price(raw):
    with pytest.raises(InvalidValue):
        read_price(raw)


@pytest.mark.parametrize("raw", ["277666", 277666, Decimal("277666.0")])
def test_minor_units(raw):
    assert read_price(raw, minor_units=2).amount == Decimal("2776.66")


@pytest.mark.parametrize("raw", ["19.00", Decimal("19.99")])
def test_minor_units_are_not_applied_to_a_major_amount(raw):
    with pytest.raises(InvalidValue, match="minor_units"):
        read_price(raw, minor_units=2)


@pytest.mark.parametrize(
    ("text", "locale", "code"),
    [
        ("usd", None, "USD"),
        ("try", None, "TRY"),
        ("zł", None, "PLN"),
        ("Prices in EUR (€)", None, "EUR"),
        ("kr", "da_DK", "DKK"),
        ("kr", None, None),
        ("EUR or USD", None, None),
        ("Add to cart", None, None),
    ],
)
def test_read_currency(text, locale, code):
    assert read_currency(text, locale) == code


def test_an_ordinary_price_does_not_load_babel():
    program = (
        "import sys; from pipeline_assets.extract.prices.price import read_price;"
        "read_price('£51.77'); sys.exit('babel' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.skipif(not LABELLED.exists(), reason="../shared/data/prices is absent")
def test_labelled_strings():
    verdicts = Counter()
    for row in map(json.loads, LABELLED.read_text("utf-8").splitlines()):
        if row["xfail"]:
            continue
        label = row["expected_amount"] and Decimal(row["expected_amount"])
        try:
            verdicts["right" if read_price(row["raw"] or "").amount == label else "wrong"] += 1
        except InvalidValue:
            verdicts["right" if label is None else "refused"] += 1
    assert verdicts["right"] / verdicts.total() >= 0.98
    assert verdicts["wrong"] / verdicts.total() < 0.003
