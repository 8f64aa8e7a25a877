"""Finds a list page's cards, by scoring every group of like elements on what its members hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from statistics import fmean
from typing import TypeVar

from pipeline_assets.authoring.new.card_columns import own_text
from pipeline_assets.authoring.new.each_selector import each_selector
from pipeline_assets.authoring.new.outline import (
    CAROUSEL,
    FILTER_WORDS,
    FRAME,
    Box,
    Outline,
    kind_of,
    name_words,
)
from pipeline_assets.authoring.repair.row_alignment import tokens_of
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Scope

ITEM_URL = re.compile(r"/(?:produ[ck]t[os]?|produit|p|dp|ip|item|itm)/[^/]", re.IGNORECASE)
_CATEGORY = re.compile(r"[ck]at[eé]gor|collection", re.IGNORECASE)
_NO_CARDS = frozenset("html body main th thead h1 h2 h3 h4 h5 h6 button label".split())
_WORD = re.compile(r"[^\W\d]{2}|\d[^\W\d]|[^\W\d]\d")
# Punctuation, or the count after a menu's entry.
_NO_VALUE = re.compile(r"\W*|\(\d+\)")
# A paragraph with this much text of its own is prose.
_PROSE = 80
_CARDS_SCORED = 24
_ITEMS_READ = 150
_GROUPS_COMPARED = 40
_GROUPS_TRIED = 6
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Evidence:
    """The share of a group's members that have each sign of being an item."""

    linked: float
    pictured: float
    priced: float
    headed: float
    worded: float
    # How many values a member has, up to 4, and its characters.
    values: float
    length: float
    # The share of members that do not repeat another.
    distinct: float
    # The share that hold several items each, as a page's sections do.
    crowded: float

    @property
    def quality(self) -> float:
        signs = 1.5 * self.linked + self.pictured + 3 * self.priced + 0.7 * self.headed
        richness = 0.6 * (self.values - 1) + min(self.length, 150) / 150
        # One text alone is a menu's entry or a paragraph.
        is_record = min(1, self.values - 1 + self.pictured + self.headed + 0.1)
        is_item = max(0, is_record) * (0.3 + 0.7 * self.worded) * (1 - 0.5 * self.crowded)
        return max(0, signs + richness) * is_item


@dataclass(frozen=True)
class Group:
    elements: list[Element]
    evidence: Evidence
    weight: float
    # How far its members are built alike, from 0 to 1.
    likeness: float = 1
    # Whether the members' names or links say that they are products.
    names_products: bool = False
    # Less than 1 if the next page shows the same members, as it does a sidebar's.
    novelty: float = 1

    @property
    def score(self) -> float:
        size = max(0, min(len(self.elements) * self.evidence.distinct, 200) - 1)
        # Things with a price and a link of their own are items, however they are built.
        likeness = self.likeness ** (0.5 if self.is_wares else 2)
        quality = self.evidence.quality + 1.5 * self.is_catalogue
        return float(size**0.5 * quality**2 * self.weight * likeness * self.novelty)

    @property
    def is_catalogue(self) -> bool:
        """Whether they are products that show no prices."""
        evidence = self.evidence
        is_regular = min(evidence.linked, evidence.pictured, evidence.worded, self.likeness) > 0.85
        return self.names_products and is_regular and evidence.priced < 0.5

    @property
    def is_wares(self) -> bool:
        evidence = self.evidence
        is_regular = evidence.linked >= 0.5 or self.likeness > 0.8
        return evidence.priced >= 0.5 and evidence.worded > 0.5 and is_regular


@dataclass(frozen=True)
class Cards:
    each: SelectorPath
    # What `each` matches.
    elements: list[Element]
    # Whether another group, elsewhere on the page, scored nearly as high.
    has_rival: bool
    is_wares: bool


def ranked_groups(outline: Outline, examples: Sequence[str] = ()) -> list[Group]:
    """The best first. If some contain one of the examples, only those."""
    trimmed = dict.fromkeys(_trimmed(members, outline) for members in _like_elements(outline))
    # What holds the page's only main heading is a section of it, as the boxes beside it are.
    headings = list(outline.root.iter("h1"))
    sections = set(headings[0].iterancestors()) if len(headings) == 1 else set()
    cards = (list(found) for found in trimmed if len(found) > 8 or sections.isdisjoint(found))
    groups = [group for members in cards if (group := _group(members, outline)).score]
    groups = _best_first(_showing(examples, groups, outline) or groups)
    groups = [_with_likeness(group, outline) for group in groups[:_GROUPS_COMPARED]]
    return _best_first(filter(_is_list, groups))


