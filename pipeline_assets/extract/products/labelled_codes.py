"""Codes and brands that the page labels in its text, such as `Item no. 1234`."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from pipeline_assets.extract.html.browser_tree import BrowserElement, all_texts
from pipeline_assets.extract.html.text import fold
from pipeline_assets.extract.prices.line_amounts import Line
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.products.gtin import valid_gtin
from pipeline_assets.extract.products.heading import Heading
from pipeline_assets.extract.products.nearby_text import in_other_product
from pipeline_assets.extract.products.node import plain_text

_NUMBER = r"(?:number|num|no|nr|code|id|#)"
_LABELS = {
    "sku": rf"(?:\w+ )?(?:sku|item|product|article|art|stock|catalog(?:ue)?|ad)\.?[ -]?{_NUMBER}"
    r"|(?:product )?sku|asin|(?:artikel|bestell|produkt|vare)[ -]?(?:nummer|nr|code)"
    r"|anzeige(?:n-?(?:nummer|nr|id))?|numer referencyjny|tuotenumero|cikkszám|(?:ürün|stok) kodu"
    r"|(?:nr\.? )?r[eé]f(?:[eé]r[eê]n(?:ce|cia))?\.?(?: (?:du )?produ(?:it|to))?"
    r"|(?:c[oó]d(?:e|igo|ice)?|k[oó]d)\.?(?: d[eou]l?)? (?:produ\w+|prodotto|art[ií]\w+|zboží)"
    r"|código(?=:)|riferimento|numéro d(?:e l)?['’](?:objet|article)(?: \w+(?=\s?:))?"
    r"|артикул|код товар[ау]|κωδικός(?: προϊόντος)?|קוד מוצר|מק[\"״]ט"
    r"|商品(?:コード|番号|編號|编号)|品番|상품코드",
    "gtin": r"(?:gtin|ean|upc|isbn)(?:[ -]?(?:1[234]|code|nummer))?|barcode"
    r"|(?:kod|code|código|codice) ean",
    "mpn": rf"mpn|(?:manufacturer|mfr|mfg)\.?(?: part)? {_NUMBER}"
    rf"|(?:part|(?:item )?model) {_NUMBER}|manufacturer reference|(?:hersteller|modell)nummer"
    r"|référence (?:du )?fabricant",
    "brand": r"brand(?: name)?|marke|marque|marca|marka|merk|značka|бренд",
}
_LABEL = re.compile(
    "(?:"
    + "|".join(f"(?P<{name}>{pattern})" for name, pattern in reversed(_LABELS.items()))
    + r")(?:(?<=#)|(?!\w))[\s.:：#]*",
    re.IGNORECASE,
)
_CODE = re.compile(r"(?=.*\d)[A-Za-z0-9][\w./-]{2,39}|[A-Z0-9][A-Z0-9_./ -]{2,39}")
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F])
_MAX_LINE_LENGTH = 70
_MAX_LABELS = 60

Labelled = dict[str, list[Found]]


def labelled_nearby(lines: Sequence[Line], heading: Heading) -> Labelled:
    return _labelled([line.text for line in lines], lambda index: lines[index].element, heading)


def labelled_anywhere(root: BrowserElement, heading: Heading) -> Labelled:
    return _labelled(*all_texts(root), heading)


def _labelled(
    texts: Sequence[str], element_at: Callable[[int], BrowserElement], heading: Heading
) -> Labelled:
    found: Labelled = {}
    for index, name, label, value in islice(_pairs(texts, element_at), _MAX_LABELS):
        if not in_other_product(element_at(index), heading):
            found.setdefault(name, []).append(Found(value, f'text labelled "{label}"'))
    return found


def _pairs(
    texts: Sequence[str], element_at: Callable[[int], BrowserElement]
) -> Iterator[tuple[int, str, str, str]]:
    for index, raw in enumerate(texts):
        line = raw.strip()
        match = _LABEL.match(line) if len(line) <= _MAX_LINE_LENGTH else None
        if not match or not (name := match.lastgroup):
            continue
        rest = line[match.end() :]
        values = (
            fold(text.translate(_DIRECTION_MARKS)).strip(":：# ")
            for text in (rest, *texts[index + 1 : index + 3])
        )
        value = next(filter(None, values), "")
        if name == "gtin":
            value = valid_gtin(value) or ""
        elif name == "brand":
            # "Brand new" is a phrase, and a bare "Brand" outside a table heads a filter.
            is_label = ":" in match[0] or (not rest and _in_table(element_at(index)))
            value = value if is_label and len(value) <= 40 else ""
        elif not _CODE.fullmatch(plain_text(value)):
            continue
        if value:
            yield index, name, match[name], value


def _in_table(element: BrowserElement) -> bool:
    return any(
        box.tag in ("th", "td", "dt") for box in (element, *islice(element.iterancestors(), 1))
    )
