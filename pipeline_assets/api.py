"""Reading a project's tables and schemas from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from logging import getLogger
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import polars as pl

from pipeline_assets.extract.columns import field_columns
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.conditions import words_in
from pipeline_assets.sources.loader import load_source, no_sources
from pipeline_assets.storage.format import check_format
from pipeline_assets.warehouse.connection import read_only

if TYPE_CHECKING:
    from pandera.polars import DataFrameSchema


def query(
    sql: str,
    folder: str | PathLike[str] | None = None,
    *,
    params: Sequence[object] | Mapping[str, object] | None = None,
    database: str | PathLike[str] | None = None,
) -> pl.DataFrame:
    """Run SQL on the project's warehouse, read-only.

    `folder` defaults to $PIPELINE_HOME, or else the current one. `params` fill the statement's
    `?` or `$name`. `database` names another warehouse file than the project's usual one.
    """
    project = replace(Project.at(folder), database=Path(database).absolute() if database else None)
    if not project.root.is_dir():
        raise no_sources(project)
    check_format(project)
    with read_only(project, getLogger(__package__).warning) as connection:
        try:
            if (result := connection.sql(sql, params=params)) is None:
                raise UsageError("That statement gives no rows. Write a SELECT.")
            # As a subquery, since DuckDB then numbers the columns that share a name.
            return pl.DataFrame(result.select("*"))
        except (pl.exceptions.ComputeError, pl.exceptions.PanicException) as error:
            raise UsageError(
                f"Polars cannot hold a column of the result: {error}. Cast it in the SQL, for "
                "instance an interval with epoch()."
            ) from None
        except duckdb.Error as error:
            raise UsageError(str(error)) from None


def pandera_schema(source: str, folder: str | PathLike[str] | None = None) -> "DataFrameSchema":
    """The schema that validates one day's rows of a source, built from its fields and rules."""
    from pipeline_assets.quality.schema import row_schema

    spec = load_source(Project.at(folder), source).spec
    # A rule that names `old` needs the day before.
    rules = {name: sql for name, sql in spec.rules.items() if "old" not in words_in(sql)}
    return row_schema(spec.model_copy(update={"rules": rules}), field_columns(spec))
