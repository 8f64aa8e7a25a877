"""Detects soft errors by comparing a page with its site's other pages and its last good copy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

from pipeline_assets.page_identity.signals import Profile
from pipeline_assets.page_identity.wall_phrases import LOGIN, NOT_FOUND, WallPhrase

# Thresholds for the share of the site's template that a page has.
_SAME_TEMPLATE = 0.85
_SAME_SITE = 0.65
_OTHER_SITE = 0.3
# On a very small page, one missing element is a large share.
_MIN_PARTS = 5
_CORE_PARTS = 4
_LITTLE_TEXT = 3000
_IF_REAL = "; if such pages are real, say so with `expect`"


@dataclass(frozen=True)
class PageBaseline:
    """The baseline for a comparison: what good pages of one kind have in common."""

    kind: str
    pages: int
    # The parts that most of them have, and that all of them have.
    template: frozenset[str]
    core: frozenset[str]
    asks_for_password: bool
    is_shell: bool
    is_closed: bool
    wordings: frozenset[WallPhrase | None]

    @classmethod
    def of(cls, pages: Sequence[Profile]) -> Self | None:
        """None if they have no template in common."""
        if not pages:
            return None
        parts = Counter(part for page in pages for part in page.template)
        template = frozenset(part for part, count in parts.items() if count >= 0.75 * len(pages))
        if len(template) < 0.5 * median(len(page.template) for page in pages):
            return None
        return cls(
            pages[0].kind,
            len(pages),
            template,
            frozenset(part for part, count in parts.items() if count == len(pages)),
            any(page.asks_for_password for page in pages),
            any(page.is_shell for page in pages),
            not any(page.is_unclosed for page in pages),
            frozenset.intersection(*(frozenset({page.wording}) for page in pages)),
        )

    def similarity(self, page: Profile) -> float:
        return len(self.template & page.template) / len(self.template) if self.template else 1

    def lacks_core_of(self, page: Profile) -> bool:
        """Whether the page lacks more of the template than good pages normally vary by."""
        if self.pages == 1:
            return self.similarity(page) < _SAME_SITE
        return len(self.core - page.template) >= min(_CORE_PARTS, max(len(self.core) / 10, 1))

    def is_far_from(self, page: Profile, similarity: float) -> bool:
        missing = len(self.template - page.template)
        return missing >= _MIN_PARTS and self.similarity(page) < similarity


@dataclass(frozen=True)
class FieldSummary:
    """A summary of what the source's fields extracted from a page."""

    # The share of the usual fields that it lacks.
    lacks: float
    has_price: bool
    wording: WallPhrase | None
    # Whether it has the name that its URL had on the last good day. Without such a day it is None,
    # or false if the page is at the end of a redirect that lost the URL's name.
    is_same_item: bool | None


def item_fault(page: Profile, values: FieldSummary, usual: PageBaseline | None) -> str:
    """Why a page that gave values is not the one that was asked for, or ""."""
    if usual and usual.is_closed and page.is_unclosed and page.kind == "html":
        return "is cut short"
    wording = max(filter(None, (page.wording, values.wording)), default=None)
    if usual and wording in usual.wordings and values.is_same_item is not False:
        wording = None
    if values.is_same_item and not values.lacks:
        return ""
    is_wall = (
        _is_unusual(page, values, wording, usual) if usual else _is_wall(page, values, wording)
    )
    return _fault_message(page, wording, usual) if is_wall else ""


def repeated_soft_error(page: Profile, values: FieldSummary, soft_error: PageBaseline) -> str:
    """Why a URL with no good copy still gives its earlier `soft_error` page, or ""."""
    is_other = values.is_same_item is False or (values.is_same_item is None and values.lacks)
    is_alike = soft_error.similarity(page) >= _SAME_TEMPLATE
    return _fault_message(page, page.wording, None) if is_other and is_alike else ""


