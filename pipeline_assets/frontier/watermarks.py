"""Computes the `{watermark}` of an incremental source."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from math import ceil

from pipeline_assets.sources.spec import Spec

Watermark = str | int | Decimal | date


def watermark_for(spec: Spec, highest_loaded: str | None) -> Watermark | None:
    """The highest value loaded, less the overlap; or, with none, the initial value."""
    if spec.incremental is None:
        return None
    field_type = spec.all_fields[spec.incremental.field].type
    if highest_loaded is not None:
        return _minus_overlap(highest_loaded, field_type, spec.incremental.overlap)
    # Typed if it can be, so that it takes the same format as later watermarks.
    with suppress(ValueError, ArithmeticError):
        return _minus_overlap(spec.incremental.initial, field_type, 0)
    return spec.incremental.initial


def _minus_overlap(value: str, field_type: str, overlap: float) -> Watermark:
    match field_type:
        case "int":
            return int(value) - ceil(overlap)
        case "decimal" | "price":
            return Decimal(f"{(Decimal(value) - Decimal(str(overlap))).normalize():f}")
        case "date":
            return date.fromisoformat(value) - timedelta(days=ceil(overlap / 86400))
        case "datetime":
            moment = datetime.fromisoformat(value)
            return moment.replace(tzinfo=moment.tzinfo or UTC) - timedelta(seconds=overlap)
    return value
