"""`--example`: drafts a field from a value that the user can see on the page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from pipeline_assets.authoring.new.card_title import untruncated
from pipeline_assets.authoring.new.column_types import type_options
from pipeline_assets.authoring.new.draft import (
    DraftLevel,
    YamlValue,
    locale_settings,
    spec_of,
    values_of,
    with_price_limits,
    written_field,
)
from pipeline_assets.authoring.repair.element_fingerprint import matches_of
from pipeline_assets.authoring.repair.selector_refs import SelectorRef
from pipeline_assets.authoring.repair.value_locator import ValueLocator
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.extract.html.text import fold
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.labels import is_former_price
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.project.errors import UsageError

_PATHS_TRIED = 40
_ROWS_SEARCHED = 300


@dataclass(frozen=True)
class Example:
    name: str
    text: str


def parse_examples(typed: Sequence[str]) -> list[Example]:
    examples: dict[str, Example] = {}
    for item in typed:
        name, _, text = (part.strip() for part in item.partition("="))
        if not text or not name.isidentifier() or name.startswith("_"):
            raise UsageError(
                f'`{item}` is not an example. Write a column\'s name and a value: title="A Book".'
            )
        if name.lower() in examples:
            raise UsageError(f"There are two examples for `{name}`. Keep one.")
        examples[name.lower()] = Example(name, fold(text))
    return list(examples.values())


def add_example(example: Example, level: DraftLevel) -> bool:
    """Add its field, in place of one with the same values. False if no row shows it."""
    if not (written := _field(example, level)):
        return False
    values = values_of(written, level.rows)
    same = [
        name
        for name, field in level.fields.items()
        if name.lower() == example.name.lower()
        or (len(set(values)) > 1 and values_of(field, level.rows) == values)
    ]
    level.fields = {example.name if n in same else n: field for n, field in level.fields.items()}
    level.fields[example.name] = written
    return True


def _field(example: Example, level: DraftLevel) -> YamlValue | None:
    options = type_options([example.text], example.name, level.rows[0].document)
    if "price" in example.name.lower() and any(map(str.isdigit, example.text)):
        options = {"type": "price"}
    # A number may be part of a text, as in "22 available", or only look like one, as a code does.
    for attempt in (options, {}) if options else ({},):
        if written := _typed_field(example, level, attempt):
            return written
    return None


def _typed_field(example: Example, level: DraftLevel, options: dict[str, str]) -> YamlValue | None:
    rows = level.rows[:_ROWS_SEARCHED]
    [typed] = values_of({"column": "v"} | options, [Scope(rows[0].document, {"v": example.text})])
    if typed is None:
        return None
    is_price = options.get("type") == "price"

    def is_shown(value: object) -> bool:
        # The user may leave the currency out.
        is_same_amount = is_price and isinstance(value, tuple) and value[0] == typed[0]
        return bool(value == typed or is_same_amount)

    # A drafted field already allows for the other rows, such as cards on sale.
    for field in level.fields.values():
        spec = spec_of(field)
        is_alike = spec.type == options.get("type", "text") and not spec.schema_name
        if is_alike and any(map(is_shown, values_of(field, rows))):
            return field
    spec = spec_of({"xpath": "."} | options)
    ref = SelectorRef((example.name,), "field", spec.selectors, locale_settings(rows), spec)
    locator = ValueLocator(ref, is_shown)
    for row in rows:
        paths = sorted(set(locator.paths(row, typed, example.text)))
        fitting = (p for p in paths if is_shown(values_of(written_field([p], **options), [row])[0]))
        if tried := list(islice(fitting, _PATHS_TRIED)):
            best = min(tried, key=lambda path: _cost(path, options, rows))
            best = best if options or row.is_json else untruncated(best, rows)
            written = _by_label(best, options, rows) or written_field([best], **options)
            return with_price_limits(written, rows) if is_price else written
    return None


def _by_label(path: SelectorPath, options: dict[str, str], rows: Sequence[Scope]) -> YamlValue:
    """`label` in place of an XPath that goes by a label, since it survives other markup."""
    found = re.search(r"normalize-space\(\)(?:=|, )(['\"])(.+?)[ :：]*\1", path.text)
    if not found or path.language != "xpath":
        return None
    written = {"label": found[2]} | options
    is_same = values_of(written, rows) == values_of(written_field([path], **options), rows)
    return written if is_same else None


def _cost(path: SelectorPath, options: dict[str, str], rows: Sequence[Scope]) -> float:
    values = values_of(written_field([path], **options), rows)
    matches = matches_of([path.selector], rows)
    crowded = sum(len(found) > 1 for found in matches)
    firsts = (found[0] for found in matches if found and options.get("type") == "price")
    former = sum(isinstance(first, Element) and is_former_price(first) for first in firsts)
    return path.cost + (20 * values.count(None) + 1.5 * crowded + 5 * former) / len(rows)
