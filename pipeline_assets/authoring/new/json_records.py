"""Drafts a source from generic JSON: its main list of objects, with a field per scalar."""

from collections.abc import Sequence
from typing import Any

from pipeline_assets.authoring.new.draft import Draft, DraftLevel, rows_in
from pipeline_assets.authoring.new.json_paging import add_json_paging
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.record_fields import NamedColumn, add_named_fields, has_wares
from pipeline_assets.authoring.selector_candidates import json_values
from pipeline_assets.extract.selectors import Scope

_RECORDS_STUDIED = 2000
_RECORDS_SCORED = 5


def from_records(start: str, page: Scope, fetcher: PageFetcher) -> Draft | None:
    data = page.document.json
    found = [("@", data), *((at, value) for at, value in json_values(data) if "[]" not in at)]
    lists = [(at, value) for at, value in found if is_records(value) and "${" not in at]
    if not lists:
        return None
    each, _ = max(lists, key=lambda pair: _weight(pair[1]))
    draft = Draft("a JSON reply", start, [level := DraftLevel([])])
    pages = add_json_paging(draft, each, page, fetcher)
    level.selectors["each"] = each
    level.rows = rows_in(each, pages)[:_RECORDS_STUDIED]
    add_named_fields(level, json_columns([row.node for row in level.rows]))
    return draft if level.fields else None


def is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def json_columns(records: Sequence[Any]) -> list[NamedColumn]:
    """The scalars that are in no list, the shallowest first."""
    values: dict[str, list[Any]] = {}
    for at, value in (pair for record in records for pair in json_values(record)):
        if not isinstance(value, dict | list | None) and value != "" and "[]" not in at:
            values.setdefault(at, []).append(value)
    paths = sorted(values, key=lambda at: at.count("."))
    return [
        NamedColumn(at.encode().decode("unicode_escape"), {"select": at}, values[at])
        for at in paths
    ]


def _weight(records: list[Any]) -> float:
    """A list of filters may be longer than that of the items, but says less of each."""
    columns = json_columns(records[:_RECORDS_SCORED])
    return len(records) * min(len(columns), 8) * (5 if has_wares(columns) else 1)
