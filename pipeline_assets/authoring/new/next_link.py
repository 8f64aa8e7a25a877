"""Finds the link to a list's next page, and verifies it on that page."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pipeline_assets.authoring.css_steps import names_of
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.repair.selector_refs import SelectorRef
from pipeline_assets.authoring.selector_candidates import SelectorPath, paths_by_text, paths_to
from pipeline_assets.extract.converters import LocaleSettings
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope

_NEXT_NAME = re.compile(r"(?<![a-z])next|(?-i:Next)", re.IGNORECASE)
_NEXT_TEXT = re.compile(
    r"\W*(?:next|older|(?:load |show )?more|weiter|nächste|suivante?|page suivante|siguiente"
    r"|próxim[ao]|successiv[ao]|avanti|volgende|nästa|następna|další|далее|次へ|下一页|다음)"
    r"(?: \w+)?\W*|[›»→>❯]",
    re.IGNORECASE,
)
_LINKS_TRIED = 2
_LINKS = SelectorRef(("next",), "next", (), LocaleSettings(None, None, "UTC"))


class Paging(NamedTuple):
    second_page: Scope
    next: SelectorPath | None = None
    # With `{page}`, for a list that only links to its pages by number.
    start: str | None = None


def find_paging(
    page: Scope, each: SelectorPath, cards: list[Element], fetcher: PageFetcher
) -> Paging | None:
    inside = {link for card in cards for link in card.iter("a")}
    links = [link for link in page.document.tree.iter("a", "link") if link not in inside]
    by_url: dict[str, list[Element]] = {}
    for link in sorted(filter(_next_score, links), key=lambda link: -_next_score(link)):
        if (url := _target(link, page)) and url != page.document.url:
            by_url.setdefault(url, []).append(link)
    for url in list(by_url)[:_LINKS_TRIED]:
        second = _fetch_if_new(url, each, cards, fetcher)
        if second and (paths := list(_onward_paths(by_url[url], url, page, second))):
            return Paging(second, next=min(paths))
    for url in [_target(link, page) for link in links if element_text(link) == "2"][:1]:
        # The last 2 that stands alone, and is not part of the host.
        number = re.fullmatch(r"(.*?://[^/]+/.*(?<![\d%]))2(?![\dA-F])(.*)", url or "")
        if url and number and (second := _fetch_if_new(url, each, cards, fetcher)):
            first = fetcher.page(f"{number[1]}1{number[2]}")
            if first and _texts(each, first):
                return Paging(second, start=f"{number[1]}{{page}}{number[2]}")
    return None


def _next_score(link: Element) -> int:
    if "next" in link.get("rel", "").lower().split():
        return 3
    parent = link.getparent()
    names = f"{names_of(link)} {link.get('title', '')}"
    names += "" if parent is None or len(parent) > 1 else f" {names_of(parent)}"
    text = element_text(link)
    by_text = _NEXT_TEXT.fullmatch(text) and (1 if text == "»" or "more" in text.lower() else 2)
    return 0 if link.tag != "a" else 2 if _NEXT_NAME.search(names) else by_text or 0


def _target(link: Element, page: Scope) -> str | None:
    href = link.get("href")
    return page.document.linked_page(href) if href else None


def _fetch_if_new(
    url: str, each: SelectorPath, cards: list[Element], fetcher: PageFetcher
) -> Scope | None:
    page = fetcher.page(url)
    return page if page and _texts(each, page) - set(map(element_text, cards)) else None


def _texts(each: SelectorPath, page: Scope) -> set[str]:
    return set(map(element_text, each.matches(page)))


def _onward_paths(
    links: list[Element], url: str, page: Scope, second: Scope
) -> Iterator[SelectorPath]:
    further = second.document.tree.iter("a", "link")
    next_visits = {_target(link, second) for link in further if _next_score(link)}
    for link in links:
        for path in paths_to(link, {"next"}) + paths_by_text(link):
            read = _LINKS.reader([path.selector])
            # On a last page there is nothing to confirm it by, so it must find nothing.
            then = read(second) or ()
            is_named = "next" in path.text.lower() or path.language == "xpath"
            is_confirmed = (
                len(then) == 1 and then[0] in next_visits if then else is_named or not next_visits
            )
            if read(page) == (url,) and is_confirmed and not path.positional:
                yield path
