"""Detects what kind of page a URL is, and drafts the source that suits it."""

from collections.abc import Sequence

from pipeline_assets.authoring.new.cards import Group, contains_text
from pipeline_assets.authoring.new.category_menus import is_front_page
from pipeline_assets.authoring.new.category_tree import from_categories
from pipeline_assets.authoring.new.column_names import column_name
from pipeline_assets.authoring.new.draft import Draft, DraftLevel
from pipeline_assets.authoring.new.examples import Example, add_example
from pipeline_assets.authoring.new.json_records import from_records
from pipeline_assets.authoring.new.linked_pages import (
    follow,
    follow_to_details,
    linked_pages,
)
from pipeline_assets.authoring.new.list_page import from_list
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_locale import declared_locale, page_locale, settle_currency
from pipeline_assets.authoring.new.page_purpose import PagePurpose
from pipeline_assets.authoring.new.product_pages import organisation_level, product_level
from pipeline_assets.authoring.new.row_key import set_key
from pipeline_assets.authoring.new.shop_feeds import from_feed, from_shop_page
from pipeline_assets.authoring.new.sitemap_start import from_discovered_sitemap, from_sitemap
from pipeline_assets.authoring.new.tables import from_file
from pipeline_assets.authoring.new.xml_feeds import from_xml
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.project.errors import PipelineError

# Fewer cards than this on a product's page are related items, whatever an example names.
_LEAST_ASKED_FOR = 10


def draft_source(start: str, fetcher: PageFetcher, examples: Sequence[Example]) -> Draft:
    try:
        draft = _draft_by_kind(start, fetcher, examples)
    except BadPage as error:
        raise PipelineError(f"{start} {error}. Nothing was written.") from None
    if draft is None:
        raise PipelineError(
            f"{start} shows no list, table, product, feed or sitemap to draft from. Name a value "
            'that you can see, as in --example title="A Book". If a script draws the page, give '
            "the address of the JSON that it loads."
        )
    return draft


def finish(draft: Draft, page: Scope, fetcher: PageFetcher, examples: Sequence[Example]) -> Draft:
    """With the examples' fields, a key, a locale and a currency."""
    _add_examples(draft, examples, fetcher)
    for above, below in zip(draft.levels, draft.levels[1:], strict=False):
        # An example may have reused the name of another level's field.
        for name in above.fields.keys() & below.fields.keys():
            above.fields[column_name(name, [*above.fields, *below.fields])] = above.fields.pop(name)
    is_watchlist = isinstance(draft.start, dict) and "file" in draft.start
    if not is_watchlist and str(draft.key) not in draft.levels[-1].fields:
        set_key(draft)
    draft.settings |= {"locale": fetcher.locale} if fetcher.locale else {}
    if "price" not in draft.comments:
        settle_currency(draft, page)
    return draft


def _draft_by_kind(start: str, fetcher: PageFetcher, examples: Sequence[Example]) -> Draft | None:
    first = fetcher.first
    is_page = "html" in first.header("content-type") and b"<html" in first.body.lower()
    is_json = first.body.lstrip().startswith((b"{", b"["))
    if not (is_page or is_json) and (draft := from_sitemap(start, first, fetcher)):
        return finish(draft, draft.levels[0].rows[0], fetcher, examples)
    language = first.header("content-language")
    page = Scope(fetcher.document(first, is_table=not is_json), {})
    if page.document.kind == "html":
        page = fetcher.scope(first)
        feed = from_shop_page(page, fetcher)
        if feed and all(
            any(add_example(e, level) for level in feed.levels[::-1]) for e in examples
        ):
            return finish(feed, page, fetcher, ())
        fetcher.locale = page.document.locale = page_locale(page, language)
        draft = _from_html(start, page, fetcher, [example.text for example in examples])
    elif page.is_json:
        draft = from_feed(start, page, fetcher) or from_records(start, page, fetcher)
    elif page.document.kind == "xml":
        draft = from_xml(start, page)
    else:
        fetcher.locale = declared_locale([language], first.url)
        draft = from_file(start, page.document, fetcher)
    return draft and finish(draft, page, fetcher, examples)


def _from_html(start: str, page: Scope, fetcher: PageFetcher, texts: Sequence[str]) -> Draft | None:
    purpose = PagePurpose(page, texts)
    if purpose.wall and not texts:
        raise PipelineError(f"{start} is {purpose.wall}, so nothing was written.")
    groups = _wanted_groups(purpose, texts)
    draft = None
    if groups is not None:
        draft = _from_lists(start, purpose, groups, fetcher, texts)
    if draft:
        return draft
    level = (
        product_level([page]) if purpose.is_item else organisation_level([page], purpose.outline)
    )
    if level:
        draft = Draft("one page's structured data", start, [level])
        draft.comments["start"] = "for more pages, list them, or write {file: watchlist.csv}"
        return draft
    if texts:
        return Draft("your examples", start, [DraftLevel([page])])
    return from_discovered_sitemap(fetcher) if is_front_page(page.document.url) else None


def _from_lists(
    start: str,
    purpose: PagePurpose,
    groups: list[Group],
    fetcher: PageFetcher,
    texts: Sequence[str],
) -> Draft | None:
    """The page's list, or more: the categories below it, or for a front page the whole shop."""
    draft = from_categories(start, purpose, fetcher)
    if not draft and (draft := from_list(start, purpose, groups, fetcher)):
        level = draft.levels[0]
        is_whole = purpose.is_paged or "total" in level.selectors
        if (
            is_front_page(purpose.page.document.url)
            and "price" in level.fields
            and not (is_whole or texts)
        ):
            if catalogue := from_discovered_sitemap(fetcher, more_than=2 * len(level.rows)):
                return catalogue
            level.doubts.append("A front page may show only some products. If so, give a category.")
    if draft and "price" not in draft.levels[0].fields:
        follow_to_details(draft, fetcher, texts)
    return draft


def _wanted_groups(purpose: PagePurpose, texts: Sequence[str]) -> list[Group] | None:
    """The groups to draft from, or None if the page itself is the row."""
    cards = purpose.best.elements if purpose.best else []
    in_cards = [any(contains_text(card, text) for card in cards) for text in texts]
    if not any(in_cards) and any(contains_text(purpose.page.element, text) for text in texts):
        return None
    if purpose.is_item:
        is_asked_for = texts and all(in_cards) and len(cards) >= _LEAST_ASKED_FOR
        return purpose.groups if is_asked_for else None
    return purpose.groups if any(in_cards) else purpose.lists


def _add_examples(draft: Draft, examples: Sequence[Example], fetcher: PageFetcher) -> None:
    left = [e for e in examples if not any(add_example(e, level) for level in draft.levels[::-1])]
    texts = [example.text for example in examples]
    if left and len(draft.levels) == 1 and (pages := linked_pages(draft.levels[0], fetcher, texts)):
        follow(draft, below := DraftLevel(pages))
        left = [example for example in left if not add_example(example, below)]
    if left:
        raise PipelineError(
            f'The pages that were read do not show "{left[0].text}", so nothing was written. Copy '
            "the value from the page's source: what a script adds later is not there."
        )
