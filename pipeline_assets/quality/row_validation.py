"""Validates typed rows against the source's Pandera schema, and the user's custom one."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Any

import orjson
import pandera.polars as pa
import polars as pl
from pandera.constants import CHECK_OUTPUT_KEY
from pandera.errors import SchemaError, SchemaErrors

from pipeline_assets.extract.columns import Column, field_columns
from pipeline_assets.extract.rows import RAW, Row
from pipeline_assets.parse.item_pipeline import REASON
from pipeline_assets.parse.row_writer import POSITION, dtype_of
from pipeline_assets.parse.transforms import typed_value
from pipeline_assets.project.errors import SourceError
from pipeline_assets.quality.known_keys import NOTES, known_rows
from pipeline_assets.quality.measures import validating
from pipeline_assets.quality.schema import row_schema
from pipeline_assets.sources.conditions import words_in
from pipeline_assets.sources.source import Source
from pipeline_assets.sources.user_code import load_named

CHECK = "_check"
_BATCH_ROWS = 250_000
_TYPES: dict[str, Any] = {POSITION: pl.UInt32, CHECK: pl.String, REASON: pl.String}


@dataclass
class Violations:
    # A line for each row and check that it fails, with the row's `_url` and `checks.by` field.
    rows: pl.DataFrame
    # By check, a failure that is no single row's: the check cannot run, or is about all rows.
    general: dict[str, str] = field(default_factory=dict)

    @property
    def reasons(self) -> pl.DataFrame:
        joined = pl.col(REASON).unique(maintain_order=True).str.join("; ")
        return self.rows.group_by(POSITION, maintain_order=True).agg(joined).sort(POSITION)


def custom_schema(source: Source) -> pa.DataFrameSchema:
    def fits(found: object) -> bool:
        is_model = isinstance(found, type) and issubclass(found, pa.DataFrameModel)
        return is_model or isinstance(found, pa.DataFrameSchema)

    found = load_named(source, "pandera", "schema or model from `pandera.polars` named", fits)
    return found if isinstance(found, pa.DataFrameSchema) else found.to_schema()


def try_schemas(source: Source) -> None:
    """Raises SourceError for a rule that does not fit the fields' types, or a broken `pandera`."""
    spec = source.spec
    if spec.pandera:
        custom_schema(source)
    # A transform may add columns that the file does not name.
    if spec.rules and not spec.transform:
        known = known_rows(spec, None)
        blank = known.drop(NOTES).collect().clear(1).lazy()
        bare = replace(source, spec=spec.model_copy(update={"pandera": None}))
        faults = validate_rows(bare, blank, field_columns(spec), date.today(), known).general
        for name in spec.rules.keys() & faults.keys():
            raise SourceError(
                f"sources/{source.name}.yaml: the rule `{name}` cannot run: {faults[name]}"
            )


def mark_violations(source: Source, rows: list[Row], columns: Mapping[str, Column]) -> list[str]:
    """Gives a trial's rows their reasons. Returns the failures that are no single row's."""
    valid = [row for row in rows if REASON not in row]
    frame = pl.DataFrame(
        [
            pl.Series(name, [typed_value(row.get(name), column) for row in valid]).cast(
                dtype_of(column)
            )
            for name, column in columns.items()
        ]
    ).with_columns(
        pl.Series(name, [row["_url"] for row in valid], pl.String)
        for name in ("_url", "_final_url")
    )
    frame = frame.with_columns(_fetched_at=datetime.now(UTC).replace(tzinfo=None))
    known = known_rows(source.spec, None)
    violations = validate_rows(source, frame.lazy(), columns, source.today(), known)
    # One page need not have the key, or the fields of the levels above it.
    named = violations.rows.filter(pl.col(CHECK) != "rejection_rate")
    for position, reason in Violations(named).reasons.iter_rows():
        row = valid[position]
        row[REASON], row[RAW] = reason, orjson.dumps({n: row.get(n) for n in columns}).decode()
    return [
        f"{name}: {why}" for name, why in violations.general.items() if name != "rejection_rate"
    ]


