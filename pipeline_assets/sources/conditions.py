"""The SQL conditions of `watch` and `rules`, checked for syntax and for the names that they use."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from pipeline_assets.sources.base_model import SpecError, suggestion

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from pipeline_assets.sources.spec import Spec


def check_conditions(
    spec: "Spec", key: str, conditions: Mapping[str, str], also: Sequence[str] = ()
) -> None:
    """`also` are columns that only the conditions under this `key` have."""
    columns = spec.column_names()
    stamps = {"_day", "_url", "_final_url", "_fetched_at", *spec.key_columns, *also}
    stamps |= {"_count"} if spec.has_content_key else set()
    columns += sorted(stamps.difference(columns))
    for name, condition in conditions.items():
        # A transform may add columns that the file does not name.
        if fault := condition_fault(condition, columns, names_all=not spec.transform):
            raise SpecError(fault, key, name)


def words_in(condition: str) -> set[str]:
    return set(re.findall(r"\w+", condition.lower()))


@cache
def scratch_database() -> "DuckDBPyConnection":
    import duckdb

    return duckdb.connect(config={"enable_external_access": False, "threads": 1})


def condition_fault(condition: str, columns: list[str], names_all: bool) -> str:
    """Empty for a sound one. With `names_all`, it may use no other name than these columns."""
    import duckdb

    nulls = ", ".join(f'NULL AS "{name}"' for name in columns)
    try:
        expression = duckdb.SQLExpression(condition)
        with scratch_database().cursor() as cursor:
            cursor.sql(f"SELECT *, _row AS old FROM (SELECT {nulls}) AS _row").filter(expression)
    except (duckdb.ParserException, duckdb.InvalidInputException) as error:
        cause = str(error).splitlines()[0].partition(": ")[2]
        return f"is not one SQL condition: {cause}. Write it as in `price < old.price`."
    except duckdb.Error as error:
        # Other errors may come from these columns having no types.
        unknown = re.search(r'(?:Referenced column|Could not find key) "(.+?)"', str(error))
        if unknown and names_all:
            return f"`{unknown[1]}` is not a field. {suggestion(unknown[1], columns)}"
    return ""
