"""Picks the selling price out of a text that may also hold quantities, savings and old prices."""

import re
from collections.abc import Callable
from typing import NamedTuple

from pipeline_assets.extract.prices import amount_labels as labels
from pipeline_assets.extract.prices.currencies import combine_signs, leading_sign, trailing_sign
from pipeline_assets.extract.prices.currency_signs import Sign
from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.numerals import NUMERAL, refuse_if_scaled

SEVERAL_PRICES = "holds several prices: narrow the selector to one"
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


class Mention(NamedTuple):
    """A number, its currency sign, and the text from there to the neighbouring numbers."""

    numeral: str
    sign: Sign | None
    sign_leads: bool
    sign_touches: bool
    before: str
    after: str
    bracketed: bool


def selling_prices(text: str, locale: str | None) -> tuple[list[Mention], list[Mention]]:
    """The mentions of the price, which must all agree, and those of the prices that it replaces."""
    mentions = _mentions(_with_cents_joined(text, locale), locale)
    if not mentions:
        raise InvalidValue("holds no amount")
    prices = [mention for mention in mentions if mention.sign or _CENTS.search(mention.numeral)]
    if not prices and len(mentions) > 1:
        raise InvalidValue("holds several numbers and no currency to tell which is the price")
    prices = [mention for mention in prices or mentions if not _is_no_price(mention)]
    if not prices:
        raise InvalidValue("holds a saving, an instalment or a threshold, not a price")
    offers = _without(_is_extra, prices)
    current = _without(_is_not_labelled_current, _without(_is_old, offers))
    chosen = _without(_is_net, _without(lambda mention: mention.bracketed, current))
    for mention in chosen:
        _refuse_if_unclear(mention, had_other_prices=len(chosen) < len(prices))
    return chosen, [mention for mention in offers if mention not in current]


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
    if labels.RANGE.fullmatch(bridge):
        raise InvalidValue("holds a range of prices")
    # "$19 99", "$1, 299" and "19 €99" may each be one amount that markup has pulled apart.
    if _CENTS.search(left.numeral):
        return
    is_adjacent = gap.strip() in ("", ".", ",") and not (left.sign and right.sign)
    if is_adjacent or (gap.strip() == "€" and not left.sign and len(right.numeral) == 2):
        raise InvalidValue(_SIDE_BY_SIDE)


def _without(is_secondary: Callable[[Mention], bool], mentions: list[Mention]) -> list[Mention]:
    if len(mentions) == 1:
        return mentions
    return [mention for mention in mentions if not is_secondary(mention)] or mentions


def _is_no_price(mention: Mention) -> bool:
    return bool(
        labels.NO_PRICE_BEFORE.search(mention.before) or labels.NO_PRICE_AFTER.match(mention.after)
    )


def _is_old(mention: Mention) -> bool:
    return labels.OLD_BEFORE.search(mention.before) is not None


def _is_not_labelled_current(mention: Mention) -> bool:
    return labels.CURRENT_BEFORE.search(mention.before) is None


def _is_extra(mention: Mention) -> bool:
    return bool(
        labels.EXTRA_BEFORE.search(mention.before) or labels.UNIT_AFTER.match(mention.after)
    )


def _is_net(mention: Mention) -> bool:
    return labels.NET_AFTER.match(mention.after) is not None


def _refuse_if_unclear(mention: Mention, *, had_other_prices: bool) -> None:
    if labels.MINUS_BEFORE.search(mention.before):
        raise InvalidValue("is negative")
    if had_other_prices and not mention.numeral.strip("0.,"):
        # A template that was never filled in: "Was $25, now $0.00".
        raise InvalidValue(SEVERAL_PRICES)
    is_whole = not _CENTS.search(mention.numeral)
    if mention.sign is None and (
        labels.MEASURE_AFTER.match(mention.after) or (is_whole and _is_in_a_sentence(mention))
    ):
        raise InvalidValue("holds a number, but nothing marks it as a price")
    # "$349 100 sold"
    is_spaced = is_whole and " " in mention.numeral and mention.sign_leads and mention.sign_touches
    if is_spaced and mention.after[:2].strip().isalpha():
        raise InvalidValue(_SIDE_BY_SIDE)


def _is_in_a_sentence(mention: Mention) -> bool:
    before = "" if labels.PRICE_BEFORE.search(mention.before) else mention.before
    # A few letters may be a currency that is not known here.
    words = labels.FILLER.sub("", before + mention.after)
    return sum(character.isalpha() for character in words) > 3
