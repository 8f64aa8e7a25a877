"""What CLDR formats, the readers read back."""

import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

from babel import Locale
from babel.dates import format_date
from babel.numbers import (
    format_currency,
    format_decimal,
    get_currency_precision,
    get_territory_currencies,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_assets.extract.prices.price import Price, read_price
from pipeline_assets.extract.values.dates import read_date
from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.numbers import read_decimal, read_int

LOCALES = """
    ar_AE ar_EG ar_KW ar_SA ar_TN bg_BG bn_BD cs_CZ da_DK de_AT de_CH de_DE el_GR en_AU en_CA en_GB
    en_IN en_US en_ZA es_AR es_CL es_ES es_MX fa_IR fi_FI fr_CA fr_CH fr_FR he_IL hi_IN hu_HU id_ID
    is_IS it_IT ja_JP ko_KR lt_LT lv_LV mr_IN my_MM nb_NO ne_NP nl_NL pl_PL pt_BR pt_PT ro_RO ru_RU
    sv_SE th_TH tr_TR uk_UA vi_VN zh_CN zh_TW
""".split()
ZEROS = {"arab": "٠", "arabext": "۰", "beng": "০", "deva": "०", "mymr": "၀"}
NOW = datetime(2026, 3, 10, tzinfo=UTC)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=500)
locales = st.sampled_from(LOCALES)
counts = st.integers(0, 9).flatmap(lambda digits: st.integers(0, 10 ** (digits + 1)))


def in_local_digits(text: str, locale: str) -> str:
    """Babel writes a script's separators, but leaves the digits Latin."""
    zero = ord(ZEROS.get(Locale.parse(locale).default_numbering_system, "0"))
    return "".join(
        chr(zero + unicodedata.digit(each)) if each.isdecimal() else each for each in text
    )


def formatted_price(count: int, locale: str, foreign: str | None) -> tuple[str, Price]:
    code = foreign or get_territory_currencies(locale[-2:], NOW.date())[0]
    amount = Decimal(count).scaleb(-get_currency_precision(code))
    text = format_currency(amount, code, locale=locale, numbering_system="default")
    return in_local_digits(text, locale), Price(amount, code)


@seeded
@given(counts, locales, st.sampled_from([None, None, "EUR", "GBP", "CHF"]))
def test_a_price_reads_back_with_its_locale(count, locale, foreign):
    text, price = formatted_price(count, locale, foreign)
    assert read_price(text, locale) == price


@seeded
@given(counts, locales)
def test_without_its_locale_a_price_is_right_or_refused(count, locale):
    text, price = formatted_price(count, locale, None)
    with suppress(InvalidValue):
        assert read_price(text).amount == price.amount


@seeded
@given(counts, st.integers(0, 3), st.sampled_from([1, -1]), locales)
def test_a_number_reads_back(count, places, sign, locale):
    number = Decimal(sign * count).scaleb(-places)
    text = format_decimal(number, locale=locale, numbering_system="default")
    assert read_decimal(in_local_digits(text, locale), locale) == number


@seeded
@given(
    st.dates(date(1990, 1, 1), date(2040, 1, 1)),
    st.sampled_from(["short", "medium", "long", "full"]),
    locales,
)
def test_a_date_reads_back(day, length, locale):
    text = in_local_digits(format_date(day, length, locale), locale)
    assert read_date(text, locale, "UTC", NOW) == day


@seeded
@given(st.text("0123456789٣.,' ٫-–$€¢%()/:²½kpRx", min_size=1, max_size=14), st.none() | locales)
def test_noise_is_read_or_refused(text, locale):
    with suppress(InvalidValue):
        assert read_price(text, locale).amount >= 0
    with suppress(InvalidValue):
        assert read_decimal(text, locale).is_finite()
    with suppress(InvalidValue):
        assert isinstance(read_int(text, locale), int)
