"""Weighs what a page is for: a list, one item, or neither, as a login page is."""

import re
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import urlsplit

from pipeline_assets.authoring.new.cards import ITEM_URL, Group, ranked_groups
from pipeline_assets.authoring.new.list_total import total_statements
from pipeline_assets.authoring.new.outline import CAROUSEL, FRAME, Outline, name_words
from pipeline_assets.authoring.new.page_links import next_candidates
from pipeline_assets.authoring.new.product_pages import is_product
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.roles import says_buy
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.page_identity.signals import Profile, profile_of
from pipeline_assets.page_identity.wall_phrases import LOGIN

_SORTING = re.compile(r"sort|order-?by|\btri\b", re.IGNORECASE)
_BUYING = re.compile(r"add[\s_-]?(?:to|2)[\s_-]?(?:cart|bag|basket)|^(?:qty|quantity)$", re.I)
_SHOP = re.compile(r"\b(?:cart|basket|bag|checkout|warenkorb|panier|carrito|carrello)\b", re.I)
_ACCOUNT_URL = re.compile(r"log[-_]?[io]n|sign[-_]?(?:in|on|up)|regist|auth\b|account", re.I)
_LIST_URL = re.compile(r"[ck]at[eé]gor|/(?:collections?|c|browse|search)\b|/shop/?$|^/?$", re.I)
_LOAD_MORE = re.compile(
    r"(?:load|show|view) (?:\d+ )?more|more (?:results|products)|mehr (?:laden|anzeigen)"
    r"|voir plus|cargar más",
    re.IGNORECASE,
)
# How many texts below or above its heading a product's price may stand.
_PRICE_REACH = range(-6, 40)
_ARTICLE_LENGTH = 600


