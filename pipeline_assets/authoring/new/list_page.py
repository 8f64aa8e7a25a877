"""Drafts a source from a page that shows a list: of cards, in a table or in its scripts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from pipeline_assets.authoring.new.card_fields import add_card_fields
from pipeline_assets.authoring.new.cards import Cards, Group, selectable, with_novelty
from pipeline_assets.authoring.new.draft import (
    Draft,
    DraftLevel,
    YamlValue,
    rejected_rows,
    rows_in,
    values_of,
)
from pipeline_assets.authoring.new.list_total import find_total
from pipeline_assets.authoring.new.next_link import Paging, find_paging, guess_paging
from pipeline_assets.authoring.new.outline import Outline
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_purpose import PagePurpose
from pipeline_assets.authoring.new.script_records import script_level
from pipeline_assets.authoring.new.tables import add_table_fields, data_tables, table_each
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.sources.base_model import as_list

_ROWS_READ = 2000
_ROWS_COMPARED = 10
_LISTS_TRIED = 3
_MAX_REJECTED = 0.3
_LEAST_TABLE_SHARE = 0.15


@dataclass(frozen=True)
class _Listing:
    """One way to read the page as a list."""

    kind: str
    each: YamlValue
    # Adds the rows of the pages, and the fields, to a level.
    fill: Callable[[DraftLevel, list[Scope]], None]
    # What a page lists, as texts to compare.
    items: Callable[[Scope], list[str]]
    cards: Cards | None = None


def from_list(
    start: str,
    purpose: PagePurpose,
    groups: Sequence[Group],
    fetcher: PageFetcher,
    siblings: Sequence[Scope] | None = None,
) -> Draft | None:
    """The first listing whose draft runs. `siblings` are further lists of a category tree."""
    unpriced: Draft | None = None
    for listing in _listings(purpose, groups, fetcher):
        # Another box round the same cards may give their price. Another list is no better.
        if unpriced and listing.cards and listing.cards.has_rival:
            continue
        if not (draft := _verified(start, listing, purpose, fetcher, siblings)):
            continue
        lacks_price = "price" not in draft.levels[0].fields
        if not (lacks_price and (unpriced or (listing.cards and listing.cards.is_wares))):
            return draft
        unpriced = unpriced or draft
    if unpriced:
        unpriced.levels[0].doubts.append('No price could be read. Give one: --example price="..."')
    return unpriced


def _verified(
    start: str,
    listing: _Listing,
    purpose: PagePurpose,
    fetcher: PageFetcher,
    siblings: Sequence[Scope] | None,
) -> Draft | None:
    """None if the fields, run on the pages, say too little or reject too many rows."""
    level = DraftLevel([])
    paging = _add_paging(level, purpose, listing, fetcher, may_number=siblings is None)
    level.selectors["each"] = listing.each
    second = [paging.second_page] if paging and paging.second_page else []
    listing.fill(level, [purpose.page, *second, *(siblings or ())])
    rejected = rejected_rows(level)
    is_telling = len(level.fields) > 1 or "title" in level.fields
    if not is_telling or rejected > _MAX_REJECTED * len(level.rows):
        return None
    if rejected:
        level.doubts.append(f"The fields reject {rejected} of the {len(level.rows)} rows seen.")
    comments = {"each": "one row per match"}
    return Draft(listing.kind, (paging and paging.start) or start, [level], comments=comments)


def _listings(
    purpose: PagePurpose, groups: Sequence[Group], fetcher: PageFetcher
) -> Iterator[_Listing]:
    page, outline = purpose.page, purpose.outline
    onward = (fetcher.page(link.url) for link in purpose.next_links[:1] if link.is_paged)
    if len(groups) > 1 and (second := next(onward, None)) and not second.is_json:
        groups = with_novelty(groups, outline, Outline(second.element))
    if table := _table(purpose, groups):
        yield table
    is_drawn = not (groups and groups[0].is_wares) and not purpose.is_item
    if is_drawn and (level := script_level(page)) and _is_same_list(level, groups):
        each = level.selectors["each"]
        yield _Listing("the data in a page's scripts", each, partial(_copy, level), _items(each))
    for cards in islice(selectable(groups, page), _LISTS_TRIED):
        fill, items = partial(_fill_cards, cards), partial(_card_texts, cards)
        yield _Listing("repeating cards", cards.each.written, fill, items, cards)


def _is_same_list(level: DraftLevel, groups: Sequence[Group]) -> bool:
    """Whether script data is that of the page's cards, which lack its prices, if it has any."""
    shown = " ".join(element_text(card) for group in groups[:1] for card in group.elements)
    titles = values_of(level.fields["title"], level.rows[:_ROWS_COMPARED])
    return not groups or sum(title in shown for title in titles) > len(titles) / 2


