"""A visit is a request in the frontier. Every link, of whatever kind, becomes one here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, Literal
from urllib.parse import urlencode

from pipeline_assets.archive.crawls import Seed
from pipeline_assets.archive.pages import Entry, Request, short_digest
from pipeline_assets.extract.rows import Row
from pipeline_assets.extract.urls import Masks, host_matches
from pipeline_assets.frontier.links import Link, LinkDetails
from pipeline_assets.frontier.list_state import ListState
from pipeline_assets.frontier.page_parser import FILE, SITEMAP, page_levels
from pipeline_assets.frontier.seeds import request_of, template_of
from pipeline_assets.frontier.templates import Template, first_position
from pipeline_assets.sources.request_spec import PAGING_NAMES, BuiltLink, placeholders_in
from pipeline_assets.sources.spec import Spec

# A probe asks for page 0 of a list that was read from page 1.
Via = Literal["start", "link", "next", "descend", "probe", "file"]
_NO_VALUES: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class PagePosition:
    """A page's position in a paginated list."""

    # Its page number, or its offset.
    number: int
    first_signature: int
    previous_signature: int
    # The pages in a row before it that listed nothing new.
    stale_pages: int = 0
    is_past_total: bool = False


@dataclass(slots=True)
class Visit:
    """A request in the frontier, and how the crawl reached it."""

    request: Request
    depth: int
    seed: Seed
    via: Via
    referrer: str = ""
    # What later requests need from the pages above. They are part of the request's key.
    values: Mapping[str, Any] = field(default_factory=lambda: _NO_VALUES)
    # Set if its list is paged by a placeholder.
    template: Template | None = None
    # The keys of its list's first page, and of the page by which its level was entered.
    first: str = ""
    root: str = ""
    lastmod: str = ""
    position: PagePosition | None = None
    listing: ListState | None = None
    # In a replay, the position of the page that led here.
    parent: int | None = None

    @property
    def first_key(self) -> str:
        return self.first or self.request.key

    @property
    def root_key(self) -> str:
        return self.root or self.request.key

    @property
    def list_name(self) -> str:
        """Without its jar and tag, which may be others tomorrow."""
        return self.request._replace(jar="", tag="").key

    @property
    def paging(self) -> str:
        return self.template.paging if self.template else ""

    @property
    def is_counted(self) -> bool:
        return self.template is not None and self.template.paging != "cursor"

    @property
    def is_tentative(self) -> bool:
        """Requested in case the list has more, so its absence is not a failure."""
        if position := self.position:
            return bool(position.stale_pages) or position.is_past_total
        return self.via == "probe"


@dataclass(frozen=True)
class _BuiltLink:
    template: Template
    # The fields that it needs, and those by which its pages are told apart if its URL has none.
    fields: list[str]
    labels: list[str]


