"""Simple CSS selectors for one element, each with a cost: how likely a redesign is to break it."""

import re
from collections.abc import Set
from typing import NamedTuple

from pipeline_assets.extract.html.tree import Element

_IDENTIFIER = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_PLAIN_VALUE = re.compile(r"[\w:/. -]{1,60}")
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}")
_LAYOUT = re.compile(
    r"(?:col|row|container|wrap|wrapper|inner|outer|clearfix|flex|grid|block|inline|hidden|active"
    r"|first|last|odd|even|pull|float|justify|items|align|font|bg|border|rounded|gap|btn"
    r"|[mp][trblxyse]?|[whd]|text(?=-))(?:[-_].*|\d+)?"
)
_HASH = re.compile(
    r"[A-Za-z]\d+[A-Za-z]|\d[A-Za-z]+\d|\d{3}|[A-Za-z]\d\d|[A-Z]{2}[a-z]+[A-Z]|^(?:css|sc|jsx)-"
    r"|[A-Z][a-z][A-Z](?![a-z]{2})|[a-z][A-Z]$|^_+\d"
)
# CSS modules keep the author's name ahead of a hash that each build changes.
_MODULE = re.compile(
    r"([A-Za-z][A-Za-z_-]{3,}?(?:__|--|_|-))"
    r"(?:(?=[A-Za-z_-]*\d)[\w-]{5,8}|(?=[A-Za-z]*[A-Z][a-z]?(?:[A-Z]|$))[A-Za-z]{5,7})"
)
_SEMANTIC = ("itemprop", "rel", "property", "name", "itemtype", "aria-label", "role")
_TEST_ID = re.compile(
    r"data-(?:test\w*(?:-id)?|qa|cy|field|role|hook|component|label|name|type)", re.ASCII
)
_TAG_COSTS = {"h1": 1.0, "div": 4.0, "span": 4.0, "p": 3.5, "li": 3.0, "a": 3.0, "td": 4.0}
_TAG_COSTS |= dict.fromkeys(("h2", "h3", "h4", "h5"), 1.5)


class Step(NamedTuple):
    cost: float
    css: str


def is_identifier(name: str) -> bool:
    """Whether CSS and XPath both take it as a name. A stray quote makes attributes such as `-`."""
    return _IDENTIFIER.fullmatch(name) is not None


def words_of(text: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(text))


def names_of(element: Element) -> str:
    """The element's classes, id and other naming attributes."""
    keys = ("class", "id", *_SEMANTIC)
    return " ".join(v for k, v in element.items() if k in keys or _TEST_ID.fullmatch(k))


def is_meaningful(name: str) -> bool:
    has_word = re.search(r"[aeiouy]", name.lower()) and re.search(r"[A-Za-z]{3}", name)
    return bool(has_word) and not _LAYOUT.fullmatch(name) and not _HASH.search(name)


def tag_of(element: Element) -> str:
    tag = str(element.tag)
    return tag if is_identifier(tag) else "*"


def steps_to(element: Element, hints: Set[str] = frozenset()) -> list[Step]:
    """Cheapest first. A name that shares a word with `hints` is preferred."""
    tag = tag_of(element)
    steps = [Step(_TAG_COSTS.get(tag, 2.2), tag)]

    def add(cost: float, name: str, css: str) -> None:
        steps.append(Step(cost - 0.4 * bool(words_of(name) & hints), css))

    for name, value in element.items():
        if (name in _SEMANTIC or _TEST_ID.fullmatch(name)) and _PLAIN_VALUE.fullmatch(value):
            written = value if is_identifier(value) else f'"{value}"'
            cost = 2.0 if name in ("itemtype", "aria-label", "role") else 0.9
            add(cost, value, f"{tag}[{name}={written}]")
    if is_identifier(element_id := element.get("id", "")):
        add(1.1 if is_meaningful(element_id) else 7, element_id, f"#{element_id}")
    classes = [name for name in element.get("class", "").split() if is_identifier(name)]
    for name in classes[:8]:
        module = _MODULE.fullmatch(name)
        if module and not (re.match("css-|jsx-", name) or _LAYOUT.fullmatch(module[1])):
            add(2.0, module[1], f'{tag}[class*="{module[1]}"]')
        is_hashed = module and not re.fullmatch(r"[A-Za-z][a-z_-]+\d*", name[module.end(1) :])
        add(1.2 if is_meaningful(name) and not is_hashed else 5, name, f"{tag}.{name}")
    return sorted(steps)
