"""Ranks a page's links by the evidence that they lead to its next page."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice, takewhile
from urllib.parse import parse_qsl, unquote, urlsplit

from pipeline_assets.authoring.new.outline import Outline, href_of, name_words
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope

NEXT_WORDS = re.compile(
    r"\b(?:next|older|weiter|vor|vorwärts|nächste\w*|ältere?|suivante?s?|suiv|anciens?|siguientes?"
    r"|próxim[ao]|seguinte|següent|antig[ou]\w+|successiv[aeio]|avanti|prossima|volgende|oudere?"
    r"|nästa|näste|næste|neste|seuraava|järgmine|następn\w+|dalej|starsze|další|ďalš\w+|starší"
    r"|sljedeća|sledeća|naslednja|következő|următo\w+|înainte|sonraki|ileri|επόμεν\w+|далее|дальше"
    r"|впер[её]д|след\w*|наступн\w+|далі|הבא|التالي|بعدی|berikutnya|selanjutnya|tiếp|sau)\b"
    r"|次|下一?[页頁]|后页|다음|ถัดไป",
    re.IGNORECASE,
)
_MORE_WORDS = re.compile(r"\b(?:more|mehr|plus|más|mais|meer|altri|ещё|еще)\b|もっと|更多", re.I)
_BACK_WORDS = re.compile(
    r"\b(?:prev\w*|newer|back|first|last|zurück|vorherige|letzte|précédente?|derni\w+|anterior"
    r"|últim\w+|vorige|laatste|назад|пред\w*|послед\w+|конец)\b|前|上一?[页頁]|[末尾][页頁]|最後|이전"
    r"|^[‹«<←❮]+$",
    re.IGNORECASE,
)
# What follows "next" where it is no page of a list.
_OTHER_STEPS = re.compile(
    r"\b(?:day|week|month|year|monat|mois|mes|article|post|story|product|image|photo|slide)\b", re.I
)
_NUMERAL = re.compile(r"(?:p[aá]g\w+ |seite |strona )?[\[( ]*(\d{1,7})[\]) ]*", re.IGNORECASE)
_ARROW = re.compile(r"[›>→❯▶►⟩〉＞]|(»|>>|≫)")
_PAGE_KEY = re.compile(
    r"(?:^|_)(?:p|pg|pn|pag|pageno)$|page|pagina|seite|sayfa|strona|stranica", re.I
)
# Numbers that a row of links sets too, but that are no page's.
_SETTING_KEY = re.compile(
    r"size|limit|per_?page|col(?:umn)?s$|rating|stars|beds|rooms|qty|month|year|week|day$", re.I
)
OFFSET_KEY = re.compile(r"(?:^|_)(?:offset|\w*start\w*|skip|from|first|st|nao)$", re.IGNORECASE)
_CURSOR_KEY = re.compile(r"(?:cursor|after|token|updated-max|before|max_id)=", re.IGNORECASE)
_NUMBER_IN_URL = re.compile(r"(?:([^\W\d]\w*)=|([^\W\d_]*)[-_/:,]?)(\d{1,7})(?!\d)")
_PAGE_IN_URL = re.compile(
    r"[/?&_-](?:p(?==)|pg|pag[ei][a-z]*|seite|sayfa|strona|offset|start)[=/_-]?\d+",
    re.IGNORECASE,
)
_PAGER_WORDS = frozenset(
    "pagination pager paging paginator pagenavi pagenav pages paginate".split()
)
CURRENT_WORDS = frozenset("active current selected cur on act".split())
_MAX_LINK_TEXT = 40
_LEAST_SCORE = 4.5
_SAYS_NEXT = 3.5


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
        by_url = self.evidence.get("url", 0)
        return by_url > 0 or (by_url == 0 and "number" in self.evidence)

    @property
    def is_evident(self) -> bool:
        """Whether it may be drafted untested. Many a site names a next page only in its head."""
        is_shown = any(link.tag == "a" for link in self.links)
        return is_shown and (self.is_paged or _is_pagers_next(self.evidence))


def next_candidates(
    page: Scope, outline: Outline, cards: Collection[Element] = ()
) -> list[Candidate]:
    """The likeliest first."""
    inside = {link for card in cards for link in card.iter("a")}
    found: dict[str, Candidate] = {}
    for link in page.element.iter("a", "link"):
        evidence = _link_evidence(link) if href_of(link) else {}
        # A card may have page numbers of its own, as a forum's thread does.
        if link in inside and not _is_pagers_next(evidence):
            continue
        current = _number_before(link, outline, page) if "numeral" in evidence else None
        is_possible = evidence or (link.tag == "a" and _PAGE_IN_URL.search(href_of(link)))
        url = page.document.linked_page(href_of(link)) if is_possible else None
        if url and url != page.document.url:
            candidate = found.setdefault(url, Candidate(url))
            candidate.links.append(link)
            if current is not None:
                candidate.current.append((current, link))
                evidence["number"] = 3
            for kind, weight in evidence.items():
                candidate.evidence[kind] = max(weight, candidate.evidence.get(kind, weight))
    for candidate in found.values():
        here, there = (re.sub(r"[\W\d_]", "", url) for url in (page.document.url, candidate.url))
        is_renumbered = bool(candidate.current) and here == there
        candidate.evidence["url"] = _url_evidence(page.document.url, candidate.url) or is_renumbered
        # In any language, and with no words at all, the URL may say enough.
        is_same_list = _list_of(candidate.url) == _list_of(page.document.url)
        if is_same_list and candidate.evidence["url"] >= 2:
            candidate.evidence.setdefault("words", 1)
    likely = (c for c in found.values() if c.score >= (_LEAST_SCORE if c.is_paged else 3))
    return sorted(likely, key=lambda candidate: (not candidate.is_paged, -candidate.score))


def parameters_of(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))


def with_parameter(url: str, name: str, value: str) -> str:
    """The rest of the URL stays as it was written, with its secrets' names."""
    base, _, query = url.partition("#")[0].partition("?")
    pairs = [pair for pair in query.split("&") if pair and unquote(pair.partition("=")[0]) != name]
    return f"{base}?{'&'.join([*pairs, f'{name}={value}'])}"


