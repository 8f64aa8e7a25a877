"""How strongly two titles speak for one product, and what keeps that from being sure."""

import math
from collections.abc import Callable, Collection
from os.path import commonprefix
from typing import NamedTuple

from pipeline_assets.compare.matching.titles import Title
from pipeline_assets.compare.matching.vocabulary import ACCESSORIES, EDITIONS, KINDS

# A word's rarity from 0 to 1.
Weigh = Callable[[str], float]
_SAME_SIZE = 0.03
_BY_GTIN, _BY_MPN = 20.0, 12.0


class Evidence(NamedTuple):
    # Log odds, before any rival is looked at.
    strength: float
    method: str
    # Empty if the titles alone would make the pair sure.
    doubt: str


class Signals(NamedTuple):
    """Each from 0 to 1."""

    # The share of a title's weight that the other title has too: the higher one, and the lower.
    most_covered: float
    least_covered: float
    same_code: float
    similar_code: float
    other_code: float
    other_number: float
    other_variant: float
    other_edition: float
    other_brand: float
    # The weight of the rarest word that has no counterpart, in the title where that is lower.
    unexplained: float


WEIGHTS = Signals(3.5, 4.0, 4.0, 2.5, -1.0, -1.5, -2.0, -1.0, -1.0, -1.0)
_BIAS = -4.0


def weigh_pair(ours: Title, theirs: Title, weigh: Weigh) -> Evidence:
    if ours.gtin and ours.gtin == theirs.gtin:
        # Shops often give a multipack the code of what is in it.
        return Evidence(_BY_GTIN, "gtin", _other_pack(ours, theirs, is_silence_one=False))
    signals, doubt = compare_titles(ours, theirs, weigh)
    strength = _BIAS + sum(map(float.__mul__, WEIGHTS, signals))
    method = "title"
    if ours.mpn and ours.mpn == theirs.mpn and _is_one_maker(ours, theirs, signals):
        method, strength = "mpn", _BY_MPN + strength / 4
        doubt = _other_variant(ours, theirs) or _other_pack(ours, theirs, is_silence_one=False)
    if ours.gtin and theirs.gtin:
        return Evidence(min(strength - 4, 0.5), method, "the GTINs differ")
    return Evidence(strength, method, doubt)


def compare_titles(ours: Title, theirs: Title, weigh: Weigh) -> tuple[Signals, str]:
    same_code, similar_code, other_code = _compare_codes(ours, theirs, weigh)
    our_share, our_rest = _coverage(ours, theirs, weigh)
    their_share, their_rest = _coverage(theirs, ours, weigh)
    rest = our_rest + their_rest
    variant = _other_variant(ours, theirs)
    pack = _other_pack(ours, theirs, is_silence_one=True)
    editions = [word for word in rest if word in EDITIONS or word in KINDS]
    signals = Signals(
        max(our_share, their_share),
        min(our_share, their_share),
        same_code,
        similar_code,
        float(other_code and not same_code and not similar_code),
        float(all(any(map(_is_number, words)) for words in (our_rest, their_rest))),
        1.0 if variant or (pack and ours.pack and theirs.pack) else 0.3 * bool(pack),
        min(len(editions), 2) / 2,
        float(_is_other_brand(ours, theirs)),
        min(max(map(weigh, words), default=0.0) for words in (our_rest, their_rest)),
    )
    if variant or pack:
        return signals, variant or pack
    if signals.other_brand:
        return signals, "the brands differ"
    if ours.mpn and theirs.mpn and ours.mpn != theirs.mpn:
        return signals, "the makers' codes differ"
    if same_code > 0.6 and signals.most_covered > 0.4:
        odd = _odd_beside_code(ours, our_rest, theirs) + _odd_beside_code(theirs, their_rest, ours)
    elif not ours.words or not theirs.words:
        return signals, "there is no title"
    elif other_code:
        return signals, "the model numbers differ"
    else:
        odd = [word for word in rest if weigh(word)]
        if ours.clothing_size != theirs.clothing_size or any(" " in word for word in odd):
            return signals, "only one has a size"
    return signals, f"only one says {', '.join(sorted(odd)[:4])}" if odd else ""


def _odd_beside_code(title: Title, rest: list[str], other: Title) -> list[str]:
    """Those of a title's own words that make it another product, whatever its model number."""
    is_accessory = not ACCESSORIES.isdisjoint(other.words)
    return [
        word
        for word in rest
        if word in KINDS
        or (word in ACCESSORIES and not is_accessory)
        or (word in EDITIONS and any(code + word in title.compact for code in title.codes))
    ]


def _coverage(title: Title, other: Title, weigh: Weigh) -> tuple[float, list[str]]:
    """The share of the title's weight that `other` has too, and the words that it lacks."""
    found = sum(map(weigh, title.words & other.words))
    whole, rest = found, []
    for word in title.words - other.words:
        whole += (weight := weigh(word))
        credit = _credit(word, title, other)
        found += weight * credit
        if credit < 1:
            rest.append(word)
    return found / whole if whole else 0.0, rest


def _credit(word: str, title: Title, other: Title) -> float:
    """For a word that the other title has only in another form."""
    if " " in word:
        value, dimension = word.split()
        return float(_has_measure(other, dimension, float(value)))
    if word in title.brand and _names_brand(other, title.brand):
        return 1.0
    if len(word) > 2 and word in other.brand:
        return 1.0
    if word[0].isdigit() or len(word) < 3:
        return 0.0
    if word in other.compact:
        return 1.0 if _is_respelled(word, title, other) else 0.7 * (len(word) > 3)
    start = word[:4]
    if len(word) > 3 and start in other.compact and any(w.startswith(start) for w in other.words):
        return 0.6
    return 0.0


