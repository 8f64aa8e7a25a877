"""The forms in which a site may echo a secret, and which short values are safe to look for."""

import base64
import re
from html.entities import codepoint2name

_CREDENTIAL_WORDS = "pass(?:word|wd|phrase|code|wort)?|pwd?|secret|token|(?:api)?key|pin|auth"
_CREDENTIAL = re.compile(rf"(?i)(?<![a-z])(?:{_CREDENTIAL_WORDS}|authorization)(?![a-z])")
# Fewer characters would turn up by chance in an inline image.
_SHORTEST_BASE64 = 7


def names_credential(name: str) -> bool:
    """Whether a variable, header or parameter is named like a password or a token."""
    return bool(_CREDENTIAL.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name)))


def is_distinctive(value: str) -> bool:
    """Whether a value is unlike a word, a number or an address."""
    has_letter = any(map(str.isalpha, value))
    is_mixed = re.search(r"\d|[a-z][A-Z]|[^\w .,:/'-]", value)
    return len(value) >= 6 and has_letter and bool(is_mixed) and "://" not in value


def any_spelling(value: str) -> str:
    """A pattern for `value` as it is, or escaped for a URL, HTML, JSON, or JSON within those."""
    return "".join(
        character if character.isascii() and character.isalnum() else _spellings(character)
        for character in value
    )


def as_word(value: str) -> str:
    """A pattern for `value` where it is no part of a longer word. An escape may precede it."""
    before = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{2})|(?<=\\[nrt])|(?<=\\u[0-9A-Fa-f]{4}))"
    return rf"{before}{any_spelling(value)}(?![A-Za-z0-9])"


def after_label(value: str, labels: set[str]) -> str:
    """A pattern for `value` where it is given as a password. Its one group is what precedes it."""
    label = "|".join([_CREDENTIAL_WORDS, "bearer", *map(re.escape, sorted(labels))])
    quote = r"""(?:\\*["']|&quot;|&#0*3[49];|&#x2[27];)?"""
    sign = rf"{quote}(?:\s{{0,4}}[:=]|\s+value=|(?<=bearer) )\s{{0,4}}(?:</?\w+>\s{{0,4}}){{0,2}}"
    return rf"((?i:(?<![a-z])(?:{label}){sign}){quote}){any_spelling(value)}(?![\w%-]|\.\w)"


def base64_forms(value: str) -> list[str]:
    """The value alone, and the characters that it decides at each offset within a longer text."""
    content = value.encode()
    forms = [base64.b64encode(content).decode().rstrip("=")]
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + content).decode()
        forms.append(encoded[(0, 2, 3)[offset] : (offset + len(content)) * 4 // 3])
    forms += [form.replace("+", "-").replace("/", "_") for form in forms]
    return [form for form in dict.fromkeys(forms) if len(form) >= _SHORTEST_BASE64]


def fixed_part(value: str) -> bytes:
    """The longest part of `value` that every spelling has."""
    parts: list[str] = re.findall("[A-Za-z0-9]+", value)
    return max(parts, key=len, default="").encode()


def _spellings(character: str) -> str:
    code = ord(character)
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode())
    escapes = [percent, f"&#0*{code};", f"&#x0*{code:x};", rf"\\u{code:04x}"]
    if code in codepoint2name:
        escapes.append(f"&{codepoint2name[code]};")
    if character == " ":
        escapes.append(r"\+")
    return rf"\\{{0,3}}(?:(?i:{'|'.join(escapes)})|{re.escape(character)})"