def with_novelty(groups: Sequence[Group], outline: Outline, next_page: Outline) -> list[Group]:
    """Ranked again, now that the next page shows what is template."""
    repeated = {*next_page.texts, *next_page.links}

    def novelty(group: Group) -> float:
        boxes = [outline.boxes[card] for card in _sample(group.elements)]
        contents = (outline.texts[box.texts] + outline.links[box.links] for box in boxes)
        return 0.05 + 0.95 * fmean(not repeated.issuperset(content) for content in contents)

    return _best_first(replace(group, novelty=novelty(group)) for group in groups)


def selectable(groups: Sequence[Group], page: Scope) -> Iterator[Cards]:
    """The groups that a selector matches, by their score and by how well and stably it does."""
    waiting = list(groups[:_GROUPS_TRIED])
    found: list[tuple[float, Cards]] = []
    while waiting or found:
        if found and (not waiting or waiting[0].score < found[-1][0]):
            yield found.pop()[1]
        elif fit := each_selector((group := waiting.pop(0)).elements, page):
            near = {node for card in fit.matches for node in (*card.iter(), *card.iterancestors())}
            rivals = (other for other in groups if near.isdisjoint(other.elements))
            has_rival = any(other.score > 0.7 * group.score for other in rivals)
            score = group.score * fit.agreement**2 * (1 - min(fit.path.cost, 20) / 100)
            found.append((score, Cards(fit.path, fit.matches, has_rival, group.is_wares)))
            found.sort(key=lambda pair: pair[0])


def _best_first(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: -group.score)


def contains_text(element: Element, example: str) -> bool:
    return example in element_text(element) or example in tokens_of(element)


def _showing(examples: Sequence[str], groups: list[Group], outline: Outline) -> list[Group]:
    shown = {
        e for e in outline.elements if len(e) < 4 and any(contains_text(e, t) for t in examples)
    }
    holders = shown | {above for element in shown for above in element.iterancestors()}
    return [group for group in groups if not holders.isdisjoint(group.elements)]


def _like_elements(outline: Outline) -> Iterator[list[Element]]:
    """Elements that share a class, a parent, or the kind of their parents, as a grid's rows do."""
    groups: defaultdict[Hashable, list[Element]] = defaultdict(list)
    for element in outline.elements[1:]:
        box = outline.boxes[element]
        if not box.characters or not len(element) or element.tag in _NO_CARDS:
            continue
        if element.tag == "tr" and element.find("td") is None:
            continue
        if element.tag == "p" and len(own_text(element)) > _PROSE:
            continue
        tag, parent = str(element.tag), element.getparent()
        place = kind_of(parent), kind_of(None if parent is None else parent.getparent())
        for name in ("", *dict.fromkeys(element.get("class", "").split()[:6])):
            groups[tag, name, parent].append(element)
            groups[tag, name, place, box.weight].append(element)
            if name or "-" in tag or tag == "article":
                groups[tag, name, box.weight].append(element)
                # A list in sections may have some of them in carousels.
                groups[tag, name, box.weight >= CAROUSEL, ""].append(element)
    return map(list, dict.fromkeys(tuple(found) for found in groups.values() if len(found) > 1))


def _trimmed(elements: list[Element], outline: Outline) -> tuple[Element, ...]:
    """The group without its odd members, such as a banner in a grid or a wrapper of other cards."""
    boxes = [outline.boxes[element] for element in elements]
    following = [*(box.elements.start for box in boxes[1:]), len(outline.elements)]
    kept = [n for n, box in enumerate(boxes) if box.elements.stop <= following[n]]
    # Unclosed tags nest each card in the one before it.
    kept = list(range(len(boxes))) if len(kept) == 1 and len(boxes) > 4 else kept
    if sum(boxes[n].links.stop > boxes[n].links.start for n in kept) >= 0.7 * len(kept):
        kept = [n for n in kept if boxes[n].links.stop > boxes[n].links.start or boxes[n].prices]
    return tuple(elements[n] for n in kept)