class VisitBuilder:
    """Each method gives None for a link that is not to be followed."""

    def __init__(self, spec: Spec, seeds: list[Seed], masks: Masks) -> None:
        self._masks, self._first_page, self._other_hosts = masks, spec.first_page, spec.fetch.hosts
        self.starts = [
            Visit(
                request_of(seed, masks, spec.first_page),
                SITEMAP if seed.sitemap else 0,
                seed,
                "start",
                template=template_of(seed),
            )
            for seed in seeds
        ]
        urls = [visit.request.url for visit in self.starts]
        written = (link.url for link in spec.built_links if link.names_its_host)
        urls += filter(None, (masks.page(url, url) for url in written))
        self._sites = {masks.host(url).removeprefix("www.") for url in urls}
        depths = dict(enumerate(page_levels(spec)))
        links = {depth: getattr(levels[0], "link", ()) for depth, levels in depths.items()}
        self._built = {d: _built(x, spec) for d, x in links.items() if isinstance(x, BuiltLink)}
        self._carried = {
            depth: {name for d, link in self._built.items() if d > depth for name in link.fields}
            for depth in depths
        }
        self._with_paging_function = {d for d, lv in depths.items() if lv[0].paging_function}
        # By depth, the fields of `type: file`.
        self.file_fields = {
            depth: names
            for depth, levels in depths.items()
            if (names := [n for lv in levels for n, f in lv.fields.items() if f.type == "file"])
        }

    def allows(self, url: str, page_url: str) -> bool:
        host = self._masks.host(url)
        return (
            host.removeprefix("www.") in self._sites
            # A start that redirects to another host has moved there.
            or host == self._masks.host(page_url)
            or any(host_matches(host, pattern) for pattern in self._other_hosts)
        )

    def first_position(self, visit: Visit) -> int | None:
        return first_position(visit.paging, self._first_page)

    def below(self, visit: Visit, entry: Entry, link: Link, row: Row) -> Visit | None:
        """A page of the next level, to which that row links."""
        depth, values = visit.depth + 1, _NO_VALUES
        if names := self._carried[depth]:
            known = {**visit.values, **row}
            values = {name: known[name] for name in names if name in known}
        if isinstance(link, str):
            return self._visit(visit, entry, Request(link), depth, "link", values)
        if "url" in link:
            values = {**values, **link.get("values", {})}
            return self._visit(visit, entry, _given(link), depth, "link", values)
        if self.empty_link_fields(visit, row):
            return None
        built, known = self._built[depth], {**visit.values, **row}
        filling = {**visit.seed.values, **{name: known[name] for name in built.fields}}
        template = replace(built.template, values=filling, base=entry.url)
        label = urlencode([(name, known[name]) for name in built.labels])
        position = first_position(template.paging, self._first_page)
        request = self._filled(template, position, label)
        below = request and self._visit(visit, entry, request, depth, "link", values)
        if below and template.paging:
            below.template = template
        return below

    def key_below(self, visit: Visit, entry: Entry, link: Link, row: Row) -> str | None:
        """The key of `below`'s request, which for most links is their URL."""
        has_session = entry.jar or visit.request.jar or visit.request.combination
        if isinstance(link, str) and not (has_session or self._carried[visit.depth + 1]):
            return link if self.allows(link, entry.url) else None
        return below.request.key if (below := self.below(visit, entry, link, row)) else None

    def empty_link_fields(self, visit: Visit, row: Row) -> list[str]:
        """The fields that the next level's built link needs, and this row lacks."""
        built = self._built.get(visit.depth + 1)
        return [
            n for n in (built.fields if built else ()) if row.get(n, visit.values.get(n)) is None
        ]

    def beside(
        self, visit: Visit, entry: Entry, link: Link, via: Via, number: int = 0
    ) -> Visit | None:
        """Another page of the same level. `number` is its position in the list."""
        above, values = visit.request, visit.values
        details = LinkDetails(url=link) if isinstance(link, str) else link
        request = _given(details)
        if via == "next" and visit.depth in self._with_paging_function:
            kept = {name: values[name] for name in self._carried[visit.depth] & values.keys()}
            values = kept | details.get("values", {})
        else:
            # A site that keeps the page in its session gets the same form each time.
            tag = above.tag.partition("-")[0] + f"-{number}" * bool(request.body_type)
            is_same_host = self._masks.host(request.url) == self._masks.host(above.url)
            headers = above.headers if is_same_host else ()
            request = request._replace(headers=headers, label=above.label, tag=tag)
        return self._same_level(visit, self._visit(visit, entry, request, visit.depth, via, values))

    def at(self, visit: Visit, entry: Entry, position: Any) -> Visit | None:
        """The page of the same list with that number, offset or cursor."""
        assert visit.template
        request = self._filled(visit.template, position, visit.request.label)
        further = request and self._visit(visit, entry, request, visit.depth, "next", visit.values)
        if further:
            further.template = visit.template
        return self._same_level(visit, further)

    def file(self, visit: Visit, entry: Entry, url: str) -> Visit | None:
        return self._visit(visit, entry, Request(url.partition("#")[0]), FILE, "file", _NO_VALUES)

    def _filled(self, template: Template, position: Any, label: str) -> Request | None:
        request = template.request(self._masks, position)
        if request and (label or request.headers):
            varies = bool(placeholders_in(template.headers))
            return request._replace(label=label, tag=short_digest(request.headers) * varies)
        return request

    def _visit(
        self,
        visit: Visit,
        entry: Entry,
        request: Request,
        depth: int,
        via: Via,
        values: Mapping[str, Any],
    ) -> Visit | None:
        """The request joins the session of the page that led to it."""
        if not self.allows(request.url, entry.url):
            return None
        above, seed = visit.request, visit.seed
        if (jar := entry.jar or above.jar) or above.combination:
            request = request._replace(combination=above.combination, jar=jar)
        if values and not request.tag.startswith(tag := short_digest(values)):
            request = request._replace(tag=tag + request.tag)
        if seed.headers:
            request = self._with_start_headers(request, seed)
        return Visit(request, depth, seed, via, entry.url, values)

    def _with_start_headers(self, request: Request, seed: Seed) -> Request:
        start = request_of(seed, self._masks)
        if self._masks.host(start.url) != self._masks.host(request.url):
            return request
        return request._replace(headers=tuple(dict(start.headers + request.headers).items()))

    @staticmethod
    def _same_level(visit: Visit, other: Visit | None) -> Visit | None:
        if other:
            other.root = visit.root_key
            other.first = visit.first_key if other.via == "next" and visit.depth != SITEMAP else ""
        return other


def _built(link: BuiltLink, spec: Spec) -> _BuiltLink:
    names = link.placeholders - spec.for_each.keys()
    above = _fields_above(link, spec)
    fields = sorted(names & above)
    paging = next((name for name in PAGING_NAMES if name in names - above), "")
    labels = [] if placeholders_in(link.url) & above else fields
    # Another of its fields may be a token that is new each day.
    labels = [name for name in labels if name in spec.key_columns] or labels
    template = Template(link.url, link.json_body, link.form, link.headers, paging)
    return _BuiltLink(template, fields, labels)


def _fields_above(link: BuiltLink, spec: Spec) -> set[str]:
    names: set[str] = set()
    for level in spec.levels:
        if getattr(level, "link", None) is link:
            break
        names.update(level.fields)
    return names


def _given(link: LinkDetails) -> Request:
    """A request that a form or a function spells out."""
    body, headers = link.get("body", ""), link.get("headers", {})
    label = f"request={short_digest(body, link.get('values'))}" * bool(body or "values" in link)
    tag = short_digest(headers) if headers or body else ""
    return Request(
        link["url"], body, link.get("body_type", ""), (*headers.items(),), label=label, tag=tag
    )
