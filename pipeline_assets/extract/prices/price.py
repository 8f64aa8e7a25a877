"""The `price` type: an exact amount and its ISO 4217 currency."""

import re
from decimal import Decimal
from typing import NamedTuple

from pipeline_assets.extract.prices.currencies import (
    decimal_places,
    has_thousandths,
    home_decimal_mark,
    lookup_sign,
    resolve_currency,
)
from pipeline_assets.extract.prices.mentions import Mention, priced_mentions, refuse_if_unclear
from pipeline_assets.extract.prices.picker import Candidate, pick, standing
from pipeline_assets.extract.prices.roles import Roles
from pipeline_assets.extract.prices.vocabulary import FREE, Role
from pipeline_assets.extract.values.invalid import InvalidValue, Raw
from pipeline_assets.extract.values.locales import decimal_mark
from pipeline_assets.extract.values.numerals import (
    is_ambiguous,
    normalise,
    numeral_value,
    structured_value,
)

_MAX_TEXT_LENGTH = 500
_SEVERAL_PRICES = "holds several prices: narrow the selector to one"
_SAME_ITEM = frozenset(
    {Role.FORMER, Role.REGULAR, Role.PRICE, Role.QUALIFIED, Role.WORDED, Role.NEUTRAL}
)
_ASIDES = frozenset({Role.CONVERTED, Role.UNIT})
# Nearly every price: two decimals or none, which read the same in any locale, and perhaps a sign.
_ORDINARY = re.compile(
    r"(?:([^\d\s.,]{1,3})\s?)?"
    r"([0-9]{1,12}|[1-9][0-9]{0,2}(?:([.,])[0-9]{3})(?:\3[0-9]{3}){0,3})"
    r"(?:(?!\3)[.,]([0-9]{2}))?"
    r"(?(1)|(?:\s?([^\d\s.,]{1,3}))?)"
)
_LOST_SEPARATOR = re.compile(r"\d{4,}[.,]\d{3}")


class Price(NamedTuple):
    amount: Decimal
    currency: str | None


def read_price(
    raw: Raw,
    locale: str | None = None,
    currency: str | None = None,
    minor_units: int | None = None,
) -> Price:
    """Parse a price. `currency`, a code or a symbol, applies if the text's is missing or shared."""
    if not isinstance(raw, str):
        price = Price(structured_value(raw), resolve_currency(None, currency, locale))
        if price.amount < 0:
            raise InvalidValue("is negative")
    else:
        price = _ordinary_price(raw, locale, currency) or _price_in_text(raw, locale, currency)
    return _from_minor_units(price, minor_units, isinstance(raw, str)) if minor_units else price


def _ordinary_price(text: str, locale: str | None, currency: str | None) -> Price | None:
    match = _ORDINARY.fullmatch(text)
    if match is None:
        return None
    prefix, whole, group, cents, suffix = match.groups()
    if group and not cents:
        return None
    sign = None
    if spelling := prefix or suffix:
        sign = lookup_sign(spelling, locale)
        if sign is None or sign.hundredths:
            return None
    digits = whole.replace(group, "") if group else whole
    return Price(Decimal(f"{digits}.{cents or ''}"), resolve_currency(sign, currency, locale))


def _price_in_text(raw: str, locale: str | None, currency: str | None) -> Price:
    text = normalise(raw)
    if len(text) > _MAX_TEXT_LENGTH:
        raise InvalidValue("is too long to be a price: narrow the selector")
    if FREE.fullmatch(text):
        return Price(Decimal(0), resolve_currency(None, currency, locale))
    mentions = {
        _candidate(mention, roles, locale, currency): mention
        for mention, roles in priced_mentions(text, locale)
    }
    chosen = _chosen(list(mentions))
    for candidate in chosen:
        refuse_if_unclear(mentions[candidate])
    prices = [_price(mentions[candidate], locale, currency) for candidate in chosen]
    codes = {candidate.currency for candidate in chosen if mentions[candidate].sign} - {None}
    if len(codes) > 1:
        raise InvalidValue(_SEVERAL_PRICES)
    return Price(prices[0].amount, codes.pop() if codes else prices[0].currency)


