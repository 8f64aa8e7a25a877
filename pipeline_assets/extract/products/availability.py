"""Availability as a member of schema.org's ItemAvailability."""

import re

from pipeline_assets.extract.products.node import term

# For each value, whether the product can be bought now.
IN_STOCK = {
    "InStock": True,
    "InStoreOnly": True,
    "LimitedAvailability": True,
    "OnlineOnly": True,
    "BackOrder": False,
    "Discontinued": False,
    "MadeToOrder": False,
    "OutOfStock": False,
    "PreOrder": False,
    "PreSale": False,
    "Reserved": False,
    "SoldOut": False,
}
_SPELLINGS = {name.lower(): name for name in IN_STOCK} | {
    "oos": "OutOfStock",
    "availablefororder": "BackOrder",
}
_SOLD_OUT = re.compile(
    r"(?:currently |temporarily )?(?:out of stock|unavailable|not available)"
    r"|sold out|no longer available|(?:derzeit )?nicht (?:verfügbar|lieferbar|auf lager)"
    r"|ausverkauft|(?:actuellement )?indisponible|(?:en )?rupture de stock|épuisé|agotado"
    r"|no disponible|(?:attualmente )?non disponibile|esaurito|esgotado|indisponível|uitverkocht"
    r"|niet op voorraad|niedostępny|нет в наличии|在庫切れ"
    r"|not in stock|sin stock|sem estoque|brak w magazynie|vyprodáno|není skladem|stoc epuizat"
    r"|slutsåld|slut i lager|udsolgt|utsolgt|loppuunmyyty|elfogyott|tükendi|stokta yok"
    r"|немає в наявності|εξαντλήθηκε|売り切れ|품절|缺货|已售完"
)
_SOON = r"soon|bald|demnächst|bientôt|pronto|próximamente|presto|em breve|binnenkort|wkrótce|скоро"
_STOCKED = (
    r"(?:in|en|em) (?:stock|estoque)|available|verfügbar|lieferbar|auf lager|disponib\w+"
    r"|disponível|op voorraad|leverbaar|dostępny|в наличии"
)
_AWAITED = re.compile(
    rf"\W*(?:(?:{_SOON})(?: \w+){{0,3}} (?:{_STOCKED})"
    rf"|(?:\w+ )?(?:{_STOCKED})(?: again)? (?:{_SOON})"
    r"|coming soon|(?:notify|e-?mail|tell) me when [\w' ]{0,20}(?:in stock|available))\W*"
)
_WORDING = re.compile(
    rf"(?:(?:availability|stock|status)\s?:\s?|this (?:item|product) is )?"
    rf"(?:(?P<OutOfStock>{_SOLD_OUT.pattern})"
    r"|(?P<InStock>(?:only )?(?:\d+ )?(?:left )?in stock|available|auf lager|sofort lieferbar"
    r"|en stock|disponibilità immediata|disponibile|disponible|em stock|em estoque"
    r"|op voorraad|dostępny|skladem|i lager|på lager|в наличии|在庫あり))\s?(?:$|[.!(]|[-–] )"
)


def mentions_sold_out(text: str) -> bool:
    return _SOLD_OUT.search(text.lower()) is not None


def says_awaited(text: str) -> bool:
    """Whether a line says only that the product will be in stock later."""
    return len(text) <= 60 and _AWAITED.fullmatch(text.lower()) is not None


def stated_availability(text: str) -> str | None:
    return _SPELLINGS.get(re.sub(r"[\s_-]", "", term(text).lower())) or worded_availability(text)


def worded_availability(text: str) -> str | None:
    """Only a line that says nothing else: "in stock soon" and "available colours" are unknown."""
    match = _WORDING.match(text.lower())
    return match.lastgroup if match else None
