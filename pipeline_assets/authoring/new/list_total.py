"""Finds where a list page says how many items it has in all."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from pipeline_assets.authoring.new.outline import FRAME, Outline, name_words
from pipeline_assets.authoring.selector_candidates import SelectorPath, paths_to
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope, compile_selectors
from pipeline_assets.frontier.pager import declared_total

_NOUNS = (
    r"(?:results?|produ[ck]t\w*|items?|styles|entries|records|listings|matches|jobs|articles?"
    r"|artikel\w*|ergebnis\w*|treffer|résultats?|produits?|resultad\w+|resultaten|produtos"
    r"|prodotti|risultati|artículos|articoli|wynik\w*|товар\w*|件)"
)
_COUNT = r"\d+(?:[,. ]\d{3})* ?"
_STATES_TOTAL = re.compile(
    rf"\d ?(?:-|–|to|bis|à) ?\d+ (?:\w+ )?(?:of|von|sur|de|di|van|z|из) (?:about )?{_COUNT}"
    rf"|(?:^\W*|\b(?:of|all|von|sur|de|di|van|found|showing|total:?) ){_COUNT}"
    rf"(?:[a-z]+ )?{_NOUNS}(?!\w)",
    re.IGNORECASE,
)
_NOT_THE_LIST = re.compile(
    r"per |pro |par |cart|basket|bag\b|compare|select|wish|review|rating", re.IGNORECASE
)
_MAX_LENGTH = 70
_STATEMENTS_READ = 6
_PATHS_TRIED = 12


class Total(NamedTuple):
    rows: int
    path: SelectorPath

    def holds_on(self, page: Scope) -> bool:
        """A later page may leave the total out, as the fragment for a button does."""
        return _count(self.path, page) in (self.rows, None)


def find_total(page: Scope, statements: Sequence[Element], shown: int) -> Total | None:
    """The one total that the page states, with a selector that finds that statement first."""
    totals = []
    for element in statements[:_STATEMENTS_READ]:
        stable = [path for path in paths_to(element, {"count", "total"}) if not path.positional]
        first = (path for path in stable[:_PATHS_TRIED] if path.matches(page)[:1] == [element])
        if (path := next(first, None)) and (count := _count(path, page) or 0) >= shown:
            totals.append(Total(count, path))
    # Several counts are those of filters or of other categories.
    return min(totals, key=lambda t: t.path) if len({t.rows for t in totals}) == 1 else None


def _count(path: SelectorPath, page: Scope) -> int | None:
    return declared_total(compile_selectors([path.selector]), page)


def total_statements(outline: Outline, cards: Collection[Element]) -> list[Element]:
    """The elements outside the cards that say something like "24 of 310 products"."""
    inside = {node for card in cards for node in card.iter()}
    texts = zip(outline.holders, outline.texts, strict=True)
    holders = (h for h, text in texts if h not in inside and any(map(str.isdigit, text[:40])))
    near = dict.fromkeys(box for h in holders for box in (h, *islice(h.iterancestors(), 1)))
    return [box for box in near if _states_total(box, outline)]


def _states_total(element: Element, outline: Outline) -> bool:
    box = outline.boxes[element]
    if box.characters > _MAX_LENGTH or box.links.stop > box.links.start:
        return False
    if not _STATES_TOTAL.search(text := element_text(element)):
        return False
    around = [element, *islice(element.iterancestors(), 3)]
    names = " ".join(word for above in around for word in name_words(above))
    is_control = any(above.tag in ("a", "label", "button") for above in around)
    is_placed = box.weight > FRAME or "pagination" in names or "count" in names
    return is_placed and not is_control and not _NOT_THE_LIST.search(f"{text} {names}")