def _table(purpose: PagePurpose, groups: Sequence[Group]) -> _Listing | None:
    """The table that holds the best group or, if there is none, a large one."""
    outline = purpose.outline
    tables = [] if purpose.is_item else data_tables(outline)
    least = _LEAST_TABLE_SHARE * outline.content_characters
    large = (table for table in tables if outline.boxes[table].characters > least)
    holders = (box for group in groups[:1] for box in group.elements[0].iterancestors("table"))
    main = next((table for table in (holders if groups else large) if table in tables), None)
    if main is None or not (found := table_each(main, tables, purpose.page)):
        return None
    each, names = found

    def fill(level: DraftLevel, pages: list[Scope]) -> None:
        level.rows = [row for page in pages for row in _rows(each, page, names)][:_ROWS_READ]
        add_table_fields(level, names)

    return _Listing("a table", each, fill, _items(each, names))


def _rows(each: YamlValue, page: Scope, names: Sequence[str]) -> list[Scope]:
    try:
        return rows_in(each, [page], names)
    except BadPage:
        return []


def _items(each: YamlValue, names: Sequence[str] = ()) -> Callable[[Scope], list[str]]:
    return lambda page: [repr(row.cells or row.node) for row in _rows(each, page, names)]


def _copy(found: DraftLevel, level: DraftLevel, pages: list[Scope]) -> None:
    level.rows = [row for page in pages for row in _rows(found.selectors["each"], page, ())]
    level.fields = found.fields
    level.doubts += found.doubts


def _card_texts(cards: Cards, page: Scope) -> list[str]:
    return [element_text(card) for card in cards.each.matches(page) if not page.is_json]


def _fill_cards(cards: Cards, level: DraftLevel, pages: list[Scope]) -> None:
    pages = [page for page in pages if not page.is_json]
    originals = [match for page in pages for match in cards.each.matches(page)][:_ROWS_READ]
    is_nested = not set(originals).isdisjoint(a for card in originals for a in card.iterancestors())
    level.rows = rows_in(cards.each.written, pages)[:_ROWS_READ]
    known_doubts = len(level.doubts)
    add_card_fields(level, [row.node for row in level.rows] if is_nested else originals)
    if narrowed := _without_adverts(cards.each, level, pages[0]):
        level.selectors["each"] = narrowed.written
        level.doubts[known_doubts:] = ["`each` leaves out the cards that have no name or price."]
        _fill_cards(replace(cards, each=narrowed), level, pages)
    elif cards.has_rival:
        level.doubts.append(
            'The page has another list. For that one, give a value from it: --example title="..."'
        )


def _without_adverts(each: SelectorPath, level: DraftLevel, page: Scope) -> SelectorPath | None:
    """A selector for the products alone, if a grid has other tiles among them."""
    title = next(iter(as_list(level.fields.get("title"))), None)
    if "price" not in level.fields or not isinstance(title, str) or ":has(" in each.text:
        return None
    columns = values_of(title, level.rows), values_of(level.fields["price"], level.rows)
    is_product = [any(values) for values in zip(*columns, strict=True)]
    inner = title.partition("::")[0]
    narrowed = replace(each, text=f"{each.text}:has({inner})")
    is_exact = [bool(rows_in(inner, [row])) for row in level.rows] == is_product
    return narrowed if is_exact and not all(is_product) and narrowed.matches(page) else None


def _add_paging(
    level: DraftLevel,
    purpose: PagePurpose,
    listing: _Listing,
    fetcher: PageFetcher,
    may_number: bool,
) -> Paging | None:
    page, shown = purpose.page, len(listing.items(purpose.page))
    paging = find_paging(page, purpose.next_links, listing.items, fetcher, may_number)
    if paging and paging.url and not fetcher.is_same_host(paging.url):
        level.doubts.append(
            "The list goes on at another host. To follow it, add that host to `fetch.hosts`, and a "
            "`next`."
        )
        return None
    total = find_total(page, purpose.total_statements, shown)
    is_short = total is not None and total.rows > shown
    if not paging and may_number and (is_short or purpose.has_more_button):
        paging = guess_paging(page, listing.items, fetcher)
    if paging and paging.next:
        level.selectors["next"] = paging.next
    second = paging and paging.second_page
    if total and is_short == bool(paging) and (not second or total.holds_on(second)):
        level.selectors["total"] = total.path.written
    if paging and not second:
        level.doubts.append("No second page could be read, so `next` is untested.")
        # A site that answers every page with the first must not pass for a whole list.
        level.least_rows = shown + 1 if paging.url and fetcher.response(paging.url) else 0
    elif not paging and (is_short or purpose.goes_on):
        stated = f"states {total.rows:,} items" if total and is_short else "seems to have more"
        level.doubts.append(
            f"The page {stated}, but shows {shown:,} and no link to the rest that works. If a "
            "script loads them, draft from the address of its JSON, or use "
            "`fetch: {via: browser}`."
        )
    return paging
