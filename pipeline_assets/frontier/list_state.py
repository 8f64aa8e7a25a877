"""The state of a paginated list: what it has listed so far, and how it ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import orjson

from pipeline_assets.extract.rows import LINKS, Row
from pipeline_assets.frontier.page_parser import ParsedPage
from pipeline_assets.page_identity.url_identity import without_sessions
from pipeline_assets.sources.spec import Level, Spec

_THIN_PAGE_SHARE = 0.75


@dataclass(slots=True)
class ListState:
    # Its first request's key, and that page's format.
    name: str
    kind: str = ""
    # The pages that listed something new, the most that one listed, and what the last one did.
    pages: int = 0
    page_size: int = 0
    last_size: int = 0
    listed: int = 0
    # Pages that listed far fewer than the others, though the list went on.
    thin_pages: int = 0
    # Items that a page listed beside new ones, though an earlier page had.
    repeats: int = 0
    total: int | None = None
    total_from: str = ""
    # What its last page was, if not one with items: absent, empty, repeated or broken.
    ending: str = ""
    error: str = ""
    shows_next: str = ""
    next_url: str = ""
    has_inert_next: bool = False
    unclosed_pages: int = 0
    # Page 0 lists items that no other page does.
    begins_at_zero: bool = False
    # `expect` matched its first page.
    is_expected: bool = False
    has_branches: bool = False
    # It is part of a tree, where a page need have no rows.
    may_be_empty: bool = False
    seen: set[int] = field(default_factory=set)

    @property
    def has_reached_total(self) -> bool:
        """A `count` that the first page alone reaches may be the size of that page."""
        may_be_page_size = self.pages == 1 and self.total_from.rpartition(".")[2] == "count"
        return self.listed == self.total and not may_be_page_size

    def add(self, page: ParsedPage, items: Sequence[int] | None) -> int:
        """Returns how many items are new. Without `items`, all count as new."""
        size = new = page.listed
        if items is not None:
            before, distinct = len(self.seen), set(items)
            self.seen |= distinct
            size, new = len(distinct), len(self.seen) - before
        self.kind = self.kind or page.kind
        self.ending = "" if new else "repeated" if size else "empty"
        if (paging := page.paging) and not size:
            self.error = paging.error
        # The site ignores the link's page number, or the cursor.
        if self.ending == "repeated" and self.pages == 1 and page.next:
            self.shows_next = self.shows_next or "it links to a next page"
        if new:
            self.thin_pages += 0 < self.last_size < _THIN_PAGE_SHARE * max(self.page_size, size)
            self.pages += 1
            self.listed += new
            self.repeats += size - new
            self.page_size, self.last_size = max(self.page_size, size), size
            self.unclosed_pages += page.is_unclosed
        # A category above the products may state the total of those below it.
        if paging and (new or not (self.pages or page.branches)):
            self.shows_next, self.next_url = paging.shows_next, paging.next_url
            self.has_inert_next = paging.has_inert_next
            # If a list shrinks during the crawl, the smaller total counts.
            if paging.total is not None and (self.total is None or paging.total < self.total):
                self.total, self.total_from = paging.total, paging.total_from
        return new


def page_key_fields(spec: Spec, levels: Sequence[Level]) -> tuple[str, ...]:
    """The key fields that these levels read, if they are unique among a page's rows."""
    names = {name for level in levels for name in level.fields}
    is_final = len(spec.key_choices) == 1 and spec.duplicates != "merge" and not spec.transform
    return tuple(name for name in spec.key_choices[0] if is_final and name in names)


def items_of(rows: Sequence[Row], key: tuple[str, ...], has_twins: bool) -> list[int]:
    """A hash of each item on a page, which is the same on any page that lists it."""
    if rows and LINKS in rows[0]:
        links = [link for row in rows for link in row[LINKS]]
        texts = [link if type(link) is str else orjson.dumps(link).decode() for link in links]
        return [*map(hash, without_sessions(texts))]
    if has_twins:
        # Rows that are alike are all items, so only a whole page can be a repeat.
        page = hash(orjson.dumps(rows))
        return [hash((page, number)) for number in range(len(rows))]
    keys = (tuple(map(row.get, key)) for row in rows)
    return [
        hash(values if values and None not in values else orjson.dumps(row))
        for values, row in zip(keys, rows, strict=True)
    ]
