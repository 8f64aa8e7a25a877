"""Chooses the key of a draft: a code before a URL, and a URL before a name."""

import re
from itertools import combinations

from pipeline_assets.authoring.new.draft import Draft, DraftLevel, spec_of, values_of

_CODE = re.compile(
    r"(?:^|_)(?:id|sku|gtin|ean|upc|isbn|code|guid|no|nr|(?:article|item|part)_number|artikelnummer)$"
)
_PERIOD = re.compile(r"year|month|quarter|week|day|jahr|period")
_CHANGING = re.compile(r"image|stock|availab|status|updated|modified|rating|review")
_BEST_NAMES = ("sku", "gtin", "id", "guid", "product_id")
_LESSER_NAMES = ("url", "title", "name")
_FIELDS_COMBINED = 6


def set_key(draft: Draft) -> None:
    if "each" in draft.levels[-1].selectors:
        _set_list_key(draft, draft.levels[-1])
        return
    columns = {
        name: values_of(written, level.rows)
        for level in draft.levels
        for name, written in level.fields.items()
        if _CODE.search(name)
    }
    codes = (n for n in sorted(columns, key=_rank) if len({*columns[n], None}) > len(columns[n]))
    if code := next(codes, None):
        is_one_page = len(draft.levels) == 1 and isinstance(draft.start, str)
        # Among the pages that were not read, some may lack the code.
        draft.key = code if is_one_page else {"any": [code, "_url"]}


def _set_list_key(draft: Draft, level: DraftLevel) -> None:
    columns = {name: values_of(written, level.rows) for name, written in level.fields.items()}
    usable = sorted((name for name in columns if _may_be_key(name, level)), key=_rank)
    whole = [name for name in usable if None not in columns[name]]
    # A card that is shown twice is one row.
    rows = list(dict.fromkeys(zip(*columns.values(), strict=True)))
    places = {name: place for place, name in enumerate(columns)}

    def tells_apart(*names: str) -> bool:
        keys = [tuple(row[places[name]] for name in names) for row in rows]
        filled = [key for key in keys if None not in key]
        return len(set(filled)) == len(filled) > len(rows) / 2

    choices = (ns for size in (1, 2, 3) for ns in combinations(whole[:_FIELDS_COMBINED], size))
    names = next((names for names in choices if tells_apart(*names)), ())
    is_markup = level.rows[0].cells is None and not level.rows[0].is_json
    if is_markup and "url" in whole and (not names or _rank(names[-1]) > _rank("name")):
        # The same item twice, as in a grid and among its highlights, with other details.
        names = ("url",)
        draft.settings["duplicates"] = "first"
        level.doubts.append("Some cards share a link and differ otherwise. The first one is kept.")
    draft.key = "_content" if not names else names[0] if len(names) == 1 else list(names)
    sparse = (name for name in usable if name in ("sku", "gtin") and name not in whole)
    if names == ("url",) and (code := next(filter(tells_apart, sparse), None)):
        draft.key = {"any": [code, "url"]}
    if not names:
        level.doubts.append("No field tells the rows apart, so a changed row counts as a new one.")
    elif all(_rank(name) > _rank("url") for name in names):
        level.doubts.append("The rows have no code or link. One whose `key` changes counts as new.")
    elif "descend" in level.selectors and "url" not in names:
        draft.settings["duplicates"] = "first"
        draft.comments["duplicates"] = "a product may have another link in each of its categories"


def _may_be_key(name: str, level: DraftLevel) -> bool:
    """Prices, counts and states change, so they are not used."""
    spec = spec_of(level.fields[name])
    is_steady = spec.track and not spec.many and not _CHANGING.search(name)
    is_naming = spec.type in ("text", "url", "date", "datetime", "gtin")
    return is_steady and (is_naming or bool(_CODE.search(name) or _PERIOD.fullmatch(name)))


def _rank(name: str) -> tuple[int, int]:
    if name in _BEST_NAMES:
        return 0, _BEST_NAMES.index(name)
    if name in _LESSER_NAMES:
        return 2, _LESSER_NAMES.index(name)
    return (1 if _CODE.search(name) else 3), 0