def _is_respelled(word: str, title: Title, other: Title) -> bool:
    """Whether one title has as two words what the other has as one."""
    for part in other.words:
        if word.startswith(part) and word[len(part) :] in other.words:
            return True
        if word in part and part.replace(word, "", 1) in title.words:
            return True
    return False


def _compare_codes(ours: Title, theirs: Title, weigh: Weigh) -> tuple[float, float, bool]:
    """The rarity of a model number that both have, and of one that is alike; whether they clash."""
    same = similar = 0.0
    for title, other in ((ours, theirs), (theirs, ours)):
        for code in title.codes:
            rarity = (0.5 + weigh(code) / 2) * min(1.0, len(code) / 6)
            if code in other.codes or code in other.joined:
                # AB100 names a family where both titles go on to AB100X and AB100Y.
                longer = sum(_has_longer(each, code) for each in (title, other))
                if longer == 2 or _is_only_fitted(code, title, other):
                    similar = max(similar, rarity * 0.6)
                else:
                    same = max(same, rarity * (0.85 if longer else 1))
                continue
            for rival in (*other.codes, *other.joined):
                likeness = _likeness(code, rival, title.colours | other.colours)
                if likeness == 1 and not (_has_longer(title, code) or _has_longer(other, rival)):
                    same = max(same, rarity * 0.9)
                similar = max(similar, rarity * likeness)
    return same, max(0.0, similar - same), bool(ours.codes and theirs.codes)


def _has_longer(title: Title, code: str) -> bool:
    return any(other.startswith(code) and other != code for other in title.codes)


def _is_only_fitted(code: str, title: Title, other: Title) -> bool:
    """A case for a phone has the phone's model number, but not as its own or as its last word."""
    fitted = [each for each in (title, other) if code in each.fits]
    return len(fitted) == 1 and code != fitted[0].mpn and not fitted[0].compact.endswith(code)


def _likeness(code: str, rival: str, colours: Collection[str]) -> float:
    short, long = sorted((code, rival), key=len)
    if len(short) < 4:
        return 0.0
    if (at := long.find(short)) >= 0:
        before, after = long[:at], long[at + len(short) :]
        # AB100 is not AB1000.
        if (before and (before[-1] + short[0]).isdigit()) or (
            after and (short[-1] + after[0]).isdigit()
        ):
            return 0.0
        endings = (after, short[-1] + after)
        is_colour = any(_abbreviates(end, colour) for end in endings for colour in colours)
        is_same = (len(short) > 6 and not after) if before else (len(short) > 4 and is_colour)
        return 1.0 if is_same else 0.9 * min(1.0, len(short) / 6)
    shared = len(commonprefix((code, rival)))
    tails = code[shared:] + rival[shared:]
    # They part only in letters at the end, as for a colour or a region.
    if shared >= 5 and not code[:shared].isalpha() and tails.isalpha():
        return 0.6
    return 0.0


def _abbreviates(letters: str, word: str) -> bool:
    rest = iter(word)
    return letters[:1] == word[0] and all(letter in rest for letter in letters)


def _other_variant(ours: Title, theirs: Title) -> str:
    if ours.colours - theirs.colours and theirs.colours - ours.colours:
        return "the colours differ"
    if ours.clothing_size and theirs.clothing_size and ours.clothing_size != theirs.clothing_size:
        return "the sizes differ"
    if ours.measures and theirs.measures:
        our_odd = {d for d, value in ours.measures if not _has_measure(theirs, d, value)}
        if any(d in our_odd and not _has_measure(ours, d, value) for d, value in theirs.measures):
            return "the sizes differ"
    return ""


def _other_pack(ours: Title, theirs: Title, is_silence_one: bool) -> str:
    """With `is_silence_one`, a title that gives no count stands for a single piece."""
    if (ours.pack or 1) == (theirs.pack or 1):
        return ""
    are_told = all(title.pack or title.amount for title in (ours, theirs))
    if ours.amount and ours.amount == theirs.amount and not (ours.pack and theirs.pack):
        return ""
    return "the pack counts differ" if is_silence_one or are_told else ""


def _has_measure(title: Title, dimension: str, value: float) -> bool:
    return any(
        d == dimension and math.isclose(v, value, rel_tol=_SAME_SIZE) for d, v in title.measures
    )


def _is_number(word: str) -> bool:
    return word[0].isdigit() and " " not in word


def _names_brand(title: Title, brand: str) -> bool:
    return bool(title.brand) and (title.brand in brand or brand in title.brand)


def _is_other_brand(ours: Title, theirs: Title) -> bool:
    if not (ours.brand and theirs.brand) or _names_brand(ours, theirs.brand):
        return False
    return ours.brand not in theirs.compact and theirs.brand not in ours.compact


def _is_one_maker(ours: Title, theirs: Title, signals: Signals) -> bool:
    """Two makers may use one code, so without a brand the titles have to agree somewhat."""
    if ours.brand and theirs.brand:
        return not signals.other_brand
    brand = ours.brand or theirs.brand
    is_named = brand and brand in (theirs if ours.brand else ours).compact
    return bool(is_named) or (len(ours.mpn) > 4 and signals.most_covered > 0.4)
