"""Names for a draft's columns: from a label, from markup that says what a value is, or none."""

import re
from collections.abc import Collection

from pipeline_assets.authoring.new.outline import name_words
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.labels import label_of

# By the words that sites use for it, what a value is.
_MEANINGS = {
    word: words.split()[0]
    for words in (
        "sku artnr articlenumber partnumber",
        "gtin ean upc barcode",
        "brand vendor manufacturer designer maker marke",
        "stock availability inventory",
        "rating stars",
        "reviews review",
        "description desc excerpt summary teaser snippet",
        "date published posted updated time timestamp",
        "author byline",
        "category cat categories",
        "tag tags",
        "color colour",
        "location city",
        "company employer",
        "phone telephone tel",
        *"subtitle size material model mpn address email salary department condition".split(),
    )
    for word in words.split()
}
# Words about layout and looks, which say nothing of the value.
_LOOKS = frozenset(
    """block inline wrapper container content inner outer small large medium muted light white black
    primary secondary center right clearfix column hidden visible mobile desktop label value field
    items title heading header footer bottom details caption button badge normal uppercase truncate
    nowrap semibold ellipsis clamp active relative absolute typography style styled element
    component widget module section product grid flex font bold link info meta item body left cell
    card wrap span icon line gray grey dark base main data entry post list""".split()
)


def column_name(words: str, taken: Collection[str]) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words).lower()
    base = "_".join(re.findall(r"[^\W_]+", spaced))[:40].strip("_")
    base = f"column_{base}" if base[:1].isdecimal() else base
    base = base if base.isidentifier() else "text"
    used = {*taken, *(f"{name}_currency" for name in taken)}
    names = (base if number == 1 else f"{base}_{number}" for number in range(1, len(used) + 2))
    return next(name for name in names if name not in used and f"{name}_currency" not in used)


def stated_name(element: Element) -> str:
    """What the page says that the element's value is, or ""."""
    label = label_of(element)
    if label and (label.text.endswith(":") or label.element.tag in ("dt", "th")):
        return label.text
    if stated := element.get("itemprop", "").strip():
        return stated if stated != "name" else _meaning(element) or stated
    return "date" if element.tag == "time" else _meaning(element)


def class_noun(element: Element) -> str:
    """The last word of a sole class, if that is made of whole words and is not about looks."""
    names = element.get("class", "").split()
    words = re.split(r"[-_]+", names[0]) if len(names) == 1 else []
    is_plain = all(re.fullmatch(r"(?=.*[aeiouy])[a-z]{4,}", word) for word in words)
    is_utility = len(words) > 1 and words[0] in ("text", "font", "align")
    return words[-1] if words and is_plain and not is_utility and words[-1] not in _LOOKS else ""


def _meaning(element: Element) -> str:
    for box in (element, *list(element.iterancestors())[:1]):
        # A utility class, such as `text-color-2`, uses these words for how a thing looks.
        words = () if box.getparent() is None else name_words(box)
        is_styling = not {"text", "font", "bg", "has"}.isdisjoint(words)
        found = (_MEANINGS[word] for word in reversed(words) if word in _MEANINGS)
        if name := next((n for n in found if not (is_styling and n in ("color", "size"))), ""):
            return name
    return ""