def _list_of(url: str) -> list[str]:
    """A URL's words, without those that name a page of it."""
    return sorted(re.findall(r"\w+", _PAGE_IN_URL.sub("/", unquote(url))))


def _url_numbers(url: str) -> dict[str, list[int]]:
    """The numbers in a URL's path and query, by the word before each."""
    parts, numbers = urlsplit(url), defaultdict(list)
    for key, word, digits in _NUMBER_IN_URL.findall(unquote(f"{parts.path}?{parts.query}")):
        numbers[(key or word).lower()].append(int(digits))
    return numbers


def _url_evidence(here: str, there: str) -> float:
    old, new, weights = _url_numbers(here), _url_numbers(there), []
    settings = {word for word in new if _SETTING_KEY.search(word)}
    for word, numbers in ((word, new[word]) for word in new if word not in settings):
        before = [n for n in old.get(word, ()) if n not in numbers]
        changed = (n for n in numbers if n not in old.get(word, ()))
        weights += [_step_evidence(word, before[-1] if before else None, n) for n in changed]
    a, b = urlsplit(here), urlsplit(there)
    is_same_list = a.path.rstrip("/") == b.path.rstrip("/") and bool(b.query)
    if weight := max(weights, key=abs, default=0):
        return weight
    if _CURSOR_KEY.search(b.query):
        return 1.5 + 1.5 * is_same_list
    return -1.5 if any(new[word] != old.get(word) for word in settings) else 0.5 * is_same_list


