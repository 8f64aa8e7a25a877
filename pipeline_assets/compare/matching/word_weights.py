"""How much each word tells two products apart, by how few titles have it."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import Self

from pipeline_assets.compare.matching.titles import Title
from pipeline_assets.compare.matching.vocabulary import ACCESSORIES, COLOURS, EDITIONS, KINDS

# A word in this share of a shop's titles, and hardly in ours, is the shop's own boilerplate.
_BOILERPLATE_SHARE, _BOILERPLATE_TITLES = 0.3, 5
# Among a few titles, no word can be told to be common.
_FEWEST_TITLES = 50


@dataclass(frozen=True)
class WordWeights:
    """From 0 to 1. A word that is not listed is as rare as can be."""

    weights: dict[str, float]
    # The words that occur on both sides.
    shared: frozenset[str]

    @classmethod
    def of(cls, ours: Collection[Title], theirs: Collection[Title]) -> Self:
        our_counts, their_counts = _counts(ours), _counts(theirs)
        titles = max(len(ours) + len(theirs), _FEWEST_TITLES)
        scale = math.log(titles / 2 + 1)
        weights = {
            word: math.log(titles / count + 1) / scale
            for word, count in (our_counts + their_counts).items()
            if count > 2
        }
        for word, count in their_counts.items():
            share = count / len(theirs)
            is_common = share >= _BOILERPLATE_SHARE and count >= _BOILERPLATE_TITLES
            is_telling = any(word in words for words in (EDITIONS, KINDS, ACCESSORIES, COLOURS))
            if is_common and word.isalpha() and not is_telling and not our_counts[word]:
                weights[word] = 0.0
        return cls(weights, frozenset(our_counts.keys() & their_counts.keys()))

    def weigh(self, word: str) -> float:
        return self.weights.get(word, 1.0)


def _counts(titles: Collection[Title]) -> Counter[str]:
    return Counter(chain.from_iterable(title.words.union(title.codes) for title in titles))
