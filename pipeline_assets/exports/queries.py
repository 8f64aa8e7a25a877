"""The SQL of an export's sheets: the schemas that it names, and `$day`."""

import re
from datetime import date

from pipeline_assets.sources.conditions import scratch_database

# Strings and comments come first, so that nothing in them is taken for a name.
_TOKEN = re.compile(
    r"""(?P<day>\$day\b|'\$day')|'[^']*'|--[^\n]*|/\*.*?\*/|(?:"(?P<quoted>[^"]*)"|(?P<bare>\w+))(?P<dot>\s*\.)?"""
    r"|\$(?P<parameter>\w+)",
    re.DOTALL,
)


def qualifiers_in(sql: str) -> list[str]:
    """The names that stand before a dot, in lower case: schemas, and aliases of tables."""
    tokens = _TOKEN.finditer(sql)
    return [(token["bare"] or token["quoted"]).lower() for token in tokens if token["dot"]]


def uses_day(sql: str) -> bool:
    return any(token["day"] for token in _TOKEN.finditer(sql))


def for_day(sql: str, day: date) -> str:
    # Not bound as a parameter, which DuckDB does not allow in a PIVOT.
    return _TOKEN.sub(lambda t: f"DATE '{day}'" if t["day"] else t[0], sql)


def query_fault(sql: str) -> str:
    import duckdb

    if unknown := [token["parameter"] for token in _TOKEN.finditer(sql) if token["parameter"]]:
        return f"has `${unknown[0]}`. The only parameter is `$day`."
    try:
        with scratch_database().cursor() as cursor:
            statements = cursor.extract_statements(for_day(sql, date.min))
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].partition(": ")[2].rstrip(".")
        hint = ' A name with `-` goes in quotes: "my-shop".latest.' * ('"-"' in cause)
        return f"is not SQL: {cause}. Write it as in `FROM shop.latest`.{hint}"
    # A PIVOT is several statements in one.
    if [statement.type.name for statement in statements] not in (["SELECT"], ["MULTI"]):
        return "is not one query. Write it as in `FROM shop.latest`."
    return ""