def _step_evidence(word: str, before: int | None, number: int) -> float:
    """Of a URL's number that changes, by the word in front of it."""
    is_step, is_onward = number == (1 if before is None else before) + 1, number > (before or 0)
    if not _PAGE_KEY.search(word):
        return (2 if is_onward else -4) if OFFSET_KEY.search(word) else 1.5 * is_step
    if is_step or not is_onward:
        return 3.5 if is_step else -4
    # `?p=123` is also how WordPress names a post.
    return word != "p" or number == 1


def _link_evidence(link: Element) -> dict[str, float]:
    evidence: dict[str, float] = {"rel": 3} if "next" in link.get("rel", "").lower().split() else {}
    text = element_text(link)
    if link.tag != "a" or len(text) > _MAX_LINK_TEXT:
        return evidence
    wrappers = takewhile(lambda box: not box[2:3] and _has_one_link(box), link.iterancestors())
    parts = [*islice(wrappers, 2), *islice(link.iter("*"), 6)]
    names = {word for part in parts for word in name_words(part)}
    if "disabled" in names or link.get("aria-disabled") == "true":
        return {"words": -3}
    around = (link, *islice(link.iterancestors(), 4))
    if any(_PAGER_WORDS.intersection(name_words(box)) for box in around):
        evidence["pager"] = 1
    if _NUMERAL.fullmatch(text):
        evidence["numeral"] = 1
    labels = (part.get(name, "") for part in parts for name in ("aria-label", "title", "alt"))
    words = " ".join([text, *(label for label in labels if len(label) <= _MAX_LINK_TEXT)]).strip()
    if _OTHER_STEPS.search(words) and not _PAGE_KEY.search(words):
        return {"words": 0}
    is_end = bool(names & {"last", "first"}) and "numeral" not in evidence and "next" not in names
    if not NEXT_WORDS.search(words) and (is_end or _BACK_WORDS.search(words)):
        # A blog's "previous posts" are on its next page, which only the URL can show.
        return evidence | {"words": 0 if re.search("post|entries", words.lower()) else -3}
    if weight := _word_evidence(text, words):
        evidence["words"] = weight
    if names & {"next", "nextpage", "nextpostslink", "older"}:
        evidence["name"] = 2.5
    elif names & {"right", "forward", "more"} and not text:
        evidence["name"] = 1.5
    return evidence


def _word_evidence(text: str, with_labels: str) -> float:
    if NEXT_WORDS.search(with_labels):
        return _SAYS_NEXT if len(text.split()) <= 3 else 2
    if arrow := _ARROW.fullmatch(text):
        # A double arrow may lead to the last page.
        return 2 if arrow[1] else 2.5
    return 1.5 if _MORE_WORDS.search(with_labels) else 0


def _has_one_link(box: Element) -> bool:
    return len(list(islice(box.iter("a"), 2))) == 1


def _is_pagers_next(evidence: dict[str, float]) -> bool:
    return "pager" in evidence and evidence.get("words") == _SAYS_NEXT


def _number_before(link: Element, outline: Outline, page: Scope) -> Element | None:
    """The element of the number one lower, just before the link, if it marks the current page."""
    digits = _NUMERAL.sub(r"\1", element_text(link))
    in_calendar = any("calendar" in name_words(box) for box in link.iterancestors())
    if link not in outline.boxes or in_calendar:
        return None
    at = outline.boxes[link].texts.start
    earlier = (n for n in range(at - 1, max(at - 5, -1), -1) if re.search(r"\d", outline.texts[n]))
    place = next(earlier, None)
    if place is None or re.findall(r"\d+", outline.texts[place])[-1] != str(int(digits) - 1):
        return None
    holder, shared = outline.holders[place], set(link.iterancestors())
    own = [box for box in (holder, *islice(holder.iterancestors(), 2)) if box not in shared]
    is_marked = any(CURRENT_WORDS & set(name_words(box)) or box.get("aria-current") for box in own)
    targets = {page.document.linked_page(href_of(box)) for box in own if href_of(box)}
    return holder if is_marked or targets <= {page.document.url} else None
