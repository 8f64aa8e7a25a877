"""The `state` type: a state or province as its ISO 3166-2 code, without the country: `CA`."""

import json
import re
import unicodedata
from functools import cache
from pathlib import Path

from pipeline_assets.extract.values.invalid import InvalidValue, Raw
from pipeline_assets.extract.values.locales import cldr, countries

# Where addresses carry such codes as a rule, and directories often mix them.
_USUAL_COUNTRIES = ("US", "CA", "AU")
_OTHER_SPELLINGS = {
    "US": "AL ala, AZ ariz, AR ark, CA calif, CO colo, CT conn, DE del, DC washingtondc, FL fla, "
    "IL ill, IN ind, KS kan, KS kans, MA mass, MI mich, MN minn, MS miss, MT mont, NE neb, "
    "NE nebr, NV nev, OK okla, OR ore, PA penn, TN tenn, TX tex, VI usvirginislands, WA wash, "
    "WV wva, WI wis, WI wisc, WY wyo",
    "CA": "AB alta, MB man, NL newfoundland, NL nfld, NT nwt, ON ont, PE pei, QC pq, QC que, "
    "SK sask, YT yukonterritory",
}
# ISO gives second names in brackets: "Catalunya [Cataluña]".
_BRACKETS = re.compile(r"[\[\]]")
# By country: [code, whether it lies in another subdivision, ISO name, other names by language].
_SUBDIVISIONS = Path(__file__).with_name("subdivisions.json")


def read_state(raw: Raw, locale: str | None) -> str:
    key = _key(str(raw))
    language = cldr(locale).language if locale else "en"
    for group in country_groups(locale):
        codes = {code for country in group for code in _codes(country, language).get(key, ())}
        if len(codes) == 1:
            return codes.pop()
        if codes:
            raise InvalidValue("names several states or provinces: use `map` to say which")
    raise InvalidValue("is not a known state or province: check `locale`, or use `map`")


def country_groups(locale: str | None) -> list[tuple[str, ...]]:
    """The countries to search, in order of preference."""
    local = countries(locale) if locale else ()
    if local and set(local).isdisjoint(_USUAL_COUNTRIES):
        return [local]
    # English alone is official in too many countries to say which is meant.
    return [local if len(local) == 1 else (), _USUAL_COUNTRIES, local]


def _key(name: str) -> str:
    """The letters and digits, without case or accents."""
    return "".join(
        filter(str.isalnum, unicodedata.normalize("NFKD", name.replace("&", "and")))
    ).casefold()


@cache
def _subdivisions() -> dict[str, list[tuple[str, bool, str, dict[str, str]]]]:
    return dict(json.loads(_SUBDIVISIONS.read_bytes()))


@cache
def _codes(country: str, language: str) -> dict[str, set[str]]:
    states: dict[str, set[str]] = {}
    districts: dict[str, set[str]] = {}
    for code, has_parent, iso_name, translations in _subdivisions().get(country, ()):
        names = [iso_name, translations.get(language, ""), translations.get("en", "")]
        parts = (part for name in names for part in _BRACKETS.split(name))
        for key in filter(None, map(_key, [code, f"{country}-{code}", *parts])):
            (districts if has_parent else states).setdefault(key, set()).add(code)
    for entry in filter(None, _OTHER_SPELLINGS.get(country, "").split(", ")):
        code, spelling = entry.split()
        states[spelling] = {code}
    return districts | states
