"""The organisation that a page is about, as opposed to the one that publishes it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from pipeline_assets.extract.products import page_urls
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.products.heading import similarity, words
from pipeline_assets.extract.products.nearby_text import in_other_product
from pipeline_assets.extract.products.node import Node
from pipeline_assets.extract.products.opengraph import opengraph_business
from pipeline_assets.extract.products.page_data import PageData
from pipeline_assets.extract.products.properties import absolute, read_property

# schema.org has hundreds of kinds of business, so anything else with contact details counts too.
_FIRM_TYPE = re.compile(r"organi[sz]ation|business|corporation|store$|restaurant|^ngo$")
_OTHER_TYPE = re.compile(r"person|event|product|offer|posting|page$|website|address|contactpoint")
_ABOUT_PAGE = re.compile(
    r"(?:\w\w(?:-\w\w)?)?|(?:.*/)?(?:index|home|about|[ck]onta[ck]t|impressum)[\w.-]*"
)
_ADDRESS = {
    "street": "streetAddress",
    "city": "addressLocality",
    "region": "addressRegion",
    "postal_code": "postalCode",
    "country": "addressCountry",
}
_CONTACT = {"phone": ("telephone", "tel:"), "email": ("email", "mailto:")}
_AS_FOR_PRODUCTS = ("name", "description", "image", "url", "rating", "review_count")
_MAX_FIRMS = 300

NAMES = frozenset({*_ADDRESS, *_CONTACT, "address", "website"})


@dataclass(frozen=True, eq=False)
class Organisation:
    page: PageData

    @cached_property
    def nodes(self) -> list[Node]:
        page = self.page
        nodes = _main_firms([*page.json_ld, *page.microdata], page)
        return [*nodes, business] if (business := opengraph_business(page.meta)) else nodes

    @property
    def matches_heading(self) -> bool:
        heading = self.page.heading
        names = (node.string("name") for node in self.nodes)
        return heading is not None and any(similarity(name, heading.text) >= 0.6 for name in names)

    def find(self, name: str) -> Found | None:
        marked = (_stated(node, name, self.page.url) for node in self.nodes)
        if found := next(filter(None, marked), None):
            return found
        if name in _CONTACT:
            return self._linked(_CONTACT[name][1])
        heading = self.page.heading
        if name == "name" and heading and (self.find("phone") or self.find("email")):
            return Found(heading.text, "page heading")
        return None

    def _linked(self, scheme: str) -> Found | None:
        """The one such link by the title. Several would belong to a list of firms."""
        heading = self.page.heading
        links = {
            _contact(link.get("href", ""))
            for line in self.page.lines
            if heading and line.distance >= 0
            for link in (line.element, line.element.getparent())
            if link is not None
            and link.get("href", "").lower().startswith(scheme)
            and not in_other_product(link, heading)
        } - {""}
        return Found(links.pop(), f"{scheme} link by the title") if len(links) == 1 else None


def _main_firms(nodes: Sequence[Node], page: PageData) -> list[Node]:
    entities = [entity for node in nodes for entity in node.children("mainEntity")]
    firms = [node for node in nodes if _is_firm(node)][:_MAX_FIRMS]
    publishers = {page.meta.get("og:site_name", "").casefold()} | {
        publisher.string("name").casefold()
        for node in nodes
        for publisher in node.children("publisher") + ([node] if "website" in node.types else [])
    }
    heading = page.heading.text if page.heading else ""

    def is_publisher(firm: Node) -> bool:
        link = firm.string("url")
        is_here = page_urls.host(link, page.url) == page_urls.host("", page.url)
        is_home = link and is_here and not page_urls.path(link, page.url)
        return bool(is_home) or firm.string("name").casefold() in publishers - {""}

    non_publishers = [firm for firm in firms if not is_publisher(firm)]
    named = [firm for firm in firms if similarity(firm.string("name"), heading) >= 0.6]
    chosen = [entity for entity in entities if _is_firm(entity)] or sorted(
        named, key=lambda firm: -similarity(firm.string("name"), heading)
    )
    if not chosen and len({firm.string("name") for firm in non_publishers}) == 1:
        name = words(non_publishers[0].string("name"))
        # An unlinked `Organization` that the heading does not name is the site's own.
        generic = non_publishers[0].types <= {"organization", "corporation"}
        if not heading or name & words(heading) or not generic:
            chosen = non_publishers
    if not chosen and len(non_publishers) < 2 and _is_about_page(page.url):
        chosen = firms
    if not chosen:
        return []
    name = words(chosen[0].string("name"))
    return [chosen[0], *(firm for firm in firms if name and words(firm.string("name")) == name)]


def _is_about_page(url: str) -> bool:
    """A home, about or contact page, which is about the site's owner."""
    return bool(_ABOUT_PAGE.fullmatch(page_urls.path("", url)))


def _is_firm(node: Node) -> bool:
    if any(map(_FIRM_TYPE.search, node.types)):
        return True
    has_contact = node.values("address") or node.values("telephone")
    return bool(has_contact) and not any(map(_OTHER_TYPE.search, node.types))


def _stated(firm: Node, name: str, url: str) -> Found | None:
    if name in _CONTACT:
        nodes = (firm, *firm.children("contactPoint"), *firm.children("address"))
        found = next(filter(None, (node.text(_CONTACT[name][0]) for node in nodes)), None)
        return found and found._replace(value=_contact(str(found.value)))
    if name in _ADDRESS:
        return next(filter(None, (node.text(_ADDRESS[name]) for node in _addresses(firm))), None)
    if name == "address":
        parts = [found for part in _ADDRESS if (found := _stated(firm, part, url))]
        line = ", ".join(str(part.value).rstrip(",") for part in parts)
        return Found(line, firm.origin("address")) if parts else firm.text("address")
    if name == "website":
        return _website(firm, url)
    return read_property(firm, name, url) if name in _AS_FOR_PRODUCTS else None


def _addresses(firm: Node) -> Iterator[Node]:
    yield from firm.children("address")[:1]
    for location in firm.children("location")[:1]:
        yield from location.children("address")[:1]
    yield firm


def _website(firm: Node, url: str) -> Found | None:
    """The firm's site. A directory puts its listing in `url`, and the firm's site in `sameAs`."""
    for key in ("url", "sameAs"):
        for link in firm.values(key):
            text = str(link).strip() if isinstance(link, str) else ""
            if text.startswith("www."):
                text = f"//{text}"
            elsewhere = page_urls.host(text, url) != page_urls.host("", url)
            is_home = not page_urls.path(text, url) and not page_urls.query(text, url)
            is_site = (is_home or key == "url") if elsewhere else (is_home and _is_about_page(url))
            if text and is_site:
                return absolute(Found(text, firm.origin(key)), url)
    return None


def _contact(text: str) -> str:
    link = re.match(r"(?:tel|mailto):/*([^?]*)", text, re.IGNORECASE)
    return unquote(link[1]).strip() if link else text
