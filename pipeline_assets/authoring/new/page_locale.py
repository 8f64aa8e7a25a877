"""The locale and currency of a site, from what its page declares and how it writes its values."""

import re
from collections import Counter
from collections.abc import Collection
from urllib.parse import urlsplit

from babel import Locale, UnknownLocaleError

from pipeline_assets.authoring.new.draft import Draft, spec_of, values_of
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.extract.values.locales import cldr, countries, decimal_mark

_DECLARED_CURRENCY = re.compile(
    r"""(?:priceCurrency|price:currency)\\?["']\s*(?::|content=)\s*\\?["']([A-Z]{3})\b"""
    r"""|Shopify\.currency\s*=\s*\{\s*"active"\s*:\s*"([A-Z]{3})\""""
)
_AMOUNT = re.compile(r"[^\d.,]{0,5}(\d[\d.,\s]*)[^\d.,]{0,5}")
_FRACTION = re.compile(r"(?:\d+|\d{1,3}(?:\D\d{3})+)([.,])\d\d?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_DATE = re.compile(r"\b(\d\d?)([./-])(\d\d?)\2(?:19|20)\d\d\b")
# Sold worldwide, as names that have nothing to do with their countries.
_VANITY_DOMAINS = frozenset("ai cc co fm gg io ly me sh to tv ws".split())
# One for each way of writing numbers and dates.
_STAND_INS = ("en", "en_GB", "en_US", "de")


def page_locale(page: Scope, content_language: str) -> str | None:
    """The declared one, unless the page is not written that way: it is often a theme's default."""
    tree = page.element
    stated = [tree.get("lang", ""), tree.xpath("string(//meta[@property='og:locale']/@content)")]
    name = declared_locale([*stated, content_language], page.document.url)
    text = "" if (body := tree.find("body")) is None else element_text(body)
    return written_locale([*MONEY.findall(text), *(m[0] for m in _DATE.finditer(text))], name)


def declared_locale(names: Collection[str], url: str) -> str | None:
    """The first language that is named, in the country of the domain or of the fullest name."""
    if not (locales := list(filter(None, map(_parsed, names)))):
        return None
    language = locales[0].language
    domain = (urlsplit(url).hostname or "").rpartition(".")[2]
    country = "GB" if domain == "uk" else domain.upper()
    is_local = domain not in _VANITY_DOMAINS and country in countries(language)
    fuller = (other for other in locales if other.language == language and other.territory)
    return str((is_local and _parsed(f"{language}_{country}")) or next(fuller, locales[0]))


def written_locale(texts: Collection[str], declared: str | None) -> str | None:
    """The declared locale if it reads the texts, or else one that does, if any is needed."""
    amounts = [found[1].strip() for found in map(_AMOUNT.fullmatch, texts) if found]
    marks = Counter(found[1] for found in map(_FRACTION.fullmatch, amounts) if found)
    grouped = Counter(found[1] for found in map(_THOUSANDS.fullmatch, amounts) if found)
    mark = max(marks, key=marks.__getitem__, default=None)
    # An amount of money has no three decimals.
    if not mark and grouped and any(map(MONEY.fullmatch, texts)):
        mark = "." if grouped[","] > grouped["."] else ","
    dates = list(filter(None, map(_DATE.match, texts)))
    days = [(int(m[1]), int(m[3])) for m in dates]
    orders = {first > 12 for first, second in days if (first > 12) != (second > 12)}
    # Nobody puts the month first between dots.
    orders = {True} if any(m[2] == "." for m in dates) else orders

    def fits(name: str) -> bool:
        is_day_first = cldr(name).date_formats["short"].pattern.startswith("d")
        has_order = len(orders) != 1 or (name != "en" and is_day_first in orders)
        return has_order and mark in (None, decimal_mark(name))

    if declared and fits(declared):
        return declared
    is_needed = (mark and grouped) or len(orders) == 1
    return next(filter(fits, _STAND_INS), None) if is_needed else None


def settle_currency(draft: Draft, page: Scope) -> None:
    """Where prices show only `$`, `kr` or no sign, set the page's declared currency, or say so."""
    level = next((level for level in draft.levels if "price" in level.fields), None)
    spec = level and spec_of(level.fields["price"])
    if not level or not spec or spec.type != "price" or "currency" in draft.settings:
        return
    if None not in _currencies(level.fields["price"], level.rows, None):
        return
    codes = {a or b for a, b in _DECLARED_CURRENCY.findall(page.document.text)}
    if len(codes) == 1 and (code := codes.pop()) in Locale("en").currencies:
        draft.settings["currency"] = code
    elif assumed := _currencies(level.fields["price"], level.rows, page.document.locale) - {None}:
        names = ", ".join(sorted(map(str, assumed)))
        level.doubts.append(f"Prices are read as {names}, by the locale. If not, add `currency`.")
    else:
        level.doubts.append("The prices do not say what currency they are in. Add `currency`.")


def _currencies(written: object, rows: list[Scope], locale: str | None) -> set[str | None]:
    return {price[1] for price in values_of(written, rows[:20], locale or "en") if price}


def _parsed(name: str) -> Locale | None:
    try:
        return Locale.parse(name.strip().replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        return None
