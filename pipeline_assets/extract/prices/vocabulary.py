"""Patterns for money, and for classes and labels that mark a price as current, old or other."""

import re

_CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HRK HUF IDR ILS INR JPY "
    "KES KRW KWD LKR MAD MXN MYR NGN NOK NZD PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TRY TWD "
    "UAH USD VND ZAR"
)
_NAMES = "kr Kr zł Kč Ft lei Lei LEI Rs Rp RM R TL kn Fr KSh Dhs Euro euro руб р грн лв đ ر.س د.إ"
_SYMBOL = (
    r"(?:\b[A-Z]{1,3} ?)?\$|[¢-¥₠-₿฿৳﷼￥元円원]|(?<![^\W\d])(?:"
    + "|".join(map(re.escape, f"{_CODES} {_NAMES}".split()))
    + r")(?![^\W\d])\.?"
)
_NUMBER = r"\d(?:[\d.,'’]|\s(?=\d{3}(?!\d)))*(?:[-–]{1,2}(?!\s?[\d$€£]))?"

SYMBOL = re.compile(_SYMBOL)
NUMBER = re.compile(_NUMBER)
MONEY = re.compile(
    rf"(?:{_SYMBOL})\s?{_NUMBER}(?:\s?(?:{_CODES.replace(' ', '|')})\b)?"
    rf"|(?!\d+\s[$£]\d){_NUMBER}\s?(?:{_SYMBOL})(?:\d\d\b)?"
)

PRICE_CLASS = re.compile(r"price|preis|prix|precio|prezzo|pre[cç]o|prijs|pris\b|cena|fiyat|amount")
# `has-old-price` says what a box holds, not what it is.
_STATE_CLASS = re.compile(r"(?<![a-z])(?:has|with|no|free)[-_]\S+")
SALE_CLASS = re.compile(r"sale|special|final|current|now|new|deal|promo|discounted|reduced|offer")
FORMER_CLASS = re.compile(
    r"(?<![a-z])(?:old|was|rrp|msrp|uvp|before|previous|barre)(?:price)?(?![a-z])|price(?:old|was)"
    r"|strike|line-?through|crossed|compare|(?:list|original|retail)[-_ ]*price"
    r"|price[-_ ]*(?:original|standard)"
)
OTHER_CLASS = re.compile(
    r"shipping|delivery|saving|(?<![a-z])save(?![a-z])|discount[-_ ]amount|install?ment|parcel"
    r"|financ|monthly|klarna|afterpay|per[-_ ]?unit|coupon|warranty|loyalty|points|banner"
)

FORMER_LABEL = re.compile(
    r"(?:\b(?:was|rrp|r\.r\.p|msrp|m\.?r\.?p|uvp|pvpr|statt|antes|avant|compare at|originally"
    r"|(?:list|old|original|retail|previous) price|prix conseillé|prezzo consigliato|adviesprijs)"
    r"|\b(?:(?:starting|opening) (?:price|bid)|startpreis|mise à prix)"
    r"|原價|原价|定価)\W*$"
)
PRICE_LABEL = re.compile(r"(?:price|preis|prix|precio|prezzo|preço|prijs|cena|цена|價|价|価格)\W*$")
OTHER_BEFORE = re.compile(
    r"\b(?:sav(?:e|ings?)|shipping|delivery|postage|orders?|over|above|spend|up to|extra|deposit"
    r"|(?:payments|install?ments) of|\d+ ?x|versand\w*|spar\w+|ersparnis|livraison|économi\w+"
    r"|envío|ahorr\w+|spedizione|risparmi\w*|frete|verzend\w+|total|basket|cart)\b(?:\W+\w+){0,2}\W*$"
    r"|(?:^|\s)[+−]\s?$|^[-–]$"
)
OTHER_AFTER = re.compile(
    r"\W{0,3}(?:off\b|discount|cashback|(?:for )?(?:shipping|delivery|postage)$|de descuento|rabatt"
    r"|(?:a|per|pro|par|al|por) (?:mo|mes|week|kg|100))"
    r"|\s?/\s?(?:mo|mes|mth|wk|week|kg|\d+ ?(?:g|ml|kg|l)\b|l\b|oz|ounce|count)"
)
SALE_LABEL = re.compile(r"\b(?:now|sale|deal|our|special|jetzt|ahora|por)\b")
TAX_LABEL = re.compile(r"\b(?:vat|tax|gst|mwst|btw|iva|ht|ttc|netto|brutto|excl?|incl?)\b")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def normalise_names(names: str) -> str:
    """Class names or keys, ready for the `_CLASS` patterns: `oldPrice` becomes `old-price`."""
    return _STATE_CLASS.sub("", _CAMEL_HUMP.sub("-", names).lower())


def shown_symbol(text: str) -> str | None:
    symbol = SYMBOL.search(text)
    return symbol[0] if symbol else None
