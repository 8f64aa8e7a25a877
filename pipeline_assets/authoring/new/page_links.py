"""Ranks a page's links by the evidence that they lead to its next page."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from pipeline_assets.authoring.new.outline import Outline, href_of, name_words
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope

NEXT_WORDS = re.compile(
    r"\b(?:next|older|weiter|vor|nächste\w*|ältere?|suivante?s?|anciens?|siguientes?|próxim[ao]"
    r"|seguinte|antig[ou]\w+|successiv[ao]|avanti|prossima|volgende|oudere?|nästa|næste|neste|seuraava"
    r"|następn\w+|dalej|starsze|další|ďalš\w+|starší|következő|următoare\w*|sonraki|ileri|επόμεν\w+"
    r"|далее|дальше|впер[её]д|след\w*|наступн\w+|следваща|התבא|הבא|التالي|بعدی|berikutnya|selanjutnya"
    r"|tiếp|sau)\b|次|下一?[页頁]|后页|다음|ถัดไป",
    re.IGNORECASE,
)
_MORE_WORDS = re.compile(r"\b(?:more|mehr|plus|más|mais|meer|altri|ещё|еще)\b|もっと|更多", re.I)
_BACK_WORDS = re.compile(
    r"\b(?:prev\w*|newer|back|first|last|zurück|vorherige|letzte|précédente?|derni\w+|anterior|últim\w+"
    r"|vorige|laatste|назад|пред\w*|послед\w+|конец)\b|前|上一?[页頁]|[末尾][页頁]|最後|이전|^[‹«<←❮]+$",
    re.IGNORECASE,
)
_ARROW = re.compile(r"[›>→❯▶►⟩〉＞]|(»|>>|≫)")
_PAGE_KEY = re.compile(
    r"(?:^|_)(?:p|pg|pn|pag|pageno)$|page|pagina|seite|sayfa|strona|stranica", re.I
)
OFFSET_KEY = re.compile(r"(?:^|_)(?:offset|\w*start\w*|skip|from|first|st|nao)$", re.IGNORECASE)
_NUMBER_IN_URL = re.compile(r"(?:([^\W\d]\w*)=|([^\W\d_]*)[-_/:,]?)(\d{1,7})(?!\d)")
_PAGER_WORDS = frozenset(
    "pagination pager paging paginator pagenavi pagenav pages paginate".split()
)
CURRENT_WORDS = frozenset("active current selected cur on act".split())
_MAX_LINK_TEXT = 40
_LEAST_SCORE = 4.5


@dataclass
class Candidate:
    url: str
    links: list[Element] = field(default_factory=list)
    # By kind, the strongest evidence that any of the links gives.
    evidence: dict[str, float] = field(default_factory=dict)
    # The current page's number, where it stands just before one of the links.
    current: list[tuple[Element, Element]] = field(default_factory=list)

    @property
    def score(self) -> float:
        return sum(self.evidence.values())

    @property
    def is_paged(self) -> bool:
        """Whether it is plainly a page of this list, and not the next article or month."""
        return self.evidence.get("url", 0) > 0 or self.evidence.get("number", 0) > 0


def next_candidates(
    page: Scope, outline: Outline, cards: Collection[Element] = ()
) -> list[Candidate]:
    """The likeliest first."""
    inside = {link for card in cards for link in card.iter("a")}
    found: dict[str, Candidate] = {}
    for link in page.element.iter("a", "link"):
        evidence = _link_evidence(link) if href_of(link) else {}
        # A card may have a pager of its own, as a forum's thread does, but not one that says "next".
        if link in inside and (evidence.get("words", 0) < 3.5 or "pager" not in evidence):
            continue
        current = _number_before(link, outline, page) if "numeral" in evidence else None
        url = page.document.linked_page(href_of(link)) if evidence else None
        if url and url != page.document.url:
            candidate = found.setdefault(url, Candidate(url))
            candidate.links.append(link)
            if current is not None:
                candidate.current.append((current, link))
                evidence["number"] = 3
            for kind, weight in evidence.items():
                candidate.evidence[kind] = max(weight, candidate.evidence.get(kind, weight))
    for candidate in found.values():
        candidate.evidence["url"] = _url_evidence(page.document.url, candidate.url)
    likely = (c for c in found.values() if c.score >= (_LEAST_SCORE if c.is_paged else 3))
    return sorted(likely, key=lambda candidate: (not candidate.is_paged, -candidate.score))


def with_parameter(url: str, name: str, value: str) -> str:
    """The rest of the URL stays as it was written, with its secrets' names."""
    base, _, query = url.partition("#")[0].partition("?")
    pairs = [pair for pair in query.split("&") if pair and unquote(pair.partition("=")[0]) != name]
    return f"{base}?{'&'.join([*pairs, f'{name}={value}'])}"


