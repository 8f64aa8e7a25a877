"""`{label: ...}` fields, for the labels that most of some pages or cards have."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from pipeline_assets.authoring.new.column_names import column_name
from pipeline_assets.authoring.new.column_types import type_options
from pipeline_assets.authoring.new.draft import YamlValue, rejects_any, values_of
from pipeline_assets.authoring.new.outline import UNSEEN_TAGS
from pipeline_assets.extract.html.text import element_text, fold
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Scope

_LABEL = re.compile(r"([^\W\d](?:[^\W\d]|[ .()/#-]){1,29}?) ?(?:[:：](?:$|\s)|$)")
_NO_LABELS = frozenset({*UNSEEN_TAGS, "nav", "footer", "aside", "button", "label"})
_LABELS_TRIED = 20
_MAX_FIELDS = 10
_MAX_VALUE_LENGTH = 300


def labelled_fields(
    sample: Sequence[Scope], rows: Sequence[Scope], without_money: bool = False
) -> dict[str, YamlValue]:
    """By column name. The labels are sought in `sample`, and the fields are tested on `rows`."""
    found = [dict(_labels(row.element)) for row in sample]
    counts = Counter(label for labels in found for label in labels)
    # Several links after a label, such as tags, are a list and not one value.
    lists = {label for labels in found for label, links in labels.items() if links > 1}
    common = (label for label, n in counts.items() if n > len(sample) / 2 and label not in lists)
    fields: dict[str, YamlValue] = {}
    for label in islice(common, _LABELS_TRIED):
        texts = list(filter(None, values_of({"label": label}, sample)))
        is_filled = len(texts) > len(sample) / 2 and max(map(len, texts)) <= _MAX_VALUE_LENGTH
        # Three pages may agree by chance, but what many cards repeat is not about them.
        is_constant = len(sample) > 3 and len(set(texts)) == 1
        if not is_filled or is_constant or (without_money and any(map(MONEY.search, texts))):
            continue
        name = column_name(label, fields)
        written = {"label": label} | type_options(texts, name, sample[0].document)
        written |= {"max_null": 1} if len(texts) < len(sample) else {}
        if len(fields) < _MAX_FIELDS and not rejects_any(written, rows):
            fields[name] = written
    return fields


def _labels(box: Element) -> Iterator[tuple[str, int]]:
    """Each with the number of links in its element."""
    waiting = [box]
    while waiting:
        element = waiting.pop()
        waiting += (e for e in element.iterchildren("*", reversed=True) if e.tag not in _NO_LABELS)
        cells = element.findall("*") if element.tag == "tr" else []
        term = cells[0] if len(cells) == 2 and cells[1].tag == "td" else element
        is_term = term.tag == "dt" or term is not element
        text = element_text(term) if is_term else fold(element.text or "")
        found = _LABEL.match(text)
        if found and (is_term or found[0] != found[1]) and len(found[1].split()) < 5:
            yield found[1], len(element.findall(".//a"))
