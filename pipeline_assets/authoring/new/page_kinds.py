"""Detects what kind of page a URL is, and drafts the source that suits it."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from pipeline_assets.authoring.new.card_fields import card_fields
from pipeline_assets.authoring.new.cards import Cards, contains_text, find_cards
from pipeline_assets.authoring.new.column_names import choose_key, column_name
from pipeline_assets.authoring.new.draft import Draft, DraftLevel, slot_of, values_of
from pipeline_assets.authoring.new.examples import Example, add_example
from pipeline_assets.authoring.new.json_records import from_records
from pipeline_assets.authoring.new.next_link import Paging, find_paging
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.product_pages import (
    is_detail_page,
    is_marked_up,
    is_product,
    subject_level,
)
from pipeline_assets.authoring.new.shop_feeds import from_feed, from_shop_page
from pipeline_assets.authoring.new.sitemap_start import from_discovered_sitemap, from_sitemap
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.selectors import Scope, compile_each
from pipeline_assets.project.errors import PipelineError

_LINKED_PAGES = 3
_CARDS_STUDIED = 120


def draft_source(start: str, fetcher: PageFetcher, examples: Sequence[Example]) -> Draft:
    try:
        draft = _draft_by_kind(start, fetcher, examples)
    except BadPage as error:
        raise PipelineError(f"{start} {error}. Nothing was written.") from None
    if draft is None:
        raise PipelineError(
            f"{start} shows no list, product, feed or sitemap to draft from. Name a value that "
            'you can see, as in --example title="A Book". If a script draws the page, give the '
            "address of the JSON that it loads."
        )
    return draft


def _draft_by_kind(start: str, fetcher: PageFetcher, examples: Sequence[Example]) -> Draft | None:
    if draft := _as_sitemap(start, fetcher):
        return _with_examples(draft, examples, fetcher)
    page = fetcher.scope(fetcher.first)
    if page.is_json:
        draft = from_feed(start, page, fetcher) or from_records(start, page, fetcher)
        return draft and _with_examples(draft, examples, fetcher)
    feed = from_shop_page(page, fetcher)
    if feed and all(any(add_example(e, level) for level in feed.levels[::-1]) for e in examples):
        return _with_key(feed)
    draft = _as_list(start, page, fetcher, examples)
    if not draft and (level := subject_level([page])):
        draft = Draft("one page's structured data", start, [level])
        draft.comments["start"] = "for more pages, list them, or write {file: watchlist.csv}"
    if not draft and examples:
        draft = Draft("your examples", start, [DraftLevel([page])])
    if not draft and urlsplit(page.document.url).path.count("/") < 2:
        draft = from_discovered_sitemap(fetcher)
    return draft and _with_examples(draft, examples, fetcher)


def _as_sitemap(start: str, fetcher: PageFetcher) -> Draft | None:
    first = fetcher.first
    is_page = "html" in first.header("content-type") and b"<html" in first.body.lower()
    is_json = first.body.lstrip().startswith((b"{", b"["))
    return None if is_page or is_json else from_sitemap(start, first, fetcher)


def _as_list(
    start: str, page: Scope, fetcher: PageFetcher, examples: Sequence[Example]
) -> Draft | None:
    texts = [example.text for example in examples]
    if (not texts and is_marked_up(page)) or not (cards := find_cards(page, texts)):
        return None
    in_cards = [any(contains_text(card, text) for card in cards.elements) for text in texts]
    if not any(in_cards) and any(contains_text(page.document.tree, text) for text in texts):
        return None
    is_asked_for = texts and all(in_cards) and len(cards.elements) > 9
    if is_detail_page(page, cards.elements) and not is_asked_for:
        return None
    paging = find_paging(page, cards.each, cards.elements, fetcher)
    level = _card_level(cards, page, paging)
    if not level.fields or not choose_key(level):
        return None
    draft = Draft("repeating cards", (paging and paging.start) or start, [level])
    draft.comments["each"] = "one row per match"
    if "price" not in level.fields:
        pages = _linked_pages(level, fetcher, examples)
        if any(map(is_product, pages)) and (below := subject_level(pages)):
            _follow(draft, below)
    return draft


def _card_level(cards: Cards, page: Scope, paging: Paging | None) -> DraftLevel:
    table = next(cards.elements[0].iterancestors("table"), None)
    heads = [] if table is None else table.xpath("(.//tr[th and not(td)])[1]/th")
    headers = list(map(element_text, heads)) if cards.elements[0].tag == "tr" else []
    each = compile_each([cards.each.selector], ())
    pages = [page, paging.second_page] if paging else [page]
    rows = [row for scope in pages for row in each(scope) or ()]
    selectors = {"next": paging.next.written} if paging and paging.next else {}
    fields = card_fields(rows[:_CARDS_STUDIED], headers)
    return DraftLevel(rows, selectors | {"each": cards.each.written}, fields)


def _linked_pages(
    level: DraftLevel, fetcher: PageFetcher, examples: Sequence[Example]
) -> list[Scope]:
    """The pages of the cards that the examples name, and then of the first cards."""
    if not (name := _link_field(level)):
        return []
    texts = [example.text for example in examples]
    rows = sorted(level.rows, key=lambda row: not any(contains_text(row.node, t) for t in texts))
    urls = values_of(level.fields[name], rows[:_LINKED_PAGES])
    return [page for url in urls if url and (page := fetcher.page(url.partition("#")[0]))]


def _link_field(level: DraftLevel) -> str | None:
    is_cards = "each" in level.selectors and not level.rows[0].is_json
    links = (name for name, field in level.fields.items() if slot_of(field).spec.type == "url")
    return next(links, None) if is_cards else None


def _follow(draft: Draft, below: DraftLevel) -> None:
    above = draft.levels[0]
    link = dict(above.fields[_link_field(above) or ""])
    del link["type"]
    below.selectors["link"] = link.get("select", link)
    if "title" in above.fields:
        below.fields.pop("name", None)
    below.fields = {
        column_name(name, above.fields): written for name, written in below.fields.items()
    }
    draft.levels.append(below)
    draft.kind += " and the pages that they link to"


def _with_examples(draft: Draft, examples: Sequence[Example], fetcher: PageFetcher) -> Draft:
    left = [e for e in examples if not any(add_example(e, level) for level in draft.levels[::-1])]
    is_flat = len(draft.levels) == 1
    if left and is_flat and (pages := _linked_pages(draft.levels[0], fetcher, examples)):
        _follow(draft, below := DraftLevel(pages))
        left = [example for example in left if not add_example(example, below)]
    if left:
        raise PipelineError(
            f'The pages that were read do not show "{left[0].text}", so nothing was written. Copy '
            "the value from the page's source: what a script adds later is not there."
        )
    return _with_key(draft)


def _with_key(draft: Draft) -> Draft:
    """Choose the key anew: an example may have renamed a field, or reused its name."""
    for above, below in zip(draft.levels, draft.levels[1:], strict=False):
        for name in above.fields.keys() & below.fields.keys():
            taken = [*above.fields, *below.fields]
            above.fields[column_name(name, taken)] = above.fields.pop(name)
    deepest = draft.levels[-1]
    if "each" in deepest.selectors and str(draft.key) not in deepest.fields:
        draft.key = choose_key(deepest) or draft.key
    return draft
