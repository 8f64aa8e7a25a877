"""The `gtin` type: the one EAN, UPC, ISBN or GTIN in a text, checked and padded to 14 digits."""

import re

from pipeline_assets.extract.products.gtin import valid_gtin
from pipeline_assets.extract.values.invalid import InvalidValue, Raw
from pipeline_assets.extract.values.numerals import normalise

# The length in a label such as "EAN-13" is no part of the code.
_LABEL = re.compile(r"\b(?:gtin|ean|isbn|upc|jan|itf)[- ]?(?:8|1[0234])\b(?!-\d)", re.IGNORECASE)
_CODE = re.compile(r"[0-9](?:[ -]?[0-9]){6,}(?:-?[xX]\b)?")
_ROUNDED = re.compile(r"\d[.,]\d+e\+?\d\d", re.IGNORECASE)


def read_gtin(raw: Raw) -> str:
    text = normalise(str(raw))
    if len(text) == 13 and valid_gtin(text) == text:
        return f"0{text}"
    if _ROUNDED.fullmatch(text):
        raise InvalidValue("was rounded by a spreadsheet, which lost its last digits")
    if not (written := _CODE.findall(_LABEL.sub(":", text))):
        raise InvalidValue("holds no GTIN")
    codes = {_padded(code, "isbn" in text.lower(), not isinstance(raw, str)) for code in written}
    if len(codes) > 1:
        raise InvalidValue("holds several GTINs: pick one with `regex`")
    return codes.pop()


def _padded(code: str, says_isbn: bool, is_number: bool) -> str:
    digits = re.sub("[ -]", "", code).upper()
    if len(digits) == 10 and (says_isbn or not is_number) and _is_isbn_10(digits):
        stem = f"978{digits[:9]}"
        digits = next(filter(None, (valid_gtin(f"{stem}{check}") for check in range(10))))
    # A spreadsheet drops a UPC's leading zero, and a JSON number drops them all.
    elif len(digits) == 11 or (is_number and len(digits) < 12):
        digits = digits.zfill(12)
    if len(digits) not in (8, 12, 13, 14):
        raise InvalidValue(f"has {len(digits)} digits, and a GTIN has 8, 12, 13 or 14")
    if not valid_gtin(digits):
        raise InvalidValue("is not a GTIN: its check digit is wrong, or it is all zeros")
    return digits.zfill(14)


def _is_isbn_10(digits: str) -> bool:
    values = [10 if digit == "X" else int(digit) for digit in digits]
    return any(values) and sum(n * value for n, value in enumerate(values, 1)) % 11 == 0
