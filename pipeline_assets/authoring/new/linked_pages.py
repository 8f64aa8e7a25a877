"""The pages that a list's rows link to, as the level below it."""

from collections.abc import Sequence

from pipeline_assets.authoring.new.cards import contains_text
from pipeline_assets.authoring.new.column_names import column_name
from pipeline_assets.authoring.new.draft import Draft, DraftLevel, spec_of, values_of
from pipeline_assets.authoring.new.labelled_fields import labelled_fields
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_purpose import PagePurpose
from pipeline_assets.authoring.new.product_pages import is_product, product_level
from pipeline_assets.extract.selectors import Scope

_PAGES_READ = 3
_LEAST_LABELS = 3


def lists_products(purpose: PagePurpose, fetcher: PageFetcher) -> bool:
    """Whether the page lists products: its cards have prices, or the first leads to a product."""
    if not purpose.lists or purpose.lists[0].is_wares:
        return bool(purpose.lists)
    hrefs = purpose.outline.links[purpose.outline.boxes[purpose.lists[0].elements[0]].links]
    url = hrefs and purpose.page.document.linked_page(hrefs[0])
    page = fetcher.page(url) if url else None
    return bool(page and is_product(page) and PagePurpose(page).is_item)


def follow_to_details(draft: Draft, fetcher: PageFetcher, texts: Sequence[str]) -> None:
    """If the linked pages are those of products, or have labelled values that the rows lack."""
    above = draft.levels[0]
    pages = linked_pages(above, fetcher, texts)
    if any(is_product(page) and PagePurpose(page).is_item for page in pages):
        follow(draft, product_level(pages))
    elif len(pages) > 1:
        fields = labelled_fields(pages, pages)
        varying = {n: f for n, f in fields.items() if len(set(values_of(f, pages))) > 1}
        if len(varying.keys() - above.fields.keys()) >= _LEAST_LABELS:
            new = {name: field for name, field in fields.items() if name not in above.fields}
            follow(draft, DraftLevel(pages, fields=new))


def linked_pages(level: DraftLevel, fetcher: PageFetcher, texts: Sequence[str]) -> list[Scope]:
    """The pages of the rows that show one of the texts, and then of the first rows."""
    if not (name := _link_field(level)):
        return []
    rows = sorted(level.rows, key=lambda row: not any(contains_text(row.node, t) for t in texts))
    urls = values_of(level.fields[name], rows[:_PAGES_READ])
    pages = (fetcher.page(url.partition("#")[0]) for url in urls if url)
    return [page for page in pages if page and page.document.kind == "html"]


def follow(draft: Draft, below: DraftLevel) -> None:
    above = draft.levels[0]
    link = dict(above.fields[_link_field(above) or ""])
    link = {key: value for key, value in link.items() if key not in ("type", "max_null")}
    below.selectors["link"] = link.get("select", link)
    if "title" in above.fields:
        below.fields.pop("name", None)
    known = above.fields.keys() & {"sku", "gtin", "brand"}
    below.fields = {
        column_name(name, above.fields): written
        for name, written in below.fields.items()
        if name not in known
    }
    draft.levels.append(below)
    draft.kind += " and the pages that they link to"


def _link_field(level: DraftLevel) -> str | None:
    is_markup = "each" in level.selectors and not level.rows[0].is_json
    links = (name for name, field in level.fields.items() if spec_of(field).type == "url")
    return next(links, None) if is_markup else None
