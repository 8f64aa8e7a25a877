"""Reasons why a selector that reproduces the values may still be the wrong one."""

import re

from pipeline_assets.authoring.css_steps import words_of
from pipeline_assets.authoring.repair.element_fingerprint import (
    Fingerprint,
    are_related,
    matches_of,
    nearby_tokens,
)
from pipeline_assets.authoring.repair.selector_search import Candidate, SelectorSearch
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.labels import is_former_price, names_former_price
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import match_text
from pipeline_assets.sources.field_spec import NUMERIC_TYPES

# A page that was never edited has the same date under these names as under "published".
_OTHER_DATES = frozenset({"modified", "updated", "edited", "expires", "expiration", "until"})


class PlausibilityCheck:
    def __init__(self, search: SelectorSearch, is_lost: bool) -> None:
        self._search = search
        self._is_lost = is_lost
        self._is_price = search.ref.spec.type == "price"
        was_former = self._is_price and _former_rows(search.old_matches) > len(search.known) / 2
        was_former |= names_former_price(str(search.ref.at[-1]))
        self._wants_paid_price = self._is_price and not was_former
        row = search.known[0]
        selected = search.old_matches[row][:1]
        old_row, text = search.pairs[row].old, search.old_text(row)
        hits = search.locator.occurrences(old_row, search.wanted[row], text)
        others = [h.element for h in hits if not any(are_related(h.element, m) for m in selected)]
        self._row = row
        self._near_others = [nearby_tokens(other) for other in others]
        self._near_selected = [nearby_tokens(m) for m in selected if isinstance(m, Element)]
        self._other_labels = {Fingerprint.of([other]).label for other in others}
        self._other_labels -= {"", search.old_fingerprint.label}

    def objection(self, candidate: Candidate) -> str:
        search, old = self._search, self._search.old_fingerprint
        if search.ref.gives_links:
            is_untested = candidate.path.positional and len(search.known) < 3
            return "too few pages show that its position holds" if is_untested else ""
        is_copy = self.is_copy(candidate)
        path = candidate.path
        is_markup = candidate.fingerprint.tag and path.language in ("query", "xpath")
        keys = path.jmespath or ("" if is_markup else path.text.replace(" ", "_"))
        if self._wants_paid_price and (_former_rows(candidate.matches) or names_former_price(keys)):
            return "it is marked as a former or list price"
        if self._is_price and _has_second_price(candidate):
            return "it also matches another price in the same box"
        if self._is_price and _goes_by_order(candidate):
            return "nothing names it, and it is right only as the first of several matches"
        names = candidate.fingerprint.words | words_of(keys)
        if names & _OTHER_DATES and not (search.ref.hints | old.words) & _OTHER_DATES:
            return "it is marked as the date of something else"
        label = candidate.fingerprint.label
        if search.is_distinctive:
            is_separate = label in self._other_labels or (is_copy and not self._is_lost)
        else:
            is_separate = is_copy and (self._is_price or old.label not in ("", label))
        if is_separate:
            return "on the good day that was a separate item"
        is_named = names & words_of(str(search.ref.at[-1])) and label in ("", old.label)
        is_confirmed = not is_copy and (is_named or old.confirms(candidate.fingerprint))
        is_json = not old.tag and not is_copy and min(map(len, old.texts), default=0) > 3
        is_telling = search.is_distinctive or search.is_significant(candidate.values)
        if not (is_telling or is_confirmed or is_json):
            return "the values are too alike to show that it is the same thing"
        if not self._is_lost and search.ref.spec.type in NUMERIC_TYPES:
            return self._against_replacing(candidate, is_copy)
        return ""

    def is_copy(self, candidate: Candidate) -> bool:
        """Whether it held the same value on the good day, beside the element that was read."""
        both = zip(candidate.old_matches, self._search.old_matches, strict=True)
        apart = [not are_related(ours[0], theirs[0]) for ours, theirs in both if ours and theirs]
        label = candidate.fingerprint.label
        if label in self._other_labels or sum(apart) > len(apart) / 2:
            return True
        match = next(iter(candidate.matches[self._row]), None)
        if not isinstance(match, Element) or not self._near_selected:
            return False
        if label and label == self._search.old_fingerprint.label:
            return False
        near = nearby_tokens(match)
        olds = self._near_selected + self._near_others
        to_selected, *others = (len(near & old) / (len(near | old) or 1) for old in olds)
        return max(others, default=0) > 2 * to_selected

    def _against_replacing(self, candidate: Candidate, is_copy: bool) -> str:
        """An objection to replacing a selector that still gives numbers, which may have changed."""
        search = self._search
        current = matches_of(search.ref.selectors, [pair.new for pair in search.pairs])
        now = Fingerprint.of([matches[0] for matches in current if matches])
        if now.label != search.old_fingerprint.label == candidate.fingerprint.label:
            return ""
        if self._wants_paid_price:
            both = [(search.current[n], candidate.values[n]) for n in search.wrong]
            higher = sum(read[0] > offered[0] for read, offered in both if read and offered)
            # In a sale the old selector gives the lower price, and rightly so.
            if _former_rows(current) > len(search.wrong) / 2 or higher >= 0.9 * len(both) >= 5:
                return ""
        elif not is_copy and search.is_significant(candidate.values):
            return ""
        return "the old selector still matches, so the values may really have changed"


def _former_rows(rows: list[list[object]]) -> int:
    firsts = (matches[0] for matches in rows if matches)
    return sum(isinstance(match, Element) and is_former_price(match) for match in firsts)


def _has_second_price(candidate: Candidate) -> bool:
    """Whether it matches two prices side by side, where the first need not be the current one."""
    for first, *others in filter(None, candidate.matches):
        if isinstance(first, Element) and others:
            box = first.getparent()
            second = others[0]
            is_beside = box is not None and box in second.iterancestors()
            if is_beside and not are_related(first, second) and _differ(first, second):
                return True
    return False


def _goes_by_order(candidate: Candidate) -> bool:
    """Whether it is a bare tag, of which a sale or a badge may put another first."""
    path = candidate.path
    is_bare = path.language == "query" and re.fullmatch(r"[\w >+]+", path.text)
    is_crowded = any(len({*map(match_text, matches)}) > 1 for matches in candidate.matches)
    return bool(is_bare and candidate.fingerprint.tag and is_crowded)


def _differ(first: Element, second: Element) -> bool:
    texts = [match_text(element) for element in (first, second)]
    is_price = MONEY.search(texts[1]) is not None and not is_former_price(second)
    return is_price and texts[0] != texts[1]
