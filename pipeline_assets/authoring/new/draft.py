"""A drafted source, and its YAML text."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from pipeline_assets.authoring.repair.selector_refs import Value, value_in
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.authoring.yaml_text import flow_yaml
from pipeline_assets.extract.converters import LocaleSettings
from pipeline_assets.extract.fields import FieldsReader
from pipeline_assets.extract.rows import FAULTS, RAW
from pipeline_assets.extract.selectors import Scope, compile_each
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.sources.field_spec import FieldSpec, expand_field
from pipeline_assets.sources.selector_spec import Selector

# A field as it is written in the file: a selector, a list of them, or a mapping.
YamlValue = Any
_HEADROOM = 100


@dataclass(frozen=True)
class Rejected:
    raw: Any


@dataclass
class DraftLevel:
    # The rows that were seen at this level.
    rows: list[Scope]
    # `link`, `descend`, `unpack`, `next`, `total` and `each`.
    selectors: dict[str, YamlValue] = field(default_factory=dict)
    fields: dict[str, YamlValue] = field(default_factory=dict)
    # What the user should check. Never text from a page, since comments are not escaped.
    doubts: list[str] = field(default_factory=list)
    # The fewest rows that a whole crawl can give, if that is more than were seen.
    least_rows: int = 0


@dataclass
class Draft:
    # What was recognised, to follow "Drafted from".
    kind: str
    start: YamlValue
    levels: list[DraftLevel]
    key: YamlValue = "_url"
    # Further top-level keys, such as `locale`.
    settings: dict[str, YamlValue] = field(default_factory=dict)
    # By key or field name. Like the doubts, never text from a page.
    comments: dict[str, str] = field(default_factory=dict)

    @property
    def doubts(self) -> list[str]:
        return [doubt for level in self.levels for doubt in level.doubts]


def written_field(paths: Sequence[SelectorPath], regex: str = "", **options: Any) -> YamlValue:
    selectors = [replace(path, regex=regex or path.regex).written for path in paths]
    if not options:
        return selectors[0] if len(selectors) == 1 else selectors
    if len(selectors) > 1:
        return {"select": selectors} | options
    return ({"select": selectors[0]} if isinstance(selectors[0], str) else selectors[0]) | options


def spec_of(written: YamlValue) -> FieldSpec:
    return FieldSpec.model_validate(expand_field(written))


def locale_settings(rows: Sequence[Scope]) -> LocaleSettings:
    return LocaleSettings(rows[0].document.locale if rows else None, None, "UTC")


def selectors_of(written: YamlValue) -> list[Selector]:
    return [Selector.model_validate({"query": written} if isinstance(written, str) else written)]


def rows_in(each: YamlValue, pages: Sequence[Scope], columns: Sequence[str] = ()) -> list[Scope]:
    """What `each` gives. A table is found by its `columns`."""
    find = compile_each(selectors_of(each), Wanted(tuple(columns)))
    return [row for page in pages for row in find(page) or ()]


def outcomes_of(written: YamlValue, rows: Sequence[Scope], locale: str = "") -> list[Value]:
    """Each row's value, None, or a `Rejected` if the field would quarantine the row."""
    spec = spec_of(written)
    site = LocaleSettings(locale, None, "UTC") if locale else locale_settings(rows)
    reader = FieldsReader({"value": spec}, site, explain=False)
    return [
        Rejected(row[RAW]["value"]) if FAULTS in row else value_in(row, "value", spec)
        for row in map(reader.read, rows)
    ]


def values_of(written: YamlValue, rows: Sequence[Scope], locale: str = "") -> list[Value]:
    outcomes = outcomes_of(written, rows, locale)
    return [None if isinstance(outcome, Rejected) else outcome for outcome in outcomes]


def rejects_any(written: YamlValue, rows: Sequence[Scope]) -> bool:
    return any(isinstance(outcome, Rejected) for outcome in outcomes_of(written, rows))


def rejected_rows(level: DraftLevel) -> int:
    """How many of its rows the level's fields would quarantine."""
    specs = {name: spec_of(written) for name, written in level.fields.items()}
    reader = FieldsReader(specs, locale_settings(level.rows), explain=False)
    return sum(FAULTS in reader.read(row) for row in level.rows)


def with_price_limits(written: dict[str, Any], rows: Sequence[Scope]) -> dict[str, Any]:
    """Add limits that are wide enough for unseen rows, and still catch a misread number."""
    amounts = [value[0] for value in values_of(written | {"min": 0}, rows) if value]
    limits: dict[str, Any] = {"required": True} if len(amounts) == len(rows) else {}
    limits |= {"min": 0} if 0 in amounts else {}
    ceiling = 10 ** (Decimal(max([1, *amounts]) * _HEADROOM).adjusted() + 1)
    return written | limits | {"max": ceiling}


def source_text(draft: Draft, scheduled: bool) -> str:
    comments = {
        "key": "what tells one row from another, from day to day",
        "checks": "raise this once you know the site's size",
        "schedule": "or a cron line; `pipeline ui` runs it",
    } | draft.comments
    lines = [f"# Drafted by `pipeline new` from {draft.kind}."]
    for doubt in draft.doubts:
        lines += textwrap.wrap(doubt, 98, initial_indent="# Unsure: ", subsequent_indent="#   ")
    lines.append(_line("start", draft.start, 0, comments))
    for depth, level in enumerate(draft.levels):
        lines += _level_lines(level, depth, draft.comments)
    lines.append(_line("key", draft.key, 0, comments))
    lines += [_line(key, value, 0, comments) for key, value in draft.settings.items()]
    least = max(level.least_rows or len(level.rows) // 2 for level in draft.levels)
    if least > 1 and draft.settings.get("mode") != "append":
        lines.append(_line("checks", {"volume": {"min": least}}, 0, comments))
    lines += [_line("schedule", "daily", 0, comments)] if scheduled else []
    return "\n".join(lines) + "\n"


def _level_lines(level: DraftLevel, depth: int, comments: dict[str, str]) -> Iterator[str]:
    if depth:
        yield f"{'  ' * (depth - 1)}follow:"
    for key, selector in level.selectors.items():
        yield _line(key, selector, depth, comments)
    if level.fields:
        yield f"{'  ' * depth}fields:"
    is_json = bool(level.rows) and level.rows[0].is_json
    for name, written in level.fields.items():
        if isinstance(written, dict) and isinstance(written.get("select"), str):
            language = "jmespath" if is_json else "css"
            written = {language if key == "select" else key: item for key, item in written.items()}
        yield _line(name, written, depth + 1, comments)


def _line(key: str, value: YamlValue, depth: int, comments: dict[str, str]) -> str:
    comment = f" # {comments[key]}" if key in comments else ""
    is_url = key == "start" and isinstance(value, str) and value.startswith("http")
    is_plain_url = is_url and value.isprintable() and " " not in value and value[-1] != ":"
    return f"{'  ' * depth}{flow_yaml(key)}: {value if is_plain_url else flow_yaml(value)}{comment}"
