"""The type of a column, by whether the product's own readers accept all of its values."""

import re
from collections.abc import Sequence
from typing import Any

from pipeline_assets.authoring.new.draft import rejects_any
from pipeline_assets.authoring.repair.archived_pages import sample_evenly
from pipeline_assets.extract.document import Document
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.extract.urls import is_web

_VALUES_READ = 200
_TEXT_NAME = re.compile(r"title|name|description|product|subject|summary", re.IGNORECASE)
_GTIN_NAME = re.compile(r"(?:^|_)(?:gtin|ean|upc|barcode|isbn)_?\d*$", re.IGNORECASE)
_CODE_NAME = re.compile(
    r"(?:^|_)(?:id|sku|mpn|code|zip|postcode|phone|tel|model|no|nr)$", re.IGNORECASE
)
# A leading zero or a great length marks a code, which is text.
_NUMBER = re.compile(r"[-−]?(?:0|[1-9]\d{0,8}|[1-9]\d{0,2}(?:[,.'’\s]\d{3})+)(?:[.,]\d+)?")
_DATE = re.compile(
    r"\D{0,25}(?:\d{1,4}\s?[-./年]\s?\d\d?\s?[-./月]\s?\d{1,4}"
    r"|\d\d?\D{1,14}(?:19|20)\d\d\b|\d\d?(?:st|nd|rd|th)?,? (?:19|20)\d\d\b).{0,25}"
)
_CLOCK = re.compile(r"\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|[-+]\d\d:?\d\d|GMT|UTC)$|T\d\d:\d\d")
_RELATIVE = re.compile(
    r"\D{0,15}(?:\d+|an?|one)\+? ?\w+ (?:ago|geleden|fa|temu|назад)"
    r"|\D{0,15}(?:vor|il y a|hace|há) (?:\d+|\w{2,5}) \w+"
    r"|(?:\w+ )?(?:today|yesterday|just now|heute|gestern|aujourd.hui|hier|hoy|ayer)"
    r"\b\D{0,4}[\d:]*",
    re.IGNORECASE,
)
# "2 months ago" and "30+ days ago" name no day, and would reject their row.
_NAMES_A_DAY = r"(?i)^(?!.*(?:\+|month|year|monat|jahr|mois|\bans?$|\bmes|año)).+"
_YES_OR_NO = frozenset({"yes", "no", "true", "false"})


def type_options(texts: Sequence[str], name: str, page: Document) -> dict[str, Any]:
    """The field's `type` and what goes with it, or nothing for text."""
    sample = sample_evenly(list(dict.fromkeys(texts)), _VALUES_READ)
    if not sample:
        return {}
    rows = [Scope(page, {"v": text}) for text in sample]
    for options in _candidates(sample, name):
        if not rejects_any({"column": "v"} | options, rows):
            return options
    # Text that counts from today would be a change in every row, every day.
    return {"track": False} if _is_relative_date(sample) else {}


def _is_relative_date(texts: Sequence[str]) -> bool:
    return any(map(_RELATIVE.fullmatch, texts)) and all(map(is_date, texts))


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text) or _RELATIVE.fullmatch(text))


def _candidates(texts: Sequence[str], name: str) -> list[dict[str, Any]]:
    def all_are(shape: re.Pattern[str]) -> bool:
        return all(map(shape.fullmatch, texts))

    if all(is_web(text) and " " not in text for text in texts):
        return [{"type": "url"}]
    if _GTIN_NAME.search(name):
        return [{"type": "gtin"}]
    if len(texts) > 1 and {text.lower() for text in texts} <= _YES_OR_NO:
        return [{"type": "bool"}]
    if all_are(MONEY):
        return [{"type": "price"}, {"type": "price", "min": 0}]
    if all_are(_NUMBER) and not _CODE_NAME.search(name):
        has_fraction = any(re.search(r"[.,](?:\d\d?|\d{4,})$", text) for text in texts)
        return [{"type": "decimal"}] if has_fraction else [{"type": "int"}, {"type": "decimal"}]
    if _is_relative_date(texts):
        # Its day moves with the hour of the crawl, and is lost once it is weeks old.
        return [{"regex": _NAMES_A_DAY, "type": "date", "max_null": 1, "track": False}]
    # Names may have a date in them. Dates have no more words than months and weekdays.
    words = {word for text in texts for word in re.findall(r"[^\W\d]{3,}", text)}
    if all(map(is_date, texts)) and len(words) < 25 and not _TEXT_NAME.search(name):
        return [{"type": "datetime"}] * all(map(_CLOCK.search, texts)) + [{"type": "date"}]
    return []
