"""How much of one title's wording the other has too, in whatever spelling."""

import re
from collections.abc import Collection
from typing import NamedTuple

from pipeline_assets.compare.matching.titles import Title
from pipeline_assets.compare.matching.word_weights import Weigh

# The credit for a word that the other title has within a word, cut short, or only in part.
_WITHIN, _SHORTENED, _PARTLY = 0.7, 0.8, 0.5
# A code may be the shop's own, if the other title has none.
_LONE_CODE = 0.5
# Müller, which has lost its dots by now, is also written Mueller.
_UMLAUT_E = re.compile("(?<=[aou])e(?=.)")


class Coverage(NamedTuple):
    # Of the title's weight.
    share: float
    # Its words that the other title lacks, or has only in part.
    rest: list[str]
    # Those among them that have nothing like them in the other title.
    unexplained: list[str]


def coverage(title: Title, other: Title, weigh: Weigh, weigh_extra: Weigh) -> Coverage:
    """`weigh_extra` is for a word that only this title has."""
    found = whole = sum(map(weigh, title.words & other.words))
    rest, unexplained = [], []
    others = other.words - title.words
    for word in title.words - other.words:
        if credit := _credit(word, title, other, others):
            whole += (weight := weigh(word))
            found += weight * credit
        else:
            is_in_code = not other.codes and word in title.code_words
            whole += weigh_extra(word) * (_LONE_CODE if is_in_code else 1)
            unexplained.append(word)
        if credit < 1:
            rest.append(word)
    return Coverage(found / whole if whole else 0.0, rest, unexplained)


def is_number(word: str) -> bool:
    return word[0].isdigit() and " " not in word


def abbreviates(letters: str, word: str) -> bool:
    rest = iter(word)
    return letters[:1] == word[0] and all(letter in rest for letter in letters)


def names_brand(title: Title, brand: str) -> bool:
    return bool(title.brand and brand) and (title.brand in brand or brand in title.brand)


def _credit(word: str, title: Title, other: Title, others: Collection[str]) -> float:
    """For a word that the other title has only in another form. `others` are that title's own."""
    if " " in word:
        stated = (measure for measure in title.sizes.measures if str(measure) == word)
        return float(any(map(next(stated).equals, other.sizes.measures)))
    if word in other.compact:
        if _is_in_shared_code(word, title, other) or _is_respelled(word, title, others):
            return 1.0
        if len(word) > 3 and word.isalpha():
            return _WITHIN
    if word[0].isdigit():
        # Version 7 may be 7.2.
        whole = word.partition(".")[0]
        return _PARTLY * any(whole == each or each.startswith(f"{word}.") for each in others)
    if word in title.brand and names_brand(other, title.brand):
        return 1.0
    if len(word) < 3:
        return 0.0
    if word in other.brand:
        return 1.0
    likeness = (_likeness(word, each) for each in others if each[0] == word[0] and len(each) > 2)
    return max(likeness, default=0.0)


def _likeness(word: str, other: str) -> float:
    short, long = (word, other) if len(word) < len(other) else (other, word)
    if len(short) > 4 and len(long) > len(short) and _UMLAUT_E.sub("", long) == short:
        return 1.0
    if long.startswith(short) or (2 * len(short) > len(long) and abbreviates(short, long)):
        return _SHORTENED
    return _PARTLY * (len(short) > 4 and short[:4] == long[:4])


def _is_in_shared_code(word: str, title: Title, other: Title) -> bool:
    """A model number falls into other words where it is written with other separators."""
    if word in title.code_words:
        return any(word in code and code in other.compact for code in title.codes)
    spaced = (code for code in other.codes if code in title.compact and code not in title.codes)
    return any(word in code for code in spaced)


def _is_respelled(word: str, title: Title, others: Collection[str]) -> bool:
    """Whether one title has as two words what the other has as one."""
    return not word[0].isdigit() and any(
        (word.startswith(part) and word[len(part) :] in others)
        or (word in part and part.replace(word, "", 1) in title.words)
        for part in others
    )
