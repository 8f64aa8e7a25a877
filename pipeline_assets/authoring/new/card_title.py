"""The column that names each card, by the evidence of its markup, its link and its picture."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple
from urllib.parse import unquote

from pipeline_assets.authoring.new.card_columns import Column, columns_of
from pipeline_assets.authoring.new.draft import values_of, written_field
from pipeline_assets.authoring.new.outline import HEADINGS, href_of, name_words
from pipeline_assets.authoring.new.selector_fit import Unknown, fit_selectors
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.extract.html.style_rules import is_hidden_inline
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Scope

ELLIPSIS = re.compile(r"\s*(?:\.\.\.?|…)$")
_WORD = re.compile(r"[^\W_]+")
_TITLE_WORDS = frozenset("title name heading headline titel titre nom nombre titolo naam".split())
_OTHER_WORDS = frozenset(
    "brand vendor manufacturer designer author category categories subtitle sub excerpt summary "
    "badge swatch swatches color colour rating review reviews date sku price user username".split()
)
_UNSEEN_WORDS = frozenset("sr hidden visually screen reader offscreen tooltip".split())
_NAMING_ATTRIBUTE = re.compile(r"alt|title|aria-label|content|data-(?:\w+-)?(?:name|title)")
_LEAST_SCORE = 3.6
_CLOSE = 0.4


class Title(NamedTuple):
    paths: list[SelectorPath]
    # Whether a column with other texts scored nearly as high.
    has_rival: bool


def find_title(
    columns: Sequence[Column], cards: Sequence[Scope], urls: Sequence[str | None], is_product: bool
) -> Title | None:
    """A product must have a name. Other cards have one only if their markup suggests it."""
    candidates = [column for column in columns if _may_be_title(column)]
    words = {column: [_words(text or "") for text in column.texts] for column in candidates}
    slugs = [_slug_words(url or "") for url in urls]
    captions = [column for column in candidates if column.attribute and _variety(column) > 0.5][:8]

    def score(column: Column) -> float:
        others = (words[other] for other in captions if other is not column)
        echo = max((_agreement(words[column], other) for other in others), default=0)
        agreement = 2.5 * _agreement(words[column], slugs) + 1.2 * echo
        markup = _markup_score(column, cards, urls)
        base = 1.5 if is_product else -2 * (markup <= 0 and agreement < 1.5)
        return base + markup + _text_score(column, words[column]) + agreement

    scores = {column: score(column) for column in candidates}
    ranked = sorted((c for c in candidates if scores[c] >= _LEAST_SCORE), key=lambda c: -scores[c])
    for best in ranked[:3]:
        wanted = [text or Unknown() for text in best.texts]
        if paths := fit_selectors(best.paths("title"), cards, wanted):
            close = (c for c in ranked if scores[c] > scores[best] - _CLOSE)
            has_rival = any(_agreement(words[best], words[c]) < 0.5 for c in close)
            paths[0] = untruncated(paths[0], cards, columns)
            return Title(paths + _for_the_rest(paths, cards, urls, is_product), has_rival)
    return None


def _for_the_rest(
    paths: list[SelectorPath], cards: Sequence[Scope], urls: Sequence[str | None], is_product: bool
) -> list[SelectorPath]:
    """Selectors for the cards of another layout, in which `paths` find nothing."""
    titles = values_of(written_field(paths), cards)
    rest = [n for n, title in enumerate(titles) if title is None and urls[n]]
    if not 0 < len(rest) < len(cards):
        return []
    others = [cards[n] for n in rest]
    title = find_title(columns_of(others), others, [urls[n] for n in rest], is_product)
    return title.paths if title else []


def untruncated(
    path: SelectorPath, cards: Sequence[Scope], columns: Sequence[Column] = ()
) -> SelectorPath:
    """For texts that end in an ellipsis, a selector of the full text, if the card has it."""
    texts = values_of(path.written, cards)
    if not any(text and ELLIPSIS.search(text) for text in texts):
        return path
    for column in columns or columns_of(cards):
        pairs = [
            (text, whole or "") for text, whole in zip(texts, column.texts, strict=True) if text
        ]
        if column.texts != texts and all(w.startswith(ELLIPSIS.sub("", t)) for t, w in pairs):
            is_exact = all(text == whole for text, whole in pairs if not ELLIPSIS.search(text))
            if is_exact and (found := fit_selectors(column.paths(), cards, column.texts)):
                return found[0]
    return path


def _may_be_title(column: Column) -> bool:
    is_naming = not column.attribute or _NAMING_ATTRIBUTE.fullmatch(column.attribute)
    is_text = sum(bool(re.search(r"[^\W\d]", t)) and "://" not in t for t in column.filled)
    return bool(is_naming) and column.coverage >= 0.4 and is_text > len(column.filled) / 2


def _variety(column: Column) -> float:
    return (len(set(column.filled)) - 1) / (len(column.filled) - 1) if column.filled[1:] else 0.5


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _slug_words(url: str) -> set[str]:
    parts = unquote(url).partition("?")[0].split("/")[3:]
    segments = [_words(re.sub(r"\.\w{3,4}$", "", part)) for part in parts]
    return max(reversed(segments), key=len, default=set())


def _agreement(ones: Sequence[set[str]], others: Sequence[set[str]]) -> float:
    """The mean share of words that the two have in common."""
    pairs = [(one, other) for one, other in zip(ones, others, strict=True) if one]
    return fmean([2 * len(a & b) / (len(a) + len(b)) for a, b in pairs] or [0])


def _text_score(column: Column, words: Sequence[set[str]]) -> float:
    texts = column.filled
    starts = Counter(text.split()[0] for text in texts)
    # "Add X to your list" has words that every card repeats, on both sides of the name.
    is_phrase = len(starts) == 1 and len(set.intersection(*filter(None, words))) > 1
    return (
        3 * min(1, _variety(column) / 0.7)
        - 3 * (_variety(column) < 0.15)
        - 4 * (1 - column.coverage)
        - 4 * fmean(bool(MONEY.search(text)) for text in texts)
        - 3 * fmean(min(1, max(0, len(text) - 110) / 100) for text in texts)
        - fmean(len(text) < 4 or sum(map(str.isdigit, text)) > len(text) / 3 for text in texts)
        - 0.7 * is_phrase
    )


def _markup_score(column: Column, cards: Sequence[Scope], urls: Sequence[str | None]) -> float:
    element, n = column.first, column.elements.index(column.first)
    around = [box for box in (element, *element.iterancestors()) if box is not cards[n].node]
    names = [{*name_words(box), *_stated_names(box)} for box in around[:3]]
    nearest = next((found for found in names if found & (_TITLE_WORDS | _OTHER_WORDS)), set())
    hrefs = filter(None, map(href_of, (*element.iter("a"), *element.iterancestors("a"))))
    is_linked = (urls[n] or "").partition("#")[0] in map(cards[n].document.linked_page, hrefs)
    if column.attribute:
        is_named = column.attribute.startswith("data-") or element.get("itemprop") == "name"
        return -1.2 + 1.2 * is_named + 0.5 * is_linked
    is_unseen = any(is_hidden_inline(box.get) for box in around) or any(
        found & _UNSEEN_WORDS for found in names[:2]
    )
    return (
        1.8 * any(box.tag in HEADINGS for box in around)
        + (-1.5 if nearest & _OTHER_WORDS else 1.5 if nearest else 0)
        + 1.0 * is_linked
        + 0.5 * any(box.tag in ("b", "strong") for box in around[:2])
        - 0.8 * is_unseen
        - 2.0 * any(box.tag in ("button", "label", "time") for box in around)
        # A link round the whole card, or a heading with a badge in it, says more than the name.
        - 0.5 * min(3, sum(bool((part.text or "").strip()) for part in element.iter("*")) - 1)
    )


def _stated_names(element: Element) -> set[str]:
    stated = (
        v for k, v in element.items() if k == "itemprop" or k.startswith(("data-test", "data-qa"))
    )
    return {word.lower() for value in stated for word in re.findall(r"[A-Z]?[a-z]+", value)}
