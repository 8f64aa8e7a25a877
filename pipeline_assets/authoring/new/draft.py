"""A drafted source, and its YAML text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from pipeline_assets.authoring.repair.selector_refs import SelectorRef, Value
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.authoring.yaml_text import flow_yaml
from pipeline_assets.extract.converters import LocaleSettings
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.sources.field_spec import FieldSpec, expand_field

# A field as it is written in the file: a selector, a list of them, or a mapping.
YamlValue = Any
_HEADROOM = 100


@dataclass
class DraftLevel:
    # The rows that were seen at this level.
    rows: list[Scope]
    # `link`, `next` and `each`.
    selectors: dict[str, YamlValue] = field(default_factory=dict)
    fields: dict[str, YamlValue] = field(default_factory=dict)


@dataclass
class Draft:
    # What was recognised, to follow "Drafted from".
    kind: str
    start: YamlValue
    levels: list[DraftLevel]
    key: str | list[str] = "_url"
    currency: str | None = None
    # By key or field name. Never text from a page, since comments are not escaped.
    comments: dict[str, str] = field(default_factory=dict)


def written_field(paths: Sequence[SelectorPath], **options: Any) -> YamlValue:
    selectors = [path.written for path in paths]
    if not options:
        return selectors[0] if len(selectors) == 1 else selectors
    if len(selectors) > 1:
        return {"select": selectors} | options
    return ({"select": selectors[0]} if isinstance(selectors[0], str) else selectors[0]) | options


def slot_of(written: YamlValue, name: str = "") -> SelectorRef:
    spec = FieldSpec.model_validate(expand_field(written))
    return SelectorRef((name,), "field", spec.selectors, LocaleSettings(None, None, "UTC"), spec)


def values_of(written: YamlValue, rows: Sequence[Scope]) -> list[Value]:
    ref = slot_of(written)
    return list(map(ref.reader(ref.selectors), rows))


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
    lines.append(_line("start", draft.start, 0, comments))
    for depth, level in enumerate(draft.levels):
        lines += _level_lines(level, depth, draft.comments)
    lines.append(_line("key", draft.key, 0, comments))
    lines += [_line("currency", draft.currency, 0, comments)] if draft.currency else []
    if (least := max(len(level.rows) for level in draft.levels) // 2) > 1:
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
