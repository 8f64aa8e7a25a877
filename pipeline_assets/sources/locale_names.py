"""Validates locales, currencies and time zones, in any letter case."""

from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from babel import Locale, UnknownLocaleError
from babel.numbers import list_currencies
from pydantic import AfterValidator

from pipeline_assets.sources.base_model import SpecError, suggestion


def is_currency(value: object) -> bool:
    """Whether a field's `currency` is meant as a code, as opposed to a selector."""
    if not isinstance(value, str) or len(value) > 3:
        return False
    return value.upper() == value or value.upper() in list_currencies()


def _currency(code: str) -> str:
    if code.upper() not in list_currencies():
        raise SpecError(f"`{code}` is not an ISO 4217 code. Write one such as USD, EUR or GBP.")
    return code.upper()


def _locale(name: str) -> str:
    try:
        return str(Locale.parse(name.replace("-", "_")))
    except (UnknownLocaleError, ValueError):
        raise SpecError(f"`{name}` is not a locale. Write one such as en_GB or de_DE.") from None


def _timezone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() in zones:
        return zones[name.lower()]
    hint = suggestion(name, zones.values())
    example = "Write one such as Europe/Berlin."
    raise SpecError(f"`{name}` is not a time zone. {hint if hint.endswith('?') else example}")


Currency = Annotated[str, AfterValidator(_currency)]
LocaleName = Annotated[str, AfterValidator(_locale)]
Timezone = Annotated[str, AfterValidator(_timezone)]
