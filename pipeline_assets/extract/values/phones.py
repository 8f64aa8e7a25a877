"""The `phone` type: the one number in a text or a `tel:` link, as E.164."""

import re
from urllib.parse import unquote

from phonenumbers import PhoneNumberFormat, PhoneNumberMatcher, convert_alpha_characters_in_number
from phonenumbers import format_number as format_phone

from pipeline_assets.extract.values.invalid import InvalidValue, Raw
from pipeline_assets.extract.values.locales import countries
from pipeline_assets.extract.values.numerals import normalise

_MAX_TEXT_LENGTH = 500
_VANITY_NUMBER = re.compile(r"(?:\+?1[- ])?\(?8\d\d\)?[- ][A-Z\d][A-Z\d-]{6,8}")


def read_phone(raw: Raw, locale: str | None) -> str:
    text = normalise(str(raw))
    if len(text) > _MAX_TEXT_LENGTH:
        raise InvalidValue("is too long to be a phone number: narrow the selector")
    if text.lower().startswith("tel:"):
        text = unquote(text[4:])
    if _VANITY_NUMBER.fullmatch(text):
        text = convert_alpha_characters_in_number(text)
    regions = countries(locale) if locale else ()
    # A language alone stands for several countries, whose numbering plans overlap.
    region = regions[0] if len(regions) == 1 else None
    numbers = {
        format_phone(match.number, PhoneNumberFormat.E164)
        for match in PhoneNumberMatcher(text, region)
    }
    if len(numbers) == 1:
        return numbers.pop()
    if numbers:
        raise InvalidValue("holds several phone numbers: pick one with `regex`")
    if region is None and "+" not in text and any(map(str.isdecimal, text)):
        raise InvalidValue("has no country code: set a `locale` with a country, such as en_US")
    raise InvalidValue("holds no valid phone number")