def validate_rows(
    source: Source,
    rows: pl.LazyFrame,
    columns: Mapping[str, Column],
    day: date,
    known: pl.LazyFrame,
) -> Violations:
    spec, general = source.spec, dict[str, str]()
    found = [pl.DataFrame(schema=_TYPES)]
    schema, count = row_schema(spec, columns), rows.select(pl.len()).collect().item()
    needs_old = any("old" in words_in(condition) for condition in spec.rules.values())
    # URLs are the widest columns, and only a rule can ask for them.
    checked = rows if spec.rules else rows.select(*dict.fromkeys([*columns, *spec.key_columns]))
    for first in range(0, count, _BATCH_ROWS):
        batch = checked.slice(first, _BATCH_ROWS).with_columns(_day=day)
        if needs_old:
            key = [pl.col(name).alias(f"{name}:key") for name in spec.key_columns]
            olds = known.select(*key, old=pl.struct(pl.all()))
            names = [column.meta.output_name() for column in key]
            batch = batch.join(
                olds, left_on=spec.key_columns, right_on=names, how="left", maintain_order="left"
            )
        found += _failures(schema, batch.collect(), first, general)
    if spec.pandera and count:
        custom = custom_schema(source)
        found += _failures(custom, _as_declared(rows, columns, custom), 0, general, "pandera")
    failed = pl.concat(found)
    about = rows.select("_url", *filter(None, [spec.checks.by])).with_row_index(POSITION)
    about = about if len(failed) else about.clear()
    return Violations(failed.join(about.collect(), on=POSITION, maintain_order="left"), general)


def _as_declared(
    rows: pl.LazyFrame, columns: Mapping[str, Column], schema: pa.DataFrameSchema
) -> pl.DataFrame:
    """Prices are stored as decimals, and a schema may well call them floats."""
    stored = rows.collect_schema()
    frame = rows.select(name for name in stored if name in columns or name in schema.columns)
    declared = {
        name: column.dtype.type
        for written, column in schema.columns.items()
        for name in (filter(re.compile(written).match, columns) if column.regex else [written])
        if column.dtype
    }
    return frame.with_columns(
        pl.col(name).cast(dtype, strict=False)
        for name, dtype in declared.items()
        if name in stored and stored[name].is_numeric() and (dtype.is_float() or dtype.is_decimal())
    ).collect()


def _failures(
    schema: pa.DataFrameSchema,
    frame: pl.DataFrame,
    first: int,
    general: dict[str, str],
    check_name: str = "",
) -> Iterator[pl.DataFrame]:
    for error in _errors(schema, frame):
        check = getattr(error, "check", None)
        built_in = check if isinstance(check, pa.Check) and not check_name else None
        name = check_name or (built_in and built_in.title) or "rejection_rate"
        output = getattr(error, "check_output", None)
        output = output.collect() if isinstance(output, pl.LazyFrame) else output
        if not isinstance(output, pl.DataFrame) or len(output) != len(frame):
            cause = error.failure_cases if _has_crashed(error) else error  # type: ignore[attr-defined]
            general.setdefault(name, str(cause).splitlines()[0][:300])
            continue
        reason = built_in and built_in.description
        if not reason:
            label = getattr(check, "error", None) or getattr(check, "name", check)
            column = error.schema.name if isinstance(error.schema, pa.Column) else "the row"  # type: ignore[attr-defined]
            reason = f"{column} fails `{label}`"
        positions = (~output[CHECK_OUTPUT_KEY]).arg_true() + first
        yield pl.DataFrame({POSITION: positions, CHECK: name, REASON: reason}, _TYPES)


def _has_crashed(error: Exception) -> bool:
    return isinstance(error, SchemaError) and error.reason_code.name == "CHECK_ERROR"


def _errors(schema: pa.DataFrameSchema, frame: pl.DataFrame) -> list[Exception]:
    failure: list[Exception] = []
    with validating(), redirect_stdout(sys.stderr):
        # Pandera cannot collect the failures of rows together with one of the whole frame.
        for is_lazy in (True, False):
            try:
                valid = schema.validate(frame, lazy=is_lazy)
            except SchemaErrors as errors:
                return list(errors.schema_errors)
            except SchemaError as error:
                return [ValueError(str(error))]
            except Exception as error:
                failure = [error]
            else:
                dropped = len(frame) - len(valid)
                message = f"it drops {dropped:,} rows: remove `drop_invalid_rows`"
                return [ValueError(message)] if dropped else []
    return failure
