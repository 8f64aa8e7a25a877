"""What is special about a level that reads a table or unpacks an archive."""

import re
from typing import TYPE_CHECKING, Any

from pipeline_assets.sources.base_model import SpecError, as_list
from pipeline_assets.sources.locale_names import is_currency
from pipeline_assets.sources.selector_spec import is_css

if TYPE_CHECKING:
    from pipeline_assets.sources.spec import Level, Spec

_SELECTOR_OPTIONS = ("select", "currency_from", "minor_units_from", "currency", "minor_units")
# No header is written so.
_SURELY_CSS = re.compile(r"::(?:text|attr)|^\.[a-z]|^t[dhr][.:\[]")


def check_unpack(level: "Level") -> None:
    for key in ("next", "expect", "total") if level.unpack else ():
        if not all(getattr(selector, "header", None) for selector in getattr(level, key)):
            raise SpecError("can read only a `header` beside `unpack`: a ZIP has no text.", key)


def check_columns(spec: "Spec") -> None:
    has_columns = any(start.file for start in spec.start)
    for depth, level in enumerate(spec.levels):
        has_columns |= level.is_table or bool(level.unpack)
        for name, field in level.fields.items():
            if field.selectors and field.is_column and not has_columns:
                raise SpecError(
                    "reads a `column`, so it needs a table: `each: {table: CSS}`, "
                    "`each: {sheet: NAME}` or `each: csv`.",
                    *("follow",) * depth,
                    "fields",
                    name,
                )


def with_column_selectors(source: Any) -> Any:
    """A source file's values, in which a table's bare strings have become `{column: NAME}`."""
    in_tables: set[str] = set()
    source = _level(source, in_tables)
    if not in_tables or not isinstance(source.get("sites"), dict):
        return source
    sites = {host: _with_fields(site, in_tables) for host, site in source["sites"].items()}
    return source | {"sites": sites}


def _level(level: Any, in_tables: set[str]) -> Any:
    if not isinstance(level, dict):
        return level
    if "follow" in level:
        level = level | {"follow": _level(level["follow"], in_tables)}
    each = next(iter(as_list(level.get("each"))), None)
    keys = set(each) if isinstance(each, dict) else set()
    if each not in ("csv", {"query": "csv"}) and keys.isdisjoint(("table", "sheet")):
        return level
    if isinstance(level.get("fields"), dict):
        in_tables.update(level["fields"])
    below = level.get("follow")
    if isinstance(below, dict) and isinstance(link := below.get("link"), str | list):
        # The row of an HTML table also has links of its own to select.
        as_css = [s for s in as_list(link) if "table" in keys and isinstance(s, str) and is_css(s)]
        level = level | {"follow": below | {"link": [*_columns(as_list(link)), *as_css]}}
    return _with_fields(level, in_tables)


def _with_fields(holder: Any, names: set[str]) -> Any:
    if not isinstance(holder, dict) or not isinstance(holder.get("fields"), dict):
        return holder
    fields = {n: _field(field) if n in names else field for n, field in holder["fields"].items()}
    return holder | {"fields": fields}


def _field(field: Any) -> Any:
    if not isinstance(field, dict):
        return field if field is None else {"select": _columns(field)}
    field = {"column" if key == "query" else key: value for key, value in field.items()}
    for option in field.keys() & _SELECTOR_OPTIONS:
        is_literal = is_currency(field[option]) or isinstance(field[option], int)
        if not is_literal or option not in ("currency", "minor_units"):
            field[option] = _columns(field[option])
    return field


def _columns(selectors: Any) -> Any:
    if isinstance(selectors, list):
        return [_columns(selector) for selector in selectors]
    is_name = type(selectors) in (str, int) and not _SURELY_CSS.search(str(selectors))
    return {"column": selectors} if is_name else selectors
