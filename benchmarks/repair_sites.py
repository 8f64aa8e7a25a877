"""The book and quote sites under a redesign, and the right answers for them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from lxml import etree

from benchmarks.repair_redesigns import Redesign
from pipeline_assets.authoring.repair.selector_refs import SelectorRef, field_ref, level_ref
from pipeline_assets.crawl.session import crawl_day
from pipeline_assets.extract.document import Document
from pipeline_assets.extract.selectors import Scope, compile_each
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.validation import DayValidator
from pipeline_assets.sources.source import Source
from pipeline_assets.sources.spec import Spec

SOURCES = {
    "books": r"""
start: URL/catalogue/page-1.html
next: li.next a
each: article.product_pod
fields:
  rating:
    css: p.star-rating::attr(class)
    regex: 'star-rating (\w+)'
    map: {One: 1, Two: 2, Three: 3, Four: 4, Five: 5}
    type: int
  listed_title: h3 a::attr(title)
  listed_price: {css: p.price_color, type: price}
follow:
  link: h3 a
  fields:
    upc: {xpath: "//th[.='UPC']/following-sibling::td"}
    title: div.product_main h1
    category: ul.breadcrumb li:nth-child(3) a
    price: {css: div.product_main p.price_color, type: price, required: true, min: 1, max: 500}
    stock: {css: div.product_main p.availability, regex: '(\d+) available', type: int, default: 0}
    description: '#product_description + p'
key: _url
fetch: {delay: 0}
""",
    "quotes": """
start: URL/page/1/
next: li.next a
each: div.quote
fields:
  text: span.text
  author: small.author
  tags: {css: a.tag, many: true}
key: text
fetch: {delay: 0}
""",
}


def saved_pages(data: Path, name: str, list_pages: int) -> list[dict[str, str]]:
    """By depth and path. The last list page that is kept loses its link onward."""
    root = data / name / "site"
    if name == "quotes":
        paths = [f"/page/{number}/" for number in range(1, 11)]
        return [{path: (root / path[1:] / "index.html").read_text() for path in paths}]
    paths = [f"/catalogue/page-{number}.html" for number in range(1, list_pages + 1)]
    lists = {path: (root / path[1:]).read_text() for path in paths}
    lists[paths[-1]] = re.sub(r'<li class="next">.*?</li>', "", lists[paths[-1]])
    links = (link for page in lists.values() for link in re.findall(r'<h3><a href="(.*?)"', page))
    return [
        lists,
        {f"/catalogue/{each}": (root / "catalogue" / each).read_text() for each in links},
    ]


def crawl_and_judge(source: Source) -> bool:
    with ParsePool(source) as parse_pool:
        crawl_day(source, source.today(), parse_pool)
        return DayValidator(Ledger.of(source), parse_pool).validate_day(source.today())[1].passed


@dataclass(frozen=True)
class Scene:
    """The rows that one selector reads, with today's prices, in the old design and the new."""

    ref: SelectorRef
    old: list[Scope]
    new: list[Scope]

    def right_share(self, ref: SelectorRef) -> float:
        if ref.kind == "each":
            before, now = _count_reader(self.ref), _count_reader(ref)
        else:
            before, now = self.ref.reader(self.ref.selectors), ref.reader(ref.selectors)
        pairs = zip(self.old, self.new, strict=True)
        return sum(before(old) == now(new) for old, new in pairs) / len(self.old)


def scenes(
    spec: Spec,
    pages: list[dict[str, str]],
    redesign: Redesign,
    redesigned: dict[str, tuple[str, list[str]]],
) -> dict[str, Scene]:
    found = []
    for level, each in enumerate(pages):
        old = [page_scope(path, redesign.repriced(page)) for path, page in each.items()]
        new = [page_scope(path, redesigned[path][0]) for path in each]
        if level == 0:
            found += [Scene(level_ref(spec, 0, kind), old, new) for kind in ("next", "each")]
            old = [row for page in old for row in compile_each(spec.each)(page)]
            new = [
                Scope(page.document, {}, _detached(page.document.tree.xpath(card)[0]))
                for path, page in zip(each, new, strict=True)
                for card in redesigned[path][1]
            ]
            found += [Scene(level_ref(spec, 1, "link"), old, new)] if spec.follow else []
        found += [
            Scene(field_ref(spec, level, n, None), old, new) for n in spec.levels[level].fields
        ]
    return {scene.ref.name: scene for scene in found}


def ref_in(spec: Spec, ref: SelectorRef) -> SelectorRef:
    level = ref.at.count("follow")
    if ref.kind == "field":
        return field_ref(spec, level, ref.at[-1], None)
    return level_ref(spec, level, ref.kind)


def page_scope(path: str, page: str) -> Scope:
    url = f"http://localhost{path}"
    return Scope(Document(page.encode(), "text/html; charset=utf-8", url, datetime.now(UTC)), {})


def _detached(element: etree._Element) -> etree._Element:
    return etree.fromstring(etree.tostring(element, with_tail=False))


def _count_reader(ref: SelectorRef):
    rows = compile_each(ref.selectors)
    return lambda scope: len(rows(scope) or ())
