"""Finds the amounts in a text, with their currency signs and roles."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pipeline_assets.extract.prices.currencies import combine_signs, leading_sign, trailing_sign
from pipeline_assets.extract.prices.currency_signs import Sign
from pipeline_assets.extract.prices.roles import Roles, roles_after, roles_before
from pipeline_assets.extract.prices.vocabulary import RANGE, Role
from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.numerals import NUMERAL, refuse_if_scaled

_SIDE_BY_SIDE = "holds numbers side by side that may or may not be one amount"

_SUPERSCRIPT_CENTS = re.compile(r"(?<=\d)[.,]?([⁰¹²³⁴-⁹]{2})")
_FROM_SUPERSCRIPT = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
# As French shops write it: "19€99", and "1€799" for fuel.
_EURO_AS_MARK = re.compile(
    r"(?<![\d.,])(\d{1,3}(?:[., ]\d{3})+|\d+)(?:(?:€ ?| € )(\d\d)|€(\d{3}))"
    r"(?=$| ?[*(/]| (?:TTC|HT|dont)\b)"
)
_SPACED_CENTS = re.compile(
    r"^(\D*)(\d[\d.,]*?)(?:([.,]) | ([.,]) ?)(\d\d)(?![\d%]|[.,]\d)(?= ?(\w?))"
)
_NO_CENTS = re.compile(r"(?<=\d)([.,]\d\d)?(?:[.,] ?[-–—]{1,2}|[:/]-|/=)(?! ?\d)")
_DOTTED_SYMBOL = re.compile(r"(?<=[$€£₹])\.(?=\.\d\d?(?![.,]?\d))")
_CENTS = re.compile(r"\d[.,٫]\d\d$")
_LONE_LETTER = re.compile(r" [cp]\b|c/u")
_PERCENT = re.compile(r" ?[%٪]")
# A spaced dash after a word is punctuation: "Blue - $5".
_MINUS_BEFORE = re.compile(r"[-–]$|^[ (]*[-–] $|[:(] ?[-–] $")
_MEASURE_AFTER = re.compile(
    r"[ (*]*(?:[kmc]?[gml]|oz|lbs?|ft|in(?! )|pcs?|stk|шт|[gmt]b|x|c|ct|p|st|nd|rd|th|件|個)"
    r"(?![^\W\d])",
    re.IGNORECASE,
)
_PER_SOMETHING = re.compile(r"(?:\bper |/ ?)\w+", re.IGNORECASE)


class Mention(NamedTuple):
    """A number, its currency sign, and the text from there to the neighbouring numbers."""

    numeral: str
    sign: Sign | None
    sign_leads: bool
    sign_touches: bool
    before: str
    after: str
    bracketed: bool


def priced_mentions(text: str, locale: str | None) -> list[tuple[Mention, Roles]]:
    """The numbers that are amounts of money, each with what its words say of it."""
    mentions = _mentions(_with_cents_joined(text, locale), locale)
    if not mentions:
        raise InvalidValue("holds no amount")
    amounts = [pair for pair in _with_roles(mentions) if pair[0].sign or _has_cents(pair[0])]
    if not amounts and len(mentions) > 1:
        raise InvalidValue("holds several numbers and no currency to tell which is the price")
    return amounts or list(_with_roles(mentions))


def _with_roles(mentions: list[Mention]) -> Iterator[tuple[Mention, Roles]]:
    taken = ""
    for mention in mentions:
        # The words that the previous amount took are no label for this one.
        label = mention.before.rpartition(taken)[2] if taken else mention.before
        before = roles_before(label)
        after, rest = roles_after(mention.after, before, mention is not mentions[-1])
        taken = mention.after.removesuffix(rest)
        yield mention, before | after | ({Role.CONVERTED} if mention.bracketed else set())


def _has_cents(mention: Mention) -> bool:
    return _CENTS.search(mention.numeral) is not None


def _with_cents_joined(text: str, locale: str | None) -> str:
    text = _SUPERSCRIPT_CENTS.sub(lambda match: "٫" + match[1].translate(_FROM_SUPERSCRIPT), text)
    text = _EURO_AS_MARK.sub(lambda match: f"{match[1]}٫{match[2] or match[3]}€", text)
    text = _NO_CENTS.sub(lambda match: match[1] or "٫00", text)
    text = _DOTTED_SYMBOL.sub("", text)
    if spaced := _SPACED_CENTS.match(text):
        # "$8. 94" is one amount. "Size 8, 94 €" and "$8. 94 sold" are not.
        lead, whole, mark, late_mark, cents, next_letter = spaced.groups()
        if not lead or (not next_letter and trailing_sign(lead.rstrip(), locale)[0]):
            return lead + whole + (mark or late_mark) + cents + text[spaced.end() :]
    return text


def _mentions(text: str, locale: str | None) -> list[Mention]:
    matches = list(NUMERAL.finditer(text))
    edges = [0, *(edge for match in matches for edge in match.span()), len(text)]
    gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    mentions: list[Mention] = []
    depth = 0
    previous = None
    for index, match in enumerate(matches):
        before, after = gaps[index : index + 2]
        depth += before.count("(") - before.count(")")
        if _PERCENT.match(after) or (index == 0 and before.endswith("%")):
            previous = None
            continue
        is_last = index == len(matches) - 1
        mention = _mention(match[0], before, after, index == 0, is_last, depth > 0, locale)
        if mention.after == after:
            refuse_if_scaled(text, match.end())
        if previous:
            _refuse_if_joined(previous, mention, before, locale)
        mentions.append(previous := mention)
    return mentions


def _mention(
    numeral: str,
    before: str,
    after: str,
    is_first: bool,
    is_last: bool,
    bracketed: bool,
    locale: str | None,
) -> Mention:
    leading, rest_before = trailing_sign(before.rstrip(" :"), locale)
    trailing, rest_after = leading_sign(after.lstrip(), locale)
    # A sign between two numbers belongs to the one that it touches.
    if leading and not is_first and not rest_before and before.endswith(" "):
        leading = None
    if trailing and not is_last and not rest_after and after.startswith(" "):
        trailing = None
    # "$5 c/u", "£5 p/m" and "24 c" are not in cents or pence.
    if trailing and trailing.hundredths and (leading or _LONE_LETTER.match(after)):
        trailing = None
    if leading:
        outer, rest = trailing_sign(rest_before.rstrip(), locale)
        if outer and (is_first or rest.strip()) and set(outer.codes) & set(leading.codes):
            leading, rest_before = combine_signs(outer, leading), rest
    if trailing:
        outer, rest = leading_sign(rest_after.lstrip(" ("), locale)
        if outer and (is_last or rest.strip()) and set(outer.codes) & set(trailing.codes):
            trailing, rest_after = combine_signs(trailing, outer), rest
    return Mention(
        numeral,
        combine_signs(leading, trailing),
        sign_leads=leading is not None,
        sign_touches=not (before.endswith(" ") if leading else after.startswith(" ")),
        before=rest_before if leading else before,
        after=rest_after if trailing else after,
        bracketed=bracketed,
    )


def _refuse_if_joined(left: Mention, right: Mention, gap: str, locale: str | None) -> None:
    bridge = trailing_sign(left.after.rstrip(), locale)[1].strip()
    if RANGE.fullmatch(bridge):
        raise InvalidValue("holds a range of prices")
    # "$19 99", "$1, 299" and "19 €99" may each be one amount that markup has pulled apart.
    if _CENTS.search(left.numeral):
        return
    is_adjacent = gap.strip() in ("", ".", ",") and not (left.sign and right.sign)
    if is_adjacent or (gap.strip() == "€" and not left.sign and len(right.numeral) == 2):
        raise InvalidValue(_SIDE_BY_SIDE)


def refuse_if_unclear(mention: Mention) -> None:
    if _MINUS_BEFORE.search(mention.before):
        raise InvalidValue("is negative")
    is_whole = not _has_cents(mention)
    if mention.sign is None and (
        _MEASURE_AFTER.match(mention.after) or (is_whole and _is_in_a_sentence(mention))
    ):
        raise InvalidValue("holds a number, but nothing marks it as a price")
    if " " not in mention.numeral:
        return
    # "$349 100 sold"
    if is_whole and mention.sign_leads and mention.sign_touches:
        if mention.after[:2].strip().isalpha():
            raise InvalidValue(_SIDE_BY_SIDE)
    elif not mention.sign_leads and may_end_a_name(mention.before):
        raise InvalidValue(_SIDE_BY_SIDE)


def may_end_a_name(before: str) -> bool:
    """Whether the digits after this text may belong to it, as in "iPhone 15 999 €"."""
    return before.rstrip()[-1:].isalpha() and not _ends_with_label(before)


def _ends_with_label(text: str) -> bool:
    words = text.split()[-3:]
    endings = (" ".join(words[start:]) for start in range(len(words)))
    return any((roles := roles_before(ending)) and Role.WORDED not in roles for ending in endings)


def _is_in_a_sentence(mention: Mention) -> bool:
    before = "" if _ends_with_label(mention.before) else mention.before
    rest = _PER_SOMETHING.sub("", roles_after(mention.after)[1])
    # A few letters may be a currency that is not known here.
    return sum(character.isalpha() for character in before + rest) > 3