def list_fault(page: Profile, usual: PageBaseline, is_only_page: bool) -> str:
    """Why a page on which a list's selectors found something is not that list's, or ""."""
    if page.is_unclosed:
        # Later in a list, the rows before the cut are of use.
        return "is cut short" if usual.is_closed and is_only_page else ""
    has_sign = (page.wording and page.wording not in usual.wordings) or _shows_new_sign(page, usual)
    is_wall = has_sign and usual.similarity(page) < _OTHER_SITE and not page.has_buy_box
    return _fault_message(page, page.wording, usual) if is_wall else ""


def empty_list_fault(page: Profile, usual: PageBaseline | None, may_be_anything: bool) -> str:
    """Why a page that lists nothing is no empty list, or "".

    `may_be_anything` is for a page past a list's end, which sites answer in all sorts of ways.
    """
    wording = page.wording
    if (wording and wording.kind == NOT_FOUND) or page.kind != "html":
        return ""
    if usual is None:
        is_wall = bool(wording and wording.is_plain) or _is_bare_login(page)
    elif usual.kind != page.kind:
        return f"is HTML, unlike the {usual.kind.upper()} before it"
    else:
        is_foreign = usual.is_far_from(page, _OTHER_SITE) and len(page.template) > _MIN_PARTS
        has_sign = _shows_new_sign(page, usual) and usual.similarity(page) < _SAME_SITE
        is_worded = bool(wording and wording.is_plain and wording not in usual.wordings)
        is_wall = is_worded or has_sign or (is_foreign and not may_be_anything)
    return _fault_message(page, wording, usual) if is_wall else ""


def _is_unusual(
    page: Profile, values: FieldSummary, wording: WallPhrase | None, usual: PageBaseline
) -> bool:
    is_renamed = values.is_same_item is False
    differs = usual.similarity(page) < _SAME_TEMPLATE
    if wording and wording.is_plain and (is_renamed or (differs and not page.is_marked_as_product)):
        return True
    if is_renamed and usual.lacks_core_of(page):
        # A redesign may reword a title and drop a field too, but it still sells something.
        return not (values.has_price and (page.is_marked_as_product or page.has_buy_box))
    if not differs or page.is_marked_as_product:
        return False
    if page.is_login_form > usual.asks_for_password and usual.is_far_from(page, _OTHER_SITE):
        return not page.has_buy_box
    if values.has_price or values.is_same_item:
        return _shows_new_sign(page, usual) and not (values.has_price or page.has_buy_box)
    if wording or _shows_new_sign(page, usual):
        is_modal = not (wording or page.is_login_form) and page.has_buy_box
        return not is_modal and (bool(values.lacks) or usual.similarity(page) < _SAME_SITE)
    # A shop's page in another template is a product whose selectors do not fit.
    if usual.is_far_from(page, _OTHER_SITE):
        return not (page.has_buy_box or page.is_shop_page)
    return values.lacks >= 0.5 and usual.is_far_from(page, _SAME_SITE) and not page.has_buy_box


def _is_wall(page: Profile, values: FieldSummary, wording: WallPhrase | None) -> bool:
    """With no baseline, decide from the page alone."""
    if page.is_marked_as_product:
        return False
    if wording and wording.is_plain:
        return bool(values.lacks) or not (page.has_buy_box or page.kind == "json")
    if values.has_price or page.has_buy_box:
        return False
    return bool(wording and page.asks_for_password) or _is_bare_login(page, bool(values.lacks))


def _is_bare_login(page: Profile, lacks_values: bool = True) -> bool:
    asks = page.is_login_form or (page.asks_for_password and lacks_values)
    return asks and page.text_length < _LITTLE_TEXT


def _shows_new_sign(page: Profile, usual: PageBaseline) -> bool:
    return page.asks_for_password > usual.asks_for_password or page.is_shell > usual.is_shell


def _fault_message(page: Profile, wording: WallPhrase | None, usual: PageBaseline | None) -> str:
    if wording:
        return f"looks like {wording.kind}{_IF_REAL}"
    if page.asks_for_password and not (usual and usual.asks_for_password):
        return f"looks like {LOGIN}{_IF_REAL}"
    return f"looks unlike this site's good pages{_IF_REAL}"
