"""One pass over a page that records what each element holds, and how central to the page it is."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from string import digits

from pipeline_assets.extract.html.style_rules import is_hidden_inline
from pipeline_assets.extract.html.text import fold, texts_inside
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.roles import roles_before, roles_of_element
from pipeline_assets.extract.prices.vocabulary import MONEY, Role

UNSEEN_TAGS = frozenset("head script style svg template select textarea iframe".split())
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NO_PAGE = ("#", "javascript:", "mailto:", "tel:", "data:")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# `has-sidebar` says what is beside a box, and a utility class with a variant how it is drawn.
_NOT_A_NAME = re.compile(r"(?<![a-z])(?:has|with|no|without)[-_]\S+|\S*[:\[]\S*")
_FRAME_TAGS = frozenset("nav header footer aside dialog noscript".split())
_FRAME_ROLES = frozenset("navigation banner contentinfo dialog alertdialog menu menubar".split())
FILTER_WORDS = frozenset("filter filters facet facets refinement refinements".split())
_CONSENT_WORDS = frozenset("cookie cookies cookiebot consent gdpr onetrust didomi".split())
# How much content counts in a box of that name: the site's frame, its margins, and a carousel.
FRAME, MARGIN, CAROUSEL = 0.1, 0.4, 0.5
_WEIGHT_OF_WORD = {
    word: weight
    for weight, words in (
        (FRAME, "nav navbar navigation menu megamenu submenu footer"),
        (FRAME, " ".join(_CONSENT_WORDS)),
        (FRAME, "modal drawer minicart dropdown flyout breadcrumb breadcrumbs"),
        (MARGIN, " ".join(["header sidebar aside faq", *FILTER_WORDS])),
        (MARGIN, "related recommended recommendations recently similar upsell upsells crosssell"),
        (CAROUSEL, "carousel slider swiper slick owl splide flickity"),
    )
    for word in words.split()
}
_OTHER_ITEMS = re.compile(
    r"\b(?:also (?:like|love|bought|viewed|need|be interested)|recently viewed|bought together"
    r"|(?:related|similar) (?:products|items|posts|articles)|recommended for you|zuletzt angesehen"
    r"|auch (?:gefallen|interessieren|gekauft)|ähnliche|aimerez aussi|similaires|relacionados)",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Box:
    """An element's stretch of the outline's lists, and its counts."""

    elements: slice
    texts: slice
    links: slice
    characters: int
    pictures: int
    prices: int
    # How many different amounts those are.
    amounts: int
    headings: int
    # 1 in the page's own content, and less in and around menus, sidebars and carousels.
    weight: float = 1

    def without(self, following: "Box | None") -> "Box":
        """Less the box that follows it, if an unclosed tag has nested that in it."""
        if following is None or following.elements.start >= self.elements.stop:
            return self
        return Box(
            slice(self.elements.start, following.elements.start),
            slice(self.texts.start, following.texts.start),
            slice(self.links.start, following.links.start),
            self.characters - following.characters,
            self.pictures - following.pictures,
            self.prices - following.prices,
            self.amounts - following.amounts,
            self.headings - following.headings,
        )


class Outline:
    def __init__(self, root: Element) -> None:
        self.root = root
        # All in document order.
        self.elements: list[Element] = []
        self.texts: list[str] = []
        self.links: list[str] = []
        # The element that each text stands in, and those of the texts that are prices.
        self.holders: list[Element] = []
        self.priced: list[Element] = []
        self._amounts: list[str] = []
        self.boxes: dict[Element, Box] = {}
        self._read()
        self._weigh()

    @cached_property
    def heading(self) -> Element | None:
        """The page's own `h1`, as opposed to a logo or a dialog's."""
        headings = (e for e in self.root.iter("h1") if e in self.boxes and self.boxes[e].characters)
        return max(headings, key=lambda e: self.boxes[e].weight, default=None)

    @cached_property
    def content_characters(self) -> int:
        pairs = zip(self.texts, self.holders, strict=True)
        return sum(len(text) for text, holder in pairs if self.boxes[holder].weight > FRAME)

    def position(self, element: Element) -> int:
        return int(self.boxes[element].elements.start)

    def _read(self) -> None:
        characters = pictures = headings = 0
        opened: list[tuple[Element, tuple[int, ...]]] = [(self.root, (0,) * 7)]
        self.elements.append(self.root)

        def counts() -> tuple[int, ...]:
            lengths = len(self.elements), len(self.texts), len(self.links)
            return (*lengths, characters, pictures, len(self.priced), headings)

        def close() -> None:
            (element, a), b = opened.pop(), counts()
            stretches = slice(a[0], b[0]), slice(a[1], b[1]), slice(a[2], b[2])
            amounts = len(set(self._amounts[a[5] : b[5]]))
            sizes = b[3] - a[3], b[4] - a[4], b[5] - a[5], amounts, b[6] - a[6]
            self.boxes[element] = Box(*stretches, *sizes)

        for node, text, step in texts_inside(self.root, lambda node: node.tag in UNSEEN_TAGS):
            if step < 0:
                close()
            elif step and isinstance(node, Element):
                opened.append((node, counts()))
                self.elements.append(node)
                pictures += node.tag in ("img", "picture") or "url(" in node.get("style", "")
                headings += node.tag in HEADINGS
                if node.tag == "a" and (href := href_of(node)):
                    self.links.append(href)
            if text and (text := fold(text)):
                holder = opened[-1][0]
                if self._is_price(text, holder):
                    self.priced.append(holder)
                    self._amounts.append(re.sub(r"\D", "", text))
                characters += len(text)
                self.texts.append(text)
                self.holders.append(holder)
        close()

    def _is_price(self, text: str, holder: Element) -> bool:
        if len(text) > 60 or not any(map(str.isdigit, text + "".join(self.texts[-1:])[-1:])):
            return False
        # The sign and the number are often in elements of their own.
        before = self.texts[-1] if self.texts and len(self.texts[-1]) < 12 else ""
        if money := MONEY.search(text):
            # "Under $50" is a filter, and "Save $5" no price either.
            return Role.NO_PRICE not in roles_before(text[: money.start()])
        if not MONEY.search(before) and MONEY.search(before + text):
            return True
        return text[0].isdigit() and Role.PRICE in roles_of_element(holder)

    def _weigh(self) -> None:
        page = self.boxes[self.root]
        mains = (e for e in self.elements if e.tag == "main" or e.get("role") == "main")
        # A box round the page's content is no margin, whatever it is called.
        wrappers = {above for main in mains for above in (main, *main.iterancestors())}
        titled = {above for h1 in self.root.iter("h1") for above in h1.iterancestors()}
        asides = self._under_headings_of_other_items()
        for element in self.elements[1:]:
            box, weight = self.boxes[element], _own_weight(element)
            share = box.characters / max(page.characters, 1)
            is_large = share > (0.3 if element in titled else 0.5 if weight == MARGIN else 0.9)
            if is_large and not (box.prices or element in titled):
                # A list of advertising partners may be far longer than the page.
                is_large = _CONSENT_WORDS.isdisjoint(name_words(element))
            has_wares = min(box.pictures, box.prices) > 3 and box.prices > page.prices / 3
            is_results = weight == MARGIN and has_wares and share > 0.1
            if is_large or is_results or element in wrappers or element.tag == "body":
                weight = 1
            weight = min(weight, MARGIN) if element in asides else weight
            box.weight = min(weight, self.boxes[next(element.iterancestors())].weight)

    def _under_headings_of_other_items(self) -> set[Element]:
        """What follows a heading such as "You may also like", within its section."""
        found = set()
        for text, holder in zip(self.texts, self.holders, strict=True):
            if len(text) < 60 and _OTHER_ITEMS.search(text):
                around = (holder, *holder.iterancestors())
                bare = [
                    box for box in around if not self.boxes[box].prices + self.boxes[box].pictures
                ]
                is_heading = any(box.tag in HEADINGS[1:] for box in bare)
                if is_heading and self.boxes[bare[-1]].characters < 200:
                    found.update(list(bare[-1].itersiblings("*"))[:1])
        return found


def href_of(link: Element) -> str:
    """Where a link leads, as written, or "" if that is no other page."""
    href = link.get("href", "").strip()
    return "" if href.lower().startswith(_NO_PAGE) else href


def name_words(element: Element) -> tuple[str, ...]:
    """The words of an element's class, id and custom tag."""
    tag = str(element.tag)
    return _words(f"{element.get('class', '')} {element.get('id', '')} {tag if '-' in tag else ''}")


@lru_cache(maxsize=8192)
def _words(names: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORDS.findall(_NOT_A_NAME.sub("", names)))


def kind_of(element: Element | None) -> Hashable:
    """The tag and first class, without the numbers that tell one card from the next."""
    if element is None:
        return None
    return str(element.tag), *(name.rstrip(digits) for name in element.get("class", "").split()[:1])


def _own_weight(element: Element) -> float:
    if element.tag in _FRAME_TAGS or element.get("role") in _FRAME_ROLES:
        is_an_items = element.tag in ("header", "footer") and [*element.iterancestors("article")]
        return 1 if is_an_items else FRAME
    # A card's many classes name its categories and tags, which may be any word.
    words = () if element.get("class", "").count(" ") > 7 else name_words(element)
    weights = (_WEIGHT_OF_WORD.get(word, 1) for word in words)
    return min([MARGIN if is_hidden_inline(element.get) else 1, *weights])
