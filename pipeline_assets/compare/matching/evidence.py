"""How strongly two titles speak for one product, before any rival is looked at."""

from operator import mul
from typing import NamedTuple

from pipeline_assets.compare.matching import doubts
from pipeline_assets.compare.matching.codes import compare_codes
from pipeline_assets.compare.matching.titles import Title
from pipeline_assets.compare.matching.vocabulary import EDITIONS, KINDS, WEARERS
from pipeline_assets.compare.matching.word_weights import WordWeights
from pipeline_assets.compare.matching.words import coverage, is_number

_OTHER_KINDS = EDITIONS | KINDS | WEARERS
_BY_GTIN, _BY_MPN = 40.0, 12.0


class Evidence(NamedTuple):
    # Log odds.
    strength: float
    method: str
    # Empty if the two would be a sure pair, were they alone.
    doubt: str


class Signals(NamedTuple):
    """Each from 0 to 1."""

    # The share of a title's weight that the other title has too: the higher one, and the lower.
    most_covered: float
    least_covered: float
    same_code: float
    similar_code: float
    other_code: float
    sibling_code: float
    other_mpn: float
    other_number: float
    other_variant: float
    other_edition: float
    other_brand: float
    # The weight of the rarest word that has no counterpart, in the title where that is lower.
    unexplained: float


# Fitted to the train pairs of benchmarks/matching.py, and rounded.
WEIGHTS = Signals(3.0, 4.0, 5.0, 3.0, -1.5, -1.5, -3.0, -1.0, -2.0, -1.5, -1.0, -1.0)
_BIAS = -5.0


def weigh_pair(ours: Title, theirs: Title, weights: WordWeights) -> Evidence:
    if ours.gtin and ours.gtin == theirs.gtin:
        return Evidence(_BY_GTIN, "gtin", doubts.doubt_beside_gtin(ours, theirs))
    signals, doubt, is_by_mpn = compare_titles(ours, theirs, weights)
    strength = _BIAS + sum(map(mul, WEIGHTS, signals))
    method = "mpn" if is_by_mpn else "title"
    if ours.gtin and theirs.gtin:
        return Evidence(min(strength - 4, 0.0), method, "the GTINs differ")
    return Evidence(strength + _BY_MPN * is_by_mpn, method, doubt)


def compare_titles(ours: Title, theirs: Title, weights: WordWeights) -> tuple[Signals, str, bool]:
    """With the doubt, and whether the two have one maker and one maker's code."""
    codes = compare_codes(ours, theirs, weights.weigh)
    covered = (
        coverage(ours, theirs, weights.weigh, weights.weigh_ours),
        coverage(theirs, ours, weights.weigh, weights.weigh_theirs),
    )
    most, least = sorted((side.share for side in covered), reverse=True)
    is_other_brand = doubts.is_other_brand(ours, theirs)
    is_by_mpn = (
        ours.mpn == theirs.mpn != "" and not is_other_brand and _is_named(ours, theirs, most)
    )
    variant = doubts.other_variant(ours, theirs)
    pack = doubts.other_pack(ours, theirs, is_silence_one=not is_by_mpn)
    rest = covered[0].rest + covered[1].rest
    is_other_mpn = bool(ours.mpn and theirs.mpn) and ours.mpn != theirs.mpn
    signals = Signals(
        most,
        least,
        codes.same,
        codes.similar,
        codes.clash,
        codes.are_siblings,
        is_other_mpn and ours.mpn not in theirs.mpn and theirs.mpn not in ours.mpn,
        all(any(map(is_number, side.unexplained)) for side in covered) and not codes.same,
        1.0 if variant or (pack and ours.sizes.pack and theirs.sizes.pack) else 0.3 * bool(pack),
        min(sum(word in _OTHER_KINDS for word in rest), 2) / 2,
        is_other_brand,
        min(
            max(map(weights.weigh_ours, covered[0].unexplained), default=0.0),
            max(map(weights.weigh_theirs, covered[1].unexplained), default=0.0),
        ),
    )
    if variant or pack:
        doubt = variant or pack
    elif is_by_mpn:
        doubt = doubts.only_one_says(doubts.odd_beside_mpn(ours, theirs, covered))
    elif is_other_brand:
        doubt = "the brands differ"
    elif is_other_mpn:
        doubt = "the makers' codes differ"
    elif codes.same > 0.6 and most > 0.4:
        doubt = doubts.only_one_says(doubts.odd_beside_code(ours, theirs, covered, codes))
    elif ours.codes and theirs.codes and not codes.same:
        doubt = "the model numbers differ"
    elif ours.clothing_size != theirs.clothing_size or any(" " in word for word in rest):
        doubt = "only one has a size"
    else:
        doubt = doubts.only_one_says([word for word in rest if weights.weigh(word)])
    return signals, doubt, is_by_mpn


def _is_named(ours: Title, theirs: Title, most_covered: float) -> bool:
    """Two makers may use one code, so without a brand the titles have to agree somewhat."""
    if ours.brand and theirs.brand:
        return True
    brand = ours.brand or theirs.brand
    is_in_title = brand and brand in (theirs if ours.brand else ours).compact
    return bool(is_in_title) or (len(ours.mpn) > 4 and most_covered > 0.4)
