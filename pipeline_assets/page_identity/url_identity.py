"""Compares URLs to decide whether they name the same page."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

_WORD = re.compile(r"[^\W_]+")
_LANGUAGE = r"[a-z]{2}(?:[-_][a-z]{2})?"
_FRONT_PATH = re.compile(rf"(?:/{_LANGUAGE})?(?:/(?:index|default|home)(?:\.\w+)?)?/?", re.I)
_PAGE_PARAMETER = re.compile(r"(?:^|&)(?:id|p|page_id|product_id|route|main_page|q)=")
_SESSION_NAME = re.compile(r"sess|sid$|qid$|token|nonce|^utm_|^_$", re.I)
_PARAMETER = re.compile(r"[?&;]([^=&;?/]+)=([^&;?]*)")
# A value this long that all of a page's links share is a session id, not an item's.
_TOKEN_LENGTH = 16
_MAX_CANDIDATES = 50


def normalise_url(url: str) -> str:
    """The URL normalised for comparison: no scheme, `www.`, case, fragment or last slash."""
    path, _, query = url.lower().partition("#")[0].partition("?")
    path = path.partition("://")[2].removeprefix("www.") or path
    return f"{path.rstrip('/')}?{query}"


def is_front_page(url: str) -> bool:
    path, _, query = normalise_url(url).partition("?")
    below_host = path[len(path.partition("/")[0]) :]
    return bool(_FRONT_PATH.fullmatch(below_host)) and not _PAGE_PARAMETER.search(query)


def redirects_to_home(requested: str, final: str) -> bool:
    """Whether a redirect ended at the site's front page, which it did not ask for."""
    before, after = normalise_url(requested), normalise_url(final)
    same_host = re.split("[/?]", before)[0] == re.split("[/?]", after)[0]
    asked_for_front = is_front_page(requested) and before.endswith("?")
    keeps_query = not before.endswith("?") and before in after
    return same_host and is_front_page(final) and not (asked_for_front or keeps_query)


@dataclass(frozen=True)
class Redirect:
    requested: str
    final: str
    # Whether the page has the name that this URL had on the last good day. None if unknown.
    is_same_item: bool | None
    was_so_before: bool
    # The final URL is crawled as a list; the crawl also reaches it through another link.
    ends_at_list: bool
    is_shared: bool
    # The key is read from the page, so another item's values cannot end up under this one's.
    gives_own_key: bool


def redirect_fault(redirect: Redirect) -> str:
    """Why the page at the end of a redirect is not the item that was asked for, or ""."""
    if redirect.is_same_item:
        return ""
    asked, final = (normalise_url(url) for url in (redirect.requested, redirect.final))
    is_above = asked.startswith(f"{final.removesuffix('?')}/") and not redirect.was_so_before
    if redirect.ends_at_list or (is_above and not _is_index_file(asked)):
        return "redirects to a list"
    has_name = keeps_name(redirect.requested, redirect.final)
    if redirect.is_same_item is None:
        is_other = redirect.is_shared and not (has_name or redirect.gives_own_key)
    else:
        is_other = not redirect.was_so_before and (redirect.is_shared or not has_name)
    return "redirects to another item or page" * is_other


def _is_index_file(address: str) -> bool:
    return bool(re.search(r"/(?:index|default)\.\w+\?", address))


def keeps_name(requested: str, final: str) -> bool:
    """Whether the final URL keeps the id, or else all the words, that ended the requested one."""
    path, _, query = normalise_url(requested).partition("?")
    last = re.sub(r"\.\w+$", "", path.partition("/")[2].rpartition("/")[2])
    values = (value for name, value in _PARAMETER.findall(f"?{query}") if name.endswith("id"))
    words = {*words_of(last), *filter(str.isdigit, values)}
    ids = {word for word in words if re.search(r"\d{4}", word)}
    return (ids or words) <= words_of(re.sub(r"^[^/?]*", "", normalise_url(final)))


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def without_sessions(links: Sequence[str]) -> Sequence[str]:
    """One page's links, less the session id that they all carry."""
    for name, value in _PARAMETER.findall(links[0]) if len(links) > 1 else ():
        pair = f"{name}={value}"
        is_session = _SESSION_NAME.search(name) or len(value) >= _TOKEN_LENGTH
        if is_session and all(pair in link for link in links):
            links = [link.replace(pair, "") for link in links]
    return links


def previous_urls(
    urls: Collection[str], vanished: Collection[str]
) -> dict[str, Sequence[str] | None]:
    """For each of today's new `urls`, which of the `vanished` ones it most resembles.

    Links that carry a daily token never repeat. None means that any of them could be it.
    """
    by_word: defaultdict[str, list[str]] = defaultdict(list)
    for old in vanished:
        for word in words_of(old):
            by_word[word].append(old)
    found: dict[str, Sequence[str] | None] = {}
    for url in urls:
        words = words_of(url)
        rarest = min((by_word[w] for w in words if w in by_word), key=len, default=None)
        if rarest is None or len(rarest) > _MAX_CANDIDATES:
            found[url] = None
            continue
        close = {old for w in words if len(by_word.get(w, ())) == len(rarest) for old in by_word[w]}
        shared = {old: len(words & words_of(old)) for old in close}
        found[url] = [old for old, count in shared.items() if count == max(shared.values())]
    return found
