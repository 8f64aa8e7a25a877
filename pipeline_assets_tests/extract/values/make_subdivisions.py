"""Prints extract/values/subdivisions.json. It needs pycountry, which the package does not."""

import gettext
import json
from collections import defaultdict

import pycountry
from babel.localedata import locale_identifiers

from pipeline_assets.extract.values.locales import cldr
from pipeline_assets.extract.values.states import country_groups


def languages_by_country() -> dict[str, set[str]]:
    """The languages in which some locale looks up a country's names."""
    languages = defaultdict(lambda: {"en"})
    for locale in locale_identifiers():
        for group in country_groups(locale):
            for country in group:
                languages[country].add(cldr(locale).language)
    return languages


def main() -> None:
    languages, table = languages_by_country(), defaultdict(list)
    for subdivision in sorted(pycountry.subdivisions, key=lambda subdivision: subdivision.code):
        country, _, code = subdivision.code.partition("-")
        translations = {}
        for language in sorted(languages[country]):
            catalogue = gettext.translation(
                "iso3166-2", pycountry.LOCALES_DIR, [language], fallback=True
            )
            if (name := catalogue.gettext(subdivision.name)) != subdivision.name:
                translations[language] = name
        table[country].append([code, bool(subdivision.parent_code), subdivision.name, translations])
    lines = (
        f'"{country}":{json.dumps(rows, ensure_ascii=False, separators=(",", ":"))}'
        for country, rows in table.items()
    )
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main()