class PagePurpose:
    def __init__(self, page: Scope, examples: Sequence[str] = ()) -> None:
        self.page = page
        self.outline = Outline(page.element)
        # The likeliest list first.
        self.groups = ranked_groups(self.outline, examples)
        self.best = self.groups[0] if self.groups else None
        self.next_links = next_candidates(page, self.outline, self._cards)

    @cached_property
    def wall(self) -> str | None:
        """The kind of wall that it is, such as "a login page"."""
        profile, best = self._profile, self.best
        has_wares = best and best.is_wares and best.weight > FRAME
        if self.is_paged or (profile.is_marked_as_product and self.is_item):
            return None
        is_mostly_wares = best and has_wares and self._share(best) > 0.5
        if profile.wording and profile.wording.is_plain and not is_mostly_wares:
            return profile.wording.kind
        is_named = _ACCOUNT_URL.search(self.page.document.url.split("/", 3)[-1]) or profile.wording
        if profile.asks_for_password and is_named:
            return LOGIN
        has_content = has_wares or self.is_item or (best and self._fills_page(best))
        return LOGIN if profile.is_login_form and not has_content else None

    @cached_property
    def lists(self) -> list[Group]:
        """The groups that may be what the page is for, as opposed to a menu or some teasers."""
        if self.is_item:
            return []
        own = [g for g in self.groups if g.weight > FRAME or self._share(g) > 0.7]
        own = [group for group in own if not self._is_shop_furniture(group)]
        if self.is_paged:
            return [group for group in own if group.score > 1]
        found = [group for group in own if self._is_grid(group) or self._fills_page(group)]
        return found if found and found[0] is own[0] else []

    @cached_property
    def is_item(self) -> bool:
        """Whether it is one product's page, whose cards are related items or reviews."""
        price = self.page.subject.find("price") if is_product(self.page) else None
        if price is None and not self._has_buy_button:
            return False
        for_item = (
            (0 if price is None else 1.5 if price.origin.startswith("visible") else 3.5)
            + 2 * self._has_own_price
            + 2.5 * self._has_buy_button
            + 1.5 * self._has_item_url
        )
        for_list = 1.75 + 1.25 * self._list_signs + 1.5 * (price is None)
        if grid := next((g for g in self.groups[:3] if g.is_wares and g.weight >= CAROUSEL), None):
            size = (len(grid.elements) > 11) + 2 * (self._share(grid) > 0.4)
            for_list += grid.weight**2 * (size + self._follows_heading(grid))
        return for_item > for_list

    @property
    def is_paged(self) -> bool:
        return any(candidate.is_paged for candidate in self.next_links)

    @property
    def goes_on(self) -> bool:
        return self.is_paged or self.has_more_button

    @cached_property
    def has_more_button(self) -> bool:
        if not self.best:
            return False
        after = self.outline.boxes[self.best.elements[-1]].texts.stop
        return any(map(_LOAD_MORE.match, self.outline.texts[after : after + 6]))

    @cached_property
    def total_statements(self) -> list[Element]:
        return total_statements(self.outline, self._cards)

    @cached_property
    def _is_shop(self) -> bool:
        return any(_SHOP.search(link.replace("_", " ")) for link in self.outline.links)

    @property
    def _cards(self) -> list[Element]:
        return self.best.elements if self.best else []

    @cached_property
    def _profile(self) -> Profile:
        return profile_of(self.page.document)

    def _share(self, group: Group) -> float:
        """Of the page's own text, the part that is in the group."""
        inside = sum(self.outline.boxes[card].characters for card in group.elements)
        if group.weight > FRAME:
            return inside / max(self.outline.content_characters, 1)
        return group.is_wares * inside / (self.outline.content_characters + inside)

    def _is_grid(self, group: Group) -> bool:
        """Whether they are products, and more than the teasers on some other page."""
        is_teasing = group.weight <= CAROUSEL or self._has_item_url
        if group.is_catalogue:
            return not is_teasing and (self._list_signs > 0 or self._share(group) > 0.2)
        return group.is_wares and (
            not is_teasing or self._list_signs > 0 or self._share(group) > 0.4
        )

    def _is_shop_furniture(self, group: Group) -> bool:
        """Menus, reviews and advice are what is left of a shop's list that a script draws."""
        evidence = group.evidence
        is_card = evidence.linked >= 0.5 and max(evidence.pictured, evidence.headed) >= 0.5
        return self._is_shop and not (group.is_wares or is_card or self._share(group) > 0.5)

    def _fills_page(self, group: Group) -> bool:
        """Without prices or pages, only like cards that fill the page make a list."""
        is_regular = group.weight > FRAME and group.likeness > 0.85 and group.score > 2
        # Without prices, a shop's page has tiles and advice where a script adds its wares.
        least = 0.5 if self._is_shop or len(group.elements) < 6 else 0.3
        evidence = group.evidence
        if (
            group.weight == 1
            and min(evidence.linked, evidence.pictured) > 0.8
            and evidence.values > 1.8
        ):
            least -= 0.2 * self._list_signs
        is_short = len(group.elements) < 5 and (self._is_shop or self._profile.asks_for_password)
        is_teasing = not self._list_signs and self._prose_before(group) > _ARTICLE_LENGTH
        return is_regular and self._share(group) > least and not (is_short or is_teasing)

    def _prose_before(self, group: Group) -> int:
        """The characters in long texts between the page's heading and the group."""
        boxes, heading = self.outline.boxes, self.outline.heading
        start = 0 if heading is None else boxes[heading].texts.stop
        texts = self.outline.texts[start : boxes[group.elements[0]].texts.start]
        return sum(len(text) for text in texts if len(text) > 80)

    def _follows_heading(self, group: Group) -> bool:
        """Whether no price stands between the page's heading and the group."""
        heading, position = self.outline.heading, self.outline.position
        between = range(0 if heading is None else position(heading), position(group.elements[0]))
        return not any(position(e) in between and self._is_own(e) for e in self.outline.priced)

    @cached_property
    def _list_signs(self) -> int:
        has_list_url = not self._has_item_url and bool(_LIST_URL.search(self._path))
        return self.goes_on + self._has_sorting + bool(self.total_statements) + has_list_url

    @cached_property
    def _has_item_url(self) -> bool:
        return bool(ITEM_URL.search(self._path))

    @cached_property
    def _path(self) -> str:
        """Of the canonical URL, since the one that was given may be a short link."""
        canonical = self.page.element.xpath("string(//link[@rel='canonical']/@href)")
        return urlsplit(self.page.document.link(canonical) or self.page.document.url).path

    @cached_property
    def _has_own_price(self) -> bool:
        boxes, heading = self.outline.boxes, self.outline.heading
        prices = [boxes[e].texts.start for e in self.outline.priced if self._is_own(e)]
        if heading is None:
            return bool(prices) and is_product(self.page)
        return any(at - boxes[heading].texts.start in _PRICE_REACH for at in prices)

    @cached_property
    def _has_buy_button(self) -> bool:
        for control in filter(self._is_own, self.page.element.iter("button", "input", "a")):
            text = control.get("value") or control.get("alt") or element_text(control)
            names = (control.get(name, "") for name in ("id", "name", "class"))
            is_hidden = control.get("type") == "hidden"
            if not is_hidden and (says_buy(text) or any(map(_BUYING.search, names))):
                return True
        return False

    @cached_property
    def _has_sorting(self) -> bool:
        for control in self.page.element.iter("select", "button", "label"):
            words = f"{' '.join(name_words(control))} {control.get('name')} {control.text}"
            around = (name_words(box) for box in (control, *control.iterancestors()))
            if _SORTING.search(words) and not any({"review", "reviews"} & set(w) for w in around):
                return True
        return False

    @cached_property
    def _in_cards(self) -> set[Element]:
        groups = [
            group for group in self.groups if group.is_wares and group.evidence.pictured > 0.5
        ]
        cards = {card for group in groups or self.groups[:1] for card in group.elements}
        heading = self.outline.heading
        cards.difference_update(() if heading is None else heading.iterancestors())
        return {node for card in cards for node in card.iter()}

    def _is_own(self, element: Element) -> bool:
        """Whether it is in the page's content, and in no card."""
        box = self.outline.boxes.get(element)
        return box is not None and box.weight > FRAME and element not in self._in_cards
