"""Patterns for the words around an amount that say what kind of amount it is."""

import re


def _before(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{words})[ :.]*$", re.IGNORECASE)


def _after(words: str) -> re.Pattern[str]:
    return re.compile(rf"[ (*]*(?:{words})(?![^\W\d])", re.IGNORECASE)


RANGE = re.compile(r"[-–—~]+|\.{2,}|…|to|and|bis|à|a|al|tot|till?|do|až|до|至|到", re.IGNORECASE)
# A spaced dash after a word is punctuation: "Blue - $5".
MINUS_BEFORE = re.compile(r"[-–]$|^[ (]*[-–] $|[:(] ?[-–] $")

PRICE_BEFORE = _before(
    r"price\w*|from|only|now|cost|total|preis|ab|nur|prix|dès|à partir de|precio|desde|preço"
    r"|prezzo|da|prijs|vanaf|pris|från|fra|hinta|cena|od|ár|preț|pret|fiyat\w*|цена|ціна|от|від"
    r"|τιμή|harga|giá|ราคา|السعر|قیمت|מחיר|价格|價格|価格|가격|mrp|rrp|msrp"
)
OLD_BEFORE = _before(
    r"was|were|rrp|msrp|m\.?r\.?p|reg|originally|compare at|list"
    r"|(?:list|regular|original|old|retail|previous) price(?: was)?"
    r"|statt|uvp|vorher|bisher|(?:alter|normaler|regulärer) preis|au lieu de|avant"
    r"|prix (?:initial|habituel|conseillé)|antes|precio habitual|anziché|invece di|adviesprijs"
    r"|běžná cena|původní cena|cena regularna|старая цена|было"
)
CURRENT_BEFORE = _before(
    r"now(?: only)?|(?:sale|special|current|offer) price(?: is)?|jetzt(?: nur)?|ahora|maintenant"
)
NO_PRICE_BEFORE = _before(
    r"save(?: up to)?|savings?(?: of)?|discount(?: of)?|sie sparen|du sparst|spare|ersparnis"
    r"|économisez|ahorras?|risparmi[ao]?|bespaar|economize|скидка|экономия"
    r"|orders?(?: over| above| of)?|spend|(?:payments|instal?lments) of"
    r"|free (?:shipping|delivery) (?:over|above|from)|versandkostenfrei ab|gratuite dès"
    r"|(?:^ ?[x×]|cuotas|parcelas)(?: sem juros| sin interés)?(?: de)?"
    r"|up to|under|less than|bis zu|jusqu'à|hasta"
)
NO_PRICE_AFTER = _after(
    r"off|(?:discount|savings?|cashback|rabatt|sparen)(?! ?:| price)"
    r"|de (?:descuento|desconto|réduction|remise)|di sconto|korting"
)
EXTRA_BEFORE = re.compile(r"(?:\+|\b(?:plus|zzgl\.?|dont|shipping:|delivery:)) ?$", re.IGNORECASE)
UNIT_AFTER = _after(
    r"(?:/|per |pro |je |le |al ) ?(?:kg|kilo|g|l|litre|liter|ml|oz|fl oz|lb|count)"
)
NET_AFTER = _after(
    r"(?:ex|exc|excl|excluding|exkl|zzgl|ohne)\.? (?:vat|tax|gst|mwst|btw|moms)(?! ?:)"
    r"|(?:ht|netto|bez dph)(?! ?:)"
)
MEASURE_AFTER = _after(
    r"[kmc]?[gml]|oz|lbs?|ft|in(?! )|pcs?|stk|шт|[gmt]b|x|c|ct|p|st|nd|rd|th|件|個"
)
FILLER = re.compile(
    r"\b(?:each|only|(?:inc|incl|inkl|ex|excl|exkl|plus)\.? \w+|per \w+)\b|/ ?\w+", re.IGNORECASE
)
FREE = re.compile(
    r"\W*(?:free|gratis|grátis|gratuite?|gratuito|kostenlos|zdarma|бесплатно|無料|免费)\W*",
    re.IGNORECASE,
)
