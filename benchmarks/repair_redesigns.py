"""Seeded redesigns of the book and quote sites. They know nothing of how a repair works."""

import hashlib
import random
import re
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal

from lxml import html
from lxml.html import HtmlElement
from lxml.html import builder as tag

CARDS = "article.product_pod, div.quote"
# The rating is written only as a class name, so these are data.
_RATINGS = ("One", "Two", "Three", "Four", "Five")
_NAMES = "box item unit tile entry panel block part detail info meta body lead note cell".split()
_SWAPS = {
    "p": ("div", "span"), "span": ("div", "em"), "small": ("cite", "span"), "h1": ("h2", "div"),
    "h3": ("h4", "div"), "article": ("div", "section"), "div": ("section",),
}  # fmt: skip
_REMOVABLE = {
    "upc": "//tr[th='UPC']",
    "rating": "//p[contains(@class, 'star-rating')]",
    "category": "//ul[@class='breadcrumb']",
    "author": "//small[@class='author']",
    "tags": "//div[@class='tags']",
}
_PRICE = re.compile(r"£(\d+\.\d\d)")


def _wrap(element: HtmlElement) -> None:
    wrapper = tag.DIV(tag.CLASS("holder"))
    element.addprevious(wrapper)
    wrapper.tail, element.tail = element.tail, None
    wrapper.append(element)