def _group(members: list[Element], outline: Outline) -> Group:
    weights = [outline.boxes[member].weight for member in members]
    weight = weights[0] if len(set(weights)) == 1 else 0.85 * fmean(weights)
    boxes = [outline.boxes[member] for member in members]
    pairs = _sample(list(zip_longest(boxes, boxes[1:])))
    evidence = _evidence([box.without(following) for box, following in pairs], outline)
    is_control = evidence.pictured < 0.5 and _is_filter(members[len(members) // 2], evidence)
    is_named = len(members) > 3 and all(_names_product(m, outline) for m in members[1:4])
    weight = min(weight, FRAME) if is_control else weight
    return Group(members, evidence, weight, names_products=is_named)


def _names_product(member: Element, outline: Outline) -> bool:
    names, links = " ".join(name_words(member)[:4]), outline.links[outline.boxes[member].links]
    is_category = _CATEGORY.search(f"{names} {links[:1]}")
    return any(map(ITEM_URL.search, links[:1])) or ("product" in names.split() and not is_category)


def _is_filter(member: Element, evidence: Evidence) -> bool:
    """Or another set of choices, as a cookie dialog's categories are."""
    names = (word for box in (member, *member.iterancestors())[:2] for word in name_words(box))
    has_switch = any(e.get("type") in ("checkbox", "radio") for e in member.iter("input"))
    return not FILTER_WORDS.isdisjoint(names) or (has_switch and evidence.linked < 0.5)


def _sample(elements: list[_Item]) -> list[_Item]:
    return elements[:: -(-len(elements) // _CARDS_SCORED)]


def _evidence(boxes: list[Box], outline: Outline) -> Evidence:
    contents = {
        (
            frozenset(_first(outline.texts, box.texts)),
            frozenset(_first(outline.links, box.links)),
        ): box
        for box in boxes
    }
    text_counts = Counter(text for texts, _ in contents for text in texts)
    link_counts = Counter(link for _, links in contents for link in links)
    rare, common = max(1, len(contents) // 6), max(2, len(contents) * 0.8)
    values = [
        [text for text in texts if text_counts[text] < common and not _NO_VALUE.fullmatch(text)]
        for texts, _ in contents
    ]
    return Evidence(
        linked=fmean(any(link_counts[link] <= rare for link in links) for _, links in contents),
        pictured=fmean(box.pictures > 0 for box in boxes),
        priced=fmean(box.prices > 0 for box in boxes),
        headed=fmean(box.headings > 0 for box in boxes),
        worded=fmean(
            any(text_counts[t] <= 2 * rare and _is_words(t) for t in own) for own in values
        ),
        values=fmean(min(len(own), 4) for own in values),
        length=fmean(min(sum(map(len, own)), 300) for own in values),
        distinct=len(contents) / len(boxes),
        crowded=fmean(
            min(len({link.partition("?")[0] for link in links}), box.pictures, box.amounts) > 3
            for (_, links), box in contents.items()
        ),
    )


def _first(items: list[_Item], stretch: slice) -> list[_Item]:
    return items[stretch.start : min(stretch.stop, stretch.start + _ITEMS_READ)]


def _is_words(text: str) -> bool:
    return bool(_WORD.search(MONEY.sub("", text) if len(text) < 30 else text))


def _with_likeness(group: Group, outline: Outline) -> Group:
    def shape(card: Element) -> set[Hashable]:
        parts = _first(outline.elements, outline.boxes[card].elements)[1:]
        # Any two sections of a page have a `div` and an `a`, though not in the same place.
        return {
            (kind_of(part), part.getparent() is card) for part in parts if _is_telling(part, card)
        }

    shapes = list(map(shape, _sample(group.elements)))
    counts = Counter(part for parts in shapes for part in parts)
    usual = {part for part, count in counts.items() if count > len(shapes) / 2}
    shares = (len(parts & usual) / max(len(parts | usual), 1) for parts in shapes)
    # Badges, swatches and ratings make real cards differ a little.
    return replace(group, likeness=fmean(min(1, share / 0.6) for share in shares))


def _is_telling(part: Element, card: Element) -> bool:
    parent = part.getparent()
    return (
        bool(part.get("class"))
        or parent is card
        or (parent is not None and parent.getparent() is card)
    )


def _is_list(group: Group) -> bool:
    # Two offers in a banner have amounts too, but no pictures.
    is_enough = len(group.elements) > 2 or min(group.evidence.priced, group.evidence.pictured) == 1
    is_enough &= len(group.elements) > 1
    return is_enough and group.likeness > 0.5
