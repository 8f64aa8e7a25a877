"""The `email` type: the one address in a text or a `mailto:` link, in lower case."""

import re
from urllib.parse import unquote

from email_validator import EmailNotValidError, validate_email

from pipeline_assets.extract.values.invalid import InvalidValue, Raw

# Only with brackets: a bare "at" or "dot" is an ordinary word.
_DISGUISED = re.compile(r" ?[\[({] ?(at|@|dot) ?[\])}] ?")
_BETWEEN_WORDS = re.compile(r"""[\s<>()\[\],;:"|]+""")
# Images for dense screens are named like addresses: logo@2x.png.
_IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif")
_MAX_ADDRESS_LENGTH = 254


def read_email(raw: Raw) -> str:
    text = " ".join(str(raw).lower().split())
    if text.startswith("mailto:"):
        text = unquote(text.removeprefix("mailto:").partition("?")[0])
    text = _DISGUISED.sub(lambda match: "." if match[1] == "dot" else "@", text)
    words = {word.strip("'.!?‘’“”") for word in _BETWEEN_WORDS.split(text)}
    addresses = [word for word in words if "@" in word[1:] and not word.endswith(_IMAGE_ENDINGS)]
    if not addresses:
        raise InvalidValue("holds no email address")
    if len(addresses) > 1:
        raise InvalidValue("holds several email addresses: pick one with `regex`")
    address = addresses[0]
    # The standard allows these, but on a page they mean a masked address or a URL.
    if len(address) > _MAX_ADDRESS_LENGTH or any(mark in address for mark in "*/•…"):
        raise InvalidValue("is not a valid email address")
    try:
        return validate_email(address, check_deliverability=False, test_environment=True).normalized
    except EmailNotValidError:
        raise InvalidValue("is not a valid email address") from None
