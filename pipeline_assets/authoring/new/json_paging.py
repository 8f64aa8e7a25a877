"""How a JSON list goes on: by a header, a URL, a cursor, a page or an offset. Each is tested."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any
from urllib.parse import quote

from pipeline_assets.archive.pages import TOTAL_HEADERS
from pipeline_assets.authoring.new.draft import Draft, YamlValue, rows_in
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_links import OFFSET_KEY, parameters_of, with_parameter
from pipeline_assets.authoring.selector_candidates import json_values
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.frontier.pager import paging_of
from pipeline_assets.sources.selector_spec import Selector

_NEXT_URL = re.compile(r"""[\w."@]*next\w*"?(?:\.(?:href|url))?""", re.IGNORECASE)
_CURSOR = re.compile(
    r"(?:next|end)_?(\w*(?:cursor|token))|(cursor|after|continuation\w*)|next", re.I
)
_PAGE_KEY = re.compile(r"p|pg|page(?:_?(?:no|num|number|index)|\[number\])?", re.IGNORECASE)
_SIZE_KEY = re.compile(r"limit|size|per_?page|count|rows|take", re.IGNORECASE)
_USUAL_SIZES = (10, 12, 15, 20, 24, 25, 30, 48, 50, 100, 200, 250, 500, 1000)
_Items = Callable[[Scope | None], list[str]]


@dataclass(frozen=True)
class _Way:
    second_page: Scope | None
    next: YamlValue = None
    start: str = ""
    settings: dict[str, int] = field(default_factory=dict)


def add_json_paging(draft: Draft, each: str, page: Scope, fetcher: PageFetcher) -> list[Scope]:
    """Sets the draft's `start`, `next` and `total`. Returns the pages that were read."""

    def items(scope: Scope | None) -> list[str]:
        return [repr(row.node) for row in rows_in(each, [scope])] if scope else []

    level, shown = draft.levels[0], len(items(page))
    stated = paging_of(page.document, Selector(query=each), [], is_last=True)
    is_short = bool(stated.shows_next) or (stated.total or 0) > shown
    scalars = {
        at: v for at, v in json_values(page.document.json) if "[]" not in at and "${" not in at
    }
    if re.search(r"\{(?:page|offset)\}", draft.start):
        # The user has said how.
        way: _Way | None = _Way(None)
    else:
        cursors = _by_cursor(draft.start, scalars, set(items(page)), items, fetcher)
        way = next(chain(_by_link(page, scalars, fetcher), cursors), None)
        way = way or _by_number(draft.start, page, scalars, is_short, items, fetcher)
    if way:
        draft.start = way.start or draft.start
        draft.settings |= way.settings
        level.selectors |= {"next": way.next} if way.next else {}
    elif is_short:
        level.doubts.append(
            f"The reply says that there are more rows than its {shown:,}, but no way to the rest "
            "was found. Put {page}, {offset} or {cursor} in `start`, as the API's manual says."
        )
    # A `count` that equals the rows of a paged list is that of one page.
    if stated.total and stated.total >= shown and not (way and stated.total == shown):
        header = next((name for name in TOTAL_HEADERS if name in stated.total_from), None)
        level.selectors["total"] = {"header": header} if header else stated.total_from
    return [page, way.second_page] if way and way.second_page else [page]


def _by_link(page: Scope, scalars: dict[str, Any], fetcher: PageFetcher) -> Iterator[_Way]:
    links: list[tuple[YamlValue, Any]] = [({"header": "Link"}, page.document.headers.get("link"))]
    links += ((at, value) for at, value in scalars.items() if _NEXT_URL.fullmatch(at))
    for selector, link in links:
        is_link = isinstance(link, str) and link.startswith(("http", "/", "?"))
        if is_link and fetcher.is_same_host(url := fetcher.address(link)):
            yield _Way(fetcher.page(url), selector)
            return


def _by_cursor(
    start: str, scalars: dict[str, Any], first: set[str], items: _Items, fetcher: PageFetcher
) -> Iterator[_Way]:
    for at, value in scalars.items():
        found = _CURSOR.fullmatch(at.rpartition(".")[2])
        if not found or type(value) not in (str, int) or str(value).startswith(("http", "/", "?")):
            continue
        own = found[1] or found[2] or "cursor"
        given = [
            name for name in parameters_of(start) if re.search("cursor|token|after", name, re.I)
        ]
        for name in dict.fromkeys([own[0].lower() + own[1:], "cursor", "after", *given]):
            # A secret or a key is no cursor.
            if "${" in parameters_of(start).get(name, ""):
                continue
            url = with_parameter(start, name, quote(str(value), safe=""))
            second = fetcher.page(fetcher.address(url)) if value != "" else None
            if (rows := items(second)) and first.isdisjoint(rows):
                yield _Way(second, at, with_parameter(start, name, "{cursor}"))
                return


def _by_number(
    start: str,
    page: Scope,
    scalars: dict[str, Any],
    is_short: bool,
    items: _Items,
    fetcher: PageFetcher,
) -> _Way | None:
    given = parameters_of(start)
    echoed = [at.rpartition(".")[2] for at, value in scalars.items() if type(value) is int]
    names = [n for n in (*given, *echoed) if _PAGE_KEY.fullmatch(n) or OFFSET_KEY.search(n)]
    if is_short or any(map(_SIZE_KEY.search, given)) or len(items(page)) in _USUAL_SIZES:
        names += ["page", "offset", "skip", "start"][: 4 if is_short else 2]
    for name in dict.fromkeys(name for name in names if given.get(name, "0").isdecimal()):

        def at(number: int, name: str = name) -> Scope | None:
            return fetcher.page(fetcher.address(with_parameter(start, name, str(number))))

        is_paged = bool(_PAGE_KEY.fullmatch(name))
        zero, one = items(at(0)), items(at(1))
        # An API that counts from 1 refuses 0, or takes it for 1.
        first = 0 if zero and zero != one else 1
        rows = one if first else zero
        second = at(first + (1 if is_paged else len(rows))) if rows else None
        further = items(second)
        is_whole_today = name in given and not further and not is_short
        if rows and (further or is_whole_today) and set(rows).isdisjoint(further):
            placeholder = "{page}" if is_paged else "{offset}"
            settings = {} if first == is_paged else {"first_page": first}
            # The page that was given may be the second.
            other = second if items(page) == rows else at(first)
            return _Way(other, None, with_parameter(start, name, placeholder), settings)
    return None
