"""How a list goes on to its next page, tested on that page."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pipeline_assets.authoring.css_steps import is_identifier, steps_to, tag_of
from pipeline_assets.authoring.new.draft import YamlValue
from pipeline_assets.authoring.new.outline import Outline, name_words
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_links import (
    CURRENT_WORDS,
    NEXT_WORDS,
    OFFSET_KEY,
    Candidate,
    next_candidates,
    with_parameter,
)
from pipeline_assets.authoring.selector_candidates import SelectorPath, paths_by_text, paths_to
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope, compile_selectors
from pipeline_assets.frontier.links import links_in

_CANDIDATES_TRIED = 2
_NUMBERS_TRIED = 3
_PATHS_TRIED = 40
_NUMBER = re.compile(
    r"(?:(\w*(?:pag|offset|start|skip|from)\w*|\bp)[=/-])?(?<![\d%])(\d{1,5})(?![\dA-F])"
)
_IS_NUMBER = "[number(translate(., '[]()|\u00a0', '')) > 0]"
_NAMES_NEXT = re.compile(r"next|older|right|forward|more", re.IGNORECASE)
_BUTTON_URLS = ("data-url", "data-href", "data-next", "data-next-url", "data-next-page")


# What a page lists, as texts to compare.
_Items = Callable[[Scope], list[str]]


@dataclass(frozen=True)
class Paging:
    # None if it could not be fetched.
    second_page: Scope | None
    next: YamlValue = None
    # With `{page}` or `{offset}`, for a list that has no link to go on by.
    start: str | None = None
    # The second page's, if a link gives it.
    url: str | None = None


def find_paging(
    page: Scope, candidates: list[Candidate], items: _Items, fetcher: PageFetcher, may_number: bool
) -> Paging | None:
    """`may_number` allows a placeholder in the start."""
    shown = items(page)
    header = page.document.headers.get("link")
    second = fetcher.page(fetcher.address(header)) if header and not candidates else None
    if second and not set(shown).issuperset(items(second)):
        return Paging(second, {"header": "Link"})
    for candidate in candidates[:_CANDIDATES_TRIED]:
        second = fetcher.page(candidate.url)
        if second and second.document.body == page.document.body:
            # The same bytes come from a cache or a catch-all route, and say nothing of the link.
            second = None
        if set(shown).issuperset(items(second)) if second else not candidate.is_evident:
            continue
        named = [path for link in candidate.links[:4] for path in _named_paths(link)]
        if path := _onward_path(named, candidate.url, page, second):
            return Paging(second, path.written, url=candidate.url)
        if may_number and second and (start := _numbered(candidate.url, shown, items, fetcher)):
            return Paging(second, start=start)
        after = [path for pair in candidate.current[:2] for path in _after_current(*pair)]
        if path := _onward_path(after, candidate.url, page, second):
            return Paging(second, path.written, url=candidate.url)
        unnamed = [path for link in candidate.links[:4] for path in paths_to(link)]
        if second and (path := _onward_path(unnamed, candidate.url, page, second, is_named=False)):
            return Paging(second, path.written, url=candidate.url)
    return _postback(page)


def _postback(page: Scope) -> Paging | None:
    """ASP.NET's link that submits the page's form."""
    for link in page.element.xpath("//a[contains(@href, '__doPostBack')]"):
        if "Page$Next" in link.get("href"):
            return Paging(None, {"submit": 'a[href*="Page$Next"]'})
        if NEXT_WORDS.search(element_text(link)):
            paths = (
                path for path in sorted(_named_paths(link)) if path.matches(page)[:1] == [link]
            )
            if path := next(paths, None):
                return Paging(None, {"submit": path.written})
    return None


def guess_paging(page: Scope, items: _Items, fetcher: PageFetcher) -> Paging | None:
    """For a list that a script extends: the URL on its button, or else the usual `page=2`."""
    buttons = (e for e in page.element.iter("*") if {"more", "next"} & set(name_words(e)))
    parts = (part for button in buttons for part in (button, *button.iterdescendants("button")))
    hrefs = (part.get(name, "") for part in parts for name in _BUTTON_URLS)
    urls = [page.document.linked_page(href) for href in hrefs if "=" in href or "/" in href][:1]
    shown = items(page)
    for url in filter(None, [*urls, with_parameter(page.document.url, "page", "2")]):
        second = fetcher.page(url)
        is_new = second and not set(shown).issuperset(items(second))
        if is_new and (start := _numbered(url, shown, items, fetcher)):
            return Paging(second, start=start)
    return None


def _numbered(url: str, shown: list[str], items: _Items, fetcher: PageFetcher) -> str | None:
    """The next page's URL with a placeholder, if this page answers to that too."""
    # The numbers that stand alone, and are not part of the host.
    numbers = list(_NUMBER.finditer(url, url.find("/", url.find("//") + 2)))
    numbers.sort(key=lambda found: (not found[1], -found.start()))
    for found in numbers[:_NUMBERS_TRIED]:
        is_offset = bool(OFFSET_KEY.search(found[1] or ""))
        name, step = ("{offset}", len(shown)) if is_offset else ("{page}", 1)
        start, before = url[: found.start(2)] + name + url[found.end(2) :], int(found[2]) - step
        page = fetcher.page(start.replace(name, str(before))) if before >= (not is_offset) else None
        if page and not set(shown).isdisjoint(items(page)) and not (is_offset and before % step):
            return start
    return None


