"""The link from each card to its own page."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from urllib.parse import urlsplit

from pipeline_assets.authoring.new.draft import YamlValue, values_of, written_field
from pipeline_assets.authoring.new.outline import HEADINGS, href_of, name_words
from pipeline_assets.authoring.new.selector_fit import Unknown, fit_selectors, traced_paths
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope

_LINKS_READ = 60
_PROMINENT = 2
_ACTION = re.compile(
    r"cart|basket|wish|favou?rite|compare|quick|share|login|review|comment|swatch"
    r"|/(?:author|tags?|users?|members?|vendors?|brands?)\b|\.(?:jpe?g|png|webp|gif)\b",
    re.IGNORECASE,
)
# Parameters that say where the link stood or who saw it, and so differ from day to day.
_TRACKING = re.compile(
    r"(?:^|&)(?:utm_\w+|_(?:pos|sid|ss|fid|psq)|pr_\w+|ref_?|qid|sr|(?:query|search)_?id"
    r"|pos(?:ition)?|rank|index|sid|\w*sess(?:ion)?_?id|osCsid|zenid|srsltid|track\w*)=",
    re.IGNORECASE,
)
_SCRIPT_LINKS = ("data-href", "data-url", "data-link", "data-product-url")


def link_field(cards: Sequence[Scope]) -> YamlValue | None:
    links = list(map(_weighed_links, cards))
    shared = Counter(url for found in links for url in found)
    urls = [
        max(found, key=lambda url: sum(found[url].values()) / shared[url], default=None)
        for found in links
    ]
    own = [found[url] for found, url in zip(links, urls, strict=True) if url]
    is_prominent = sum(sum(weights.values()) > _PROMINENT for weights in own) > len(cards) / 2
    different = len({element_text(card.node) for card in cards})
    if len(set(urls) - {None}) < (0.5 if is_prominent else 0.95) * different:
        return _script_link(cards, different)
    heaviest = traced_paths((max(weights, key=weights.__getitem__) for weights in own), "title")
    others = traced_paths(link for weights in own for link in weights)
    paths = [*heaviest, *(replace(path, cost=path.cost + 1) for path in others)]
    wanted = [url or Unknown() for url in urls]
    as_field = partial(written_field, type="url")
    chosen = fit_selectors(paths, cards, wanted, as_field, is_same=_is_same_page)
    parts = {urlsplit(url) for url in urls if url}
    is_tracked = sum(bool(_TRACKING.search(url.query)) for url in parts) > len(parts) / 2
    if is_tracked and len({url.path for url in parts}) == len(parts):
        chosen = [replace(path.of_attribute("href"), regex="^[^?#]+") for path in chosen]
    return as_field(chosen) if chosen else None


def _is_same_page(got: str, wanted: str) -> bool:
    return got.partition("#")[0] == wanted


def _weighed_links(card: Scope) -> dict[str, dict[Element, float]]:
    """By URL, the links that lead there, each with its weight."""
    links: defaultdict[str, dict[Element, float]] = defaultdict(dict)
    for link in islice(card.node.iter("a"), _LINKS_READ):
        if (href := href_of(link)) and (url := card.document.linked_page(href)):
            links[url][link] = _weight(link, url) * (0.5 if "#" in href else 1)
    return links


def _weight(link: Element, url: str) -> float:
    """How much of its card the link holds: the heading, the picture, the words."""
    around = (link, *islice(link.iterancestors(), 1))
    is_named = any({"title", "name"}.intersection(name_words(box)) for box in around)
    is_title = is_named or bool([*link.iter(*HEADINGS), *link.iterancestors(*HEADINGS)])
    has_picture = link.find(".//img") is not None
    weight = 1 + 4 * is_title + 2 * has_picture + min(len(element_text(link)), 40) / 20
    is_action = not is_title and _ACTION.search(" ".join([*name_words(link), _route(url)]))
    return weight * 0.3 if is_action else weight


def _route(url: str) -> str:
    """The path and query, without the words of a slug."""
    parts = urlsplit(url)
    return re.sub(r"/[^/]*-[^/]*-[^/.]*", "/", parts.path) + f"?{parts.query}"


def _script_link(cards: Sequence[Scope], different: int) -> YamlValue | None:
    """An address in an attribute, for cards that a script makes clickable."""
    for name in _SCRIPT_LINKS:
        written = {"select": f"[{name}]::attr({name})", "type": "url"}
        urls = values_of(written, cards)
        if None not in urls and len(set(urls)) >= different and not _ACTION.search(_route(urls[0])):
            return written
    return None