@dataclass(frozen=True)
class Redesign:
    seed: int
    classes: str
    swaps: dict[str, str]
    wrappers: bool
    reordered: bool
    decoy: str
    # The decoy shows the good day's price, so it agrees better than the real one does.
    decoy_is_yesterdays: bool
    table: str
    removed: tuple[str, ...]

    @classmethod
    def of(cls, seed: int) -> "Redesign":
        chance = random.Random(seed)
        swaps = {old: chance.choice(new) for old, new in _SWAPS.items() if chance.random() < 0.4}
        removed = (chance.choice(["upc", "rating", "category"]), chance.choice(["author", "tags"]))
        return cls(
            seed,
            classes=chance.choice(["renamed", "renamed", "hashed", "hashed", "modules", "kept"]),
            swaps=swaps,
            wrappers=chance.random() < 0.5,
            reordered=chance.random() < 0.5,
            decoy=chance.choice(["", "struck", "classed", "labelled", "takes the class"]),
            decoy_is_yesterdays=chance.random() < 0.5,
            table=chance.choice(["", "dl", "spans", "bold", "text"]),
            removed=removed if chance.random() < 0.25 else (),
        )

    def repriced(self, page: str) -> str:
        """The old design with today's prices: what a right selector has to give."""
        root = html.document_fromstring(page)
        self._reprice(root)
        return html.tostring(root, encoding="unicode")

    def applied(self, page: str) -> tuple[str, list[str]]:
        """The new page, and an XPath for each of its cards."""
        root = html.document_fromstring(page)
        cards = root.cssselect(CARDS)
        prices = self._reprice(root)
        for name in self.removed:
            for element in root.xpath(_REMOVABLE[name]):
                element.drop_tree()
        boxes = [*cards, *root.cssselect("div.product_main, div.product_price, table")]
        fields = root.cssselect(
            "h1, h3, p.price_color, p.availability, span.text, small, li.next a"
        )
        for box in boxes if self.reordered else ():
            children = list(box)
            random.Random(f"{self.seed} {len(children)}").shuffle(children)
            box[:] = children
        for element in fields + cards if self.wrappers else ():
            _wrap(element)
        for table in root.cssselect("table") if self.table else ():
            table.getparent().replace(table, self._as_list(table))
        decoys = [self._add_decoy(*price) for price in prices if self.decoy]
        for element in root.body.iter("*"):
            self._restyle(element)
        for decoy in decoys if self.decoy == "classed" else ():
            decoy.set("class", "list-price")
        # Parsed again, since a browser would not leave a <div> inside a <p>.
        for card in cards:
            card.set("data-card", "")
        root = html.document_fromstring(html.tostring(root, encoding="unicode"))
        cards = root.xpath("//*[@data-card]")
        for card in cards:
            del card.attrib["data-card"]
        paths = [root.getroottree().getpath(card) for card in cards]
        return html.tostring(root, encoding="unicode"), paths

    def restyled(self, page: str, cards: str, is_bare: bool = False) -> str:
        """Any page, with other classes and tags, and with wrappers around and in its cards.

        A bare one has no classes, ids or other names at all.
        """
        root = html.document_fromstring(page.encode(), html.HTMLParser(encoding="utf-8"))
        for card in root.cssselect(cards) if self.wrappers else ():
            if card.tag != "tr":
                card.append(tag.DIV(tag.CLASS("inside"), *card))
            if card.tag not in ("li", "tr"):
                _wrap(card)
        for element in root.iter("*"):
            self._restyle(element)
            for name in element.keys() if is_bare else ():
                if name not in ("href", "src", "alt", "content", "type"):
                    del element.attrib[name]
        return html.tostring(root, encoding="unicode")

    def _reprice(self, root: HtmlElement) -> list[tuple[HtmlElement, Decimal, Decimal]]:
        prices = []
        for element in root.cssselect("p.price_color"):
            old = Decimal(_PRICE.findall(element.text)[0])
            box = next(element.iterancestors("article"))
            chance = random.Random(f"{self.seed} {box.xpath('string(.//img/@alt)')} {old}")
            factor = chance.choice(["0.8", "0.9", "1.1", "1.25"]) if chance.random() < 0.1 else "1"
            new = round(old * Decimal(factor), 2)
            element.text = f"£{new}"
            # On odd seeds the table's copies of the price go stale, and agree with every old one.
            for cell in box.xpath("table//td") if self.seed % 2 == 0 else ():
                cell.text = cell.text.replace(f"£{old}", f"£{new}")
            prices.append((element, old, new))
        return prices

    def _add_decoy(self, price: HtmlElement, old: Decimal, new: Decimal) -> HtmlElement:
        takes_class = self.decoy == "takes the class"
        is_old = self.decoy_is_yesterdays and not takes_class
        decoy = deepcopy(price)
        decoy.text = f"£{old if is_old else round(new * Decimal('1.2'), 2)}"
        if takes_class:
            price.set("class", "price_now")
        elif self.decoy == "struck":
            decoy = tag.DEL(decoy.text)
        elif self.decoy == "labelled":
            decoy = tag.P("RRP: ", tag.SPAN(decoy.text))
        price.addprevious(decoy)
        return decoy

    def _as_list(self, table: HtmlElement) -> HtmlElement:
        rows = [(row.findtext("th"), row.findtext("td")) for row in table.iter("tr")]
        if self.table == "dl":
            return tag.DL(*(cell for name, text in rows for cell in (tag.DT(name), tag.DD(text))))
        item = {
            "spans": lambda name, text: tag.LI(tag.SPAN(name), tag.SPAN(text)),
            "bold": lambda name, text: tag.LI(tag.B(f"{name}:"), f" {text}"),
            "text": lambda name, text: tag.LI(f"{name}: {text}"),
        }[self.table]
        return tag.UL(tag.CLASS("specs"), *(item(*row) for row in rows))

    def _restyle(self, element: HtmlElement) -> None:
        element.tag = self.swaps.get(element.tag, element.tag)
        if self.classes == "kept":
            return
        if self.seed % 3:
            element.attrib.pop("itemprop", None)
        for attribute in ("class", "id"):
            if names := element.get(attribute, "").split():
                element.set(attribute, " ".join(map(self._renamed, names)))

    def _renamed(self, name: str) -> str:
        digest = hashlib.sha256(f"{self.seed} {name}".encode()).hexdigest()
        if name in _RATINGS:
            return name
        if self.classes == "hashed":
            return f"css-{digest[:6]}"
        if self.classes == "modules":
            return f"Shop_{name.replace('-', '')}__{digest[:5]}"
        return "-".join(random.Random(digest).sample(_NAMES, 3))