def _url_numbers(url: str) -> dict[str, list[int]]:
    """The numbers in a URL's path and query, by the word before each."""
    parts, numbers = urlsplit(url), defaultdict(list)
    for key, word, digits in _NUMBER_IN_URL.findall(unquote(f"{parts.path}?{parts.query}")):
        numbers[(key or word).lower()].append(int(digits))
    return numbers


def _url_evidence(here: str, there: str) -> float:
    old, new = _url_numbers(here), _url_numbers(there)
    weights = []
    for word, numbers in new.items():
        before = [n for n in old.get(word, ()) if n not in numbers]
        for number in (n for n in numbers if n not in old.get(word, ())):
            is_step = number == (before[-1] if before else 1) + 1
            is_onward = number > (before[-1] if before else 0)
            if _PAGE_KEY.search(word):
                # `?p=123` is also how WordPress names a post.
                weights.append(
                    3.5
                    if is_step
                    else 1
                    if is_onward and (word != "p" or number == 1)
                    else 0
                    if is_onward
                    else -4
                )
            elif OFFSET_KEY.search(word):
                weights.append(2 if is_onward else -4)
            elif is_step:
                weights.append(1.5)
    a, b = urlsplit(here), urlsplit(there)
    has_cursor = re.search(r"(?:cursor|after|token|updated-max|before|max_id)=", b.query, re.I)
    is_same_list = a.path.rstrip("/") == b.path.rstrip("/") and b.query
    return max(weights, key=abs, default=0) or (1.5 if has_cursor else 0.5 if is_same_list else 0)


def _link_evidence(link: Element) -> dict[str, float]:
    evidence: dict[str, float] = {}
    if "next" in link.get("rel", "").lower().split():
        evidence["rel"] = 3
    text = element_text(link)
    if link.tag != "a" or len(text) > _MAX_LINK_TEXT:
        return evidence
    wrappers = (
        [box for box in list(link.iterancestors())[:2] if len(box.findall(".//a")) == 1]
        if _is_alone(link)
        else []
    )
    parts = [*wrappers, *list(link.iter("*"))[:6]]
    names = {word for part in parts for word in name_words(part)}
    if "disabled" in names or link.get("aria-disabled") == "true":
        return {}
    labels = (part.get(name, "") for part in parts for name in ("aria-label", "title", "alt"))
    words = " ".join([text, *(label for label in labels if len(label) <= _MAX_LINK_TEXT)]).strip()
    if text.strip("[]() ").isdecimal():
        evidence["numeral"] = 1
    if NEXT_WORDS.search(words):
        evidence["words"] = 3.5 if len(text.split()) <= 3 else 2
    elif _BACK_WORDS.search(words) or (
        names & {"last", "first"} and "numeral" not in evidence and "next" not in names
    ):
        # A blog's "previous posts" are on its next page, which only the URL can show.
        return (
            evidence
            | {"words": 0 if "post" in words.lower() or "entries" in words.lower() else -3}
            | _pager(link)
        )
    elif arrow := _ARROW.fullmatch(text):
        evidence["words"] = 2 if arrow[1] else 2.5
    elif _MORE_WORDS.search(words):
        evidence["words"] = 1.5
    if names & {"next", "nextpage", "nextpostslink", "older"}:
        evidence["name"] = 2.5
    elif names & {"right", "forward", "more"} and not text:
        evidence["name"] = 1.5
    return evidence | _pager(link)


def _is_alone(link: Element) -> bool:
    parent = link.getparent()
    return parent is not None and len(parent) < 3


def _pager(link: Element) -> dict[str, float]:
    around = (link, *list(link.iterancestors())[:4])
    return {"pager": 1} if any(_PAGER_WORDS.intersection(name_words(box)) for box in around) else {}


def _number_before(link: Element, outline: Outline, page: Scope) -> Element | None:
    """The element of the number one lower, just before the link, if it marks the current page."""
    if link not in outline.boxes or len(digits := element_text(link).strip("[]() ")) > 7:
        return None
    at = outline.boxes[link].texts.start
    earlier = (n for n in range(at - 1, max(at - 5, -1), -1) if re.search(r"\d", outline.texts[n]))
    if (n := next(earlier, None)) is None or re.findall(r"\d+", outline.texts[n])[-1] != str(
        int(digits) - 1
    ):
        return None
    holder = outline.holders[n]
    around = [
        box for box in (holder, *list(holder.iterancestors())[:2]) if link not in box.iter("a")
    ]
    is_marked = any(
        CURRENT_WORDS.intersection(name_words(b)) or b.get("aria-current") for b in around
    )
    targets = [page.document.linked_page(href_of(b)) for b in around if b.tag == "a" and href_of(b)]
    in_calendar = any("calendar" in name_words(box) for box in link.iterancestors())
    return (
        holder if (is_marked or targets in ([], [page.document.url])) and not in_calendar else None
    )