def _named_paths(link: Element) -> Iterator[SelectorPath]:
    """Selectors that say "next" in some way, and so mean the same on every page."""
    for path in paths_to(link, {"next"}):
        if path.language == "query" and not path.positional and _is_named(path.text):
            yield path
    yield from paths_by_text(link)
    for part in list(link.iter("*"))[:6]:
        steps = [step.css for step in steps_to(part) if _is_named(step.css)]
        labels = ((name, part.get(name, "")) for name in ("title", "aria-label", "alt"))
        if picture := re.search(r"next(?=[^/]*$)", part.get("src", ""), re.IGNORECASE):
            steps.append(f'img[src*="{picture[0]}"]')
        steps += [
            f'{tag_of(part)}[{name}*="{word[0]}"]'
            for name, text in labels
            if (word := NEXT_WORDS.search(text))
        ]
        yield from (
            SelectorPath(3.5, "query", css if part is link else f"a:has({css})") for css in steps
        )
    if word := NEXT_WORDS.search(element_text(link)):
        yield SelectorPath(6, "xpath", f"//a[contains(., '{word[0]}')]")


def _is_named(css: str) -> bool:
    return bool(_NAMES_NEXT.search(css)) and not re.search(r"\"[^\"]*\d|#\S*\d", css)


def _after_current(current: Element, link: Element) -> Iterator[SelectorPath]:
    """Selectors for the link that follows the current page's number."""
    above_link = {link, *link.iterancestors()}
    if current in above_link:
        # The number is bare text between the links.
        onward = f"text(){_IS_NUMBER}/following-sibling::*[1][self::a]{_IS_NUMBER}"
        yield SelectorPath(10, "xpath", f"//{tag_of(current)}/{onward}")
        return
    # The two as children of the pager.
    marker = next(e for e in (current, *current.iterancestors()) if e.getparent() in above_link)
    pager = next(marker.iterancestors())
    item = next((box for box in above_link if box.getparent() is pager), marker)
    if item is marker:
        return
    boxes = [pager, *pager.iterancestors()][:3]
    for step in steps_to(marker):
        if CURRENT_WORDS & set(re.split(r"[\W_]+", step.css.lower())):
            onward = f"{step.css} + {tag_of(item)}{'' if item is link else ' a'}"
            scopes = (steps_to(box)[0] for box in boxes)
            yield from (SelectorPath(s.cost, "query", f"{s.css} {onward}") for s in scopes)
    names = (name for box in boxes for name in box.get("class", "").split()[:1])
    within = [f"//*[contains(@class, '{name}')]" for name in names if is_identifier(name)][:1]
    numbered = f"{tag_of(item)}{_IS_NUMBER}[1]/descendant-or-self::a"
    for cost, test in enumerate(_marker_tests(marker, item), start=8):
        for scope in (*within, ""):
            xpath = f"{scope}//{test}/following-sibling::{numbered}"
            yield SelectorPath(cost + (not scope) / 2, "xpath", xpath)


def _marker_tests(marker: Element, item: Element) -> Iterator[str]:
    """XPath steps that may tell the current page's number from the next one's."""
    yield "*[descendant-or-self::*[@aria-current]]"
    usual = {name for part in item.iter("*") for name in part.get("class", "").split()}
    names = (name for part in marker.iter("*") for name in part.get("class", "").split())
    own = [name for name in names if is_identifier(name) and name not in usual]
    for name in sorted(own, key=lambda name: CURRENT_WORDS.isdisjoint(re.split(r"[-_]", name))):
        yield f"*[descendant-or-self::*[contains(concat(' ', @class, ' '), ' {name} ')]]"
    yield f"{tag_of(marker)}[not(descendant-or-self::a[@href])]{_IS_NUMBER}"


def _onward_path(
    paths: list[SelectorPath], url: str, page: Scope, second: Scope | None, is_named: bool = True
) -> SelectorPath | None:
    """The most stable selector that gives the URL, and on that page nothing but the one after."""
    is_markup = second is not None and not second.is_json
    after = next_candidates(second, Outline(second.element)) if second and is_markup else []
    further = [candidate.url for candidate in after[:1]]
    for path in sorted(set(paths))[:_PATHS_TRIED]:
        finds = compile_selectors([path.selector])
        if links_in(finds, page) != [url]:
            continue
        then = [link for link in links_in(finds, second) if link != url] if second else []
        if then == further and (then or not path.positional):
            return path
        # What calls itself "next" is believed over the ranking, unless it leads back.
        if is_named and len(then) == 1 and then != [page.document.url]:
            return path
    return None