def _candidate(mention: Mention, roles: Roles, locale: str | None, code: str | None) -> Candidate:
    try:
        return Candidate(*_price(mention, locale, code), roles)
    except InvalidValue:
        # It matters only if this is the price, and then it is raised again.
        return Candidate(None, None, roles)


def _chosen(candidates: list[Candidate]) -> list[Candidate]:
    """The mentions of the selling price."""
    if all(Role.NO_PRICE in candidate.roles for candidate in candidates):
        raise InvalidValue("holds a saving, an instalment or a threshold, not a price")
    if len(candidates) == 1:
        return candidates
    choice = pick(candidates)
    # Zero is a template that was never filled in: "Was $25, now $0.00".
    if choice is None or choice.shown is None or choice.amount == 0:
        raise InvalidValue(_SEVERAL_PRICES)
    if Role.FORMER in choice.shown.roles and any(c.amount != choice.amount for c in candidates):
        raise InvalidValue("holds a former price and a saving or the like, but not the price")
    # In "$30 RRP $20" the label follows its amount, and the lower "old" price gives that away.
    if choice.amount and any(
        other.amount and other.amount < choice.amount and other.roles <= _SAME_ITEM
        for other in candidates
    ):
        raise InvalidValue(_SEVERAL_PRICES)
    least = standing(choice.shown, candidates)
    return [
        candidate
        for candidate in candidates
        if candidate.amount == choice.amount and candidate.roles.isdisjoint(_ASIDES)
        if standing(candidate, candidates) >= least
    ] or [choice.shown]


def _price(mention: Mention, locale: str | None, currency: str | None) -> Price:
    sign = mention.sign
    code = resolve_currency(sign, currency, locale)
    mark = _decimal_mark(mention, code, locale) if is_ambiguous(mention.numeral) else None
    amount = numeral_value(mention.numeral, mark)
    if code and _LOST_SEPARATOR.fullmatch(mention.numeral) and not has_thousandths(code):
        raise InvalidValue("has three decimals, which its currency never has")
    if sign and sign.hundredths:
        # "1500p" may as well be roubles with a Latin "p", unless the source is known to be British.
        is_british = locale == "en_GB" or resolve_currency(None, currency, locale) == "GBP"
        if amount >= 1000 and not is_british:
            raise InvalidValue("may or may not be in cents or pence: set `currency`")
        amount = amount.scaleb(-2)
    return Price(amount, code)


def _decimal_mark(mention: Mention, code: str | None, locale: str | None) -> str | None:
    """For a numeral like `1.299`: the locale decides, or else how its currency is written."""
    separator = mention.numeral[-4]
    as_thousands = "," if separator == "." else "."
    sign = mention.sign
    likely = code or (sign.codes[0] if sign and sign.codes else None)
    if likely is None and sign is None:
        return decimal_mark(locale) if locale else None
    whole_units_only = likely is None or not has_thousandths(likely)
    if locale:
        if whole_units_only and decimal_mark(locale) == separator:
            raise InvalidValue("has three decimals by `locale`, which its currency never has")
        return decimal_mark(locale)
    if likely is None or whole_units_only:
        return as_thousands
    if decimal_places(likely) == 3:
        return "." if separator == "." and code else None
    # "€1,299" is how English writes it, while "1,299 €" and "1,299 $" may be a price per litre.
    if separator == "," and likely == "EUR" and mention.sign_leads and mention.sign_touches:
        return as_thousands
    if separator == "," and likely == "USD" and not code and not mention.sign_leads:
        return None
    return as_thousands if home_decimal_mark(likely) == as_thousands else None


def _from_minor_units(price: Price, minor_units: int, was_text: bool) -> Price:
    amount = price.amount
    # "19.00" is already in major units; the JSON number 1900.0 is not.
    has_decimals = amount != int(amount) or (was_text and "." in str(amount))
    if has_decimals:
        raise InvalidValue("has decimals, though `minor_units` says that it is a count of cents")
    return Price(Decimal(f"{int(amount)}E{-minor_units}"), price.currency)
