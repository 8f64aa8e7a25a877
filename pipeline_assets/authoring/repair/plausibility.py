"""Reasons why a selector that reproduces the values may still be the wrong one."""

from pipeline_assets.authoring.repair.element_fingerprint import (
    Look,
    are_related,
    matches_of,
    surroundings,
)
from pipeline_assets.authoring.repair.selector_search import Contender, Search
from pipeline_assets.extract.labels import is_former_price, names_former_price
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Element, match_text
from pipeline_assets.sources.field_spec import NUMERIC_TYPES


class Doubts:
    def __init__(self, search: Search, is_lost: bool) -> None:
        self._search = search
        self._is_lost = is_lost
        self._is_price = search.slot.spec.type == "price"
        was_former = self._is_price and _former_rows(search.old_matches) > len(search.known) / 2
        was_former |= names_former_price(str(search.slot.at[-1]))
        self._wants_paid_price = self._is_price and not was_former
        row = search.known[0]
        selected = search.old_matches[row][:1]
        spots = search.finder.spots(search.pairs[row].old, search.wanted[row], search.old_text(row))
        others = [s.element for s in spots if not any(are_related(s.element, m) for m in selected)]
        self._row = row
        self._near_others = [surroundings(other) for other in others]
        self._near_own = [surroundings(match) for match in selected if isinstance(match, Element)]
        self._other_labels = {Look.of([other]).label for other in others}
        self._other_labels -= {"", search.old_look.label}

    def about(self, contender: Contender) -> str:
        search, old = self._search, self._search.old_look
        if search.slot.gives_links:
            is_untested = contender.path.positional and len(search.known) < 3
            return "too few pages show that its position holds" if is_untested else ""
        is_copy = self.is_copy(contender)
        keys = contender.path.jmespath or ("" if contender.look.tag else contender.path.text)
        if self._wants_paid_price and (_former_rows(contender.matches) or names_former_price(keys)):
            return "it is marked as a former or list price"
        if self._is_price and _has_second_price(contender):
            return "it also matches another price in the same box"
        if is_copy and (self._is_price or (old.label and old.label != contender.look.label)):
            return "on the good day that was a separate item"
        is_confirmed = not is_copy and old.vouches_for(contender.look)
        is_json = not old.tag and not is_copy and min(map(len, old.texts), default=0) > 3
        if not (search.is_telling(contender.values) or is_confirmed or is_json):
            return "the values are too alike to show that it is the same thing"
        if not self._is_lost and search.slot.spec.type in NUMERIC_TYPES:
            return self._against_replacing(contender, is_copy)
        return ""

    def is_copy(self, contender: Contender) -> bool:
        """Whether it held the same value on the good day, beside the element that was read."""
        both = zip(contender.old_matches, self._search.old_matches, strict=True)
        apart = [not are_related(ours[0], theirs[0]) for ours, theirs in both if ours and theirs]
        if contender.look.label in self._other_labels or sum(apart) > len(apart) / 2:
            return True
        match = next(iter(contender.matches[self._row]), None)
        if not isinstance(match, Element) or not self._near_own:
            return False
        if contender.look.label and contender.look.label == self._search.old_look.label:
            return False
        near = surroundings(match)
        to_selected, *others = (
            len(near & old) / (len(near | old) or 1) for old in self._near_own + self._near_others
        )
        return max(others, default=0) > 2 * to_selected

    def _against_replacing(self, contender: Contender, is_copy: bool) -> str:
        """The old selector still gives numbers, so they may simply have changed."""
        search = self._search
        current = matches_of(search.slot.selectors, [pair.new for pair in search.pairs])
        now = Look.of([matches[0] for matches in current if matches])
        if now.label != search.old_look.label == contender.look.label:
            return ""
        if self._wants_paid_price:
            both = [(search.current[n], contender.values[n]) for n in search.wrong]
            higher = sum(read[0] > offered[0] for read, offered in both if read and offered)
            # In a sale the old selector gives the lower price, and rightly so.
            if _former_rows(current) > len(search.wrong) / 2 or higher >= 0.9 * len(both) >= 5:
                return ""
        elif not is_copy and search.is_telling(contender.values):
            return ""
        return "the old selector still matches, so the values may really have changed"


def _former_rows(matches: list[list[object]]) -> int:
    firsts = (matches[0] for matches in matches if matches)
    return sum(isinstance(match, Element) and is_former_price(match) for match in firsts)


def _has_second_price(contender: Contender) -> bool:
    """Which of two prices side by side comes first is no evidence of which is paid."""
    for first, *others in filter(None, contender.matches):
        if isinstance(first, Element) and others:
            box = first.getparent()
            second = others[0]
            is_beside = box is not None and box in second.iterancestors()
            if is_beside and not are_related(first, second) and _differ(first, second):
                return True
    return False


def _differ(first: Element, second: Element) -> bool:
    texts = [match_text(element) for element in (first, second)]
    is_price = MONEY.search(texts[1]) is not None and not is_former_price(second)
    return is_price and texts[0] != texts[1]
