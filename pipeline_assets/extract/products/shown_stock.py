"""What a page's wording and buttons say about stock, and whether they contradict its markup."""

from collections.abc import Iterator
from itertools import islice

from pipeline_assets.extract.html.browser_tree import BrowserElement, select, text_of
from pipeline_assets.extract.prices.line_amounts import Line
from pipeline_assets.extract.prices.roles import says_buy
from pipeline_assets.extract.products.availability import (
    IN_STOCK,
    says_awaited,
    worded_availability,
)
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.products.nearby_text import (
    in_other_product,
    is_shown,
    unshared_ancestors,
)
from pipeline_assets.extract.products.page_data import PageData


def shown_availability(page: PageData) -> Found | None:
    """Beside a buy button that works, "sold out" is about another size, or is hidden."""
    for _, state in _wordings(page):
        if IN_STOCK[state] or not _can_be_bought(page):
            return Found(state, "stock wording by the title")
    for box in select(page.root, '[id="availability"], [id="stock"]')[:5]:
        boxed = worded_availability(text_of(box))
        if boxed and is_shown(box, page.heading) and _is_own(box, page):
            return Found(boxed, "stock wording in the availability box")
    return None


def checked_availability(stated: Found, page: PageData) -> Found | None:
    """The markup's, unless it says "in stock" on a page that shows the product as sold out."""
    if not IN_STOCK[str(stated.value)]:
        return stated
    wordings = list(_wordings(page))
    if not wordings or any(IN_STOCK[state] for _, state in wordings) or _can_be_bought(page):
        return stated
    if any(_button(line) is not None for line, _ in wordings):
        return Found("OutOfStock", "sold-out button by the title")
    return None


def _wordings(page: PageData) -> Iterator[tuple[Line, str]]:
    for line in page.lines:
        state = worded_availability(line.text) or (says_awaited(line.text) and "OutOfStock")
        if state and line.distance >= 0 and _is_own(line.element, page):
            yield line, state


def _can_be_bought(page: PageData) -> bool:
    return any(
        says_buy(line.text) and not _is_disabled(line) and _is_own(line.element, page)
        for line in page.lines
    )


def _button(line: Line) -> BrowserElement | None:
    lineage = (line.element, *islice(line.element.iterancestors(), 2))
    return next((box for box in lineage if box.tag in ("button", "input")), None)


def _is_disabled(line: Line) -> bool:
    button = _button(line)
    return button is not None and (
        button.get("disabled") is not None or button.get("aria-disabled") == "true"
    )


def _is_own(element: BrowserElement, page: PageData) -> bool:
    lineage = unshared_ancestors(element, page.heading)
    return not (in_other_product(element, page.heading) or any(map(page.styles.hides, lineage)))
