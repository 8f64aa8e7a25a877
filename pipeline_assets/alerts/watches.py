"""`watch`: the rows for which a condition has become true, as one digest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import duckdb

from pipeline_assets.alerts.channels import Say
from pipeline_assets.alerts.state import Alert, State, Watched
from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.project.formatting import cell_text
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.conditions import words_in
from pipeline_assets.sources.source import Source, digest_of
from pipeline_assets.warehouse.connection import read_only
from pipeline_assets.warehouse.source_schema import Schema, sql_date, sql_parquet
from pipeline_assets.warehouse.tables import loaded_days, stored_layout

ROWS_LISTED = 10
_LONGEST_VALUE = 120
# Each has `_count`, `_label`, `_url` and `old`, besides its columns.
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Watches:
    """The conditions of a source or a comparison."""

    owner: str
    conditions: Mapping[str, str]
    # Those that a condition names are shown.
    columns: Sequence[str]
    say: Say

    def digest(
        self, state: State, day: date, crawl: str, matching: Callable[[str, bool], Rows]
    ) -> Alert | None:
        """`matching` gives a condition's news, and is told whether the condition is new."""
        watched = Watched(day=day, crawl=crawl, conditions=[], faulty=[])
        last = state.watched or watched.model_copy(deep=True)
        headlines, sections = [], []
        for name, condition in self.conditions.items():
            mark = digest_of(name, condition)
            try:
                rows = matching(condition, mark not in last.conditions)
            except duckdb.Error as error:
                fault = f"`{name}` cannot be evaluated: {str(error).splitlines()[0]}"
                self.say(f"{self.owner}: watch: {fault}")
                watched.faulty.append(mark)
                if mark not in last.faulty:
                    headlines.append(f"{name} is faulty")
                    sections.append(f"{fault}\nFix it under `watch` in {self.owner}'s file.")
                continue
            watched.conditions.append(mark)
            if rows:
                named = [column for column in self.columns if column.lower() in words_in(condition)]
                headlines.append(f"{rows[0]['_count']:,} {name}")
                sections.append(_section(f"{name} ({condition})", rows, named))
        state.watched = watched
        title = f"{self.owner}: {', '.join(headlines)}"
        return Alert(kind="info", title=title, body="\n\n".join(sections)) if sections else None


def watch_digest(source: Source, crawl: Crawl, state: State, say: Say) -> Alert | None:
    """For the crawl that today's table shows."""
    last = state.watched or Watched(day=crawl.day, crawl="", conditions=[], faulty=[])
    with read_only(source.project, say) as connection:
        schema = Schema(connection, source.name)
        layout = stored_layout(schema)
        assert layout, "the crawl is loaded"
        before = max((day for day in loaded_days(schema) if day < crawl.day), default=None)
        sightings = {
            name: schema.render("sightings.sql", layout, newest=sql_date(day))
            for name, day in (("sightings_now", crawl.day), ("sightings_before", before))
        }

        def matching(condition: str, is_new: bool) -> Rows:
            query = schema.render(
                "watch.sql",
                layout,
                day=sql_date(crawl.day),
                earlier_today=_earlier_today(source, crawl, last),
                condition=condition,
                is_new=is_new,
                names_status="_status" in words_in(condition),
                limit=ROWS_LISTED,
                **sightings,
            )
            return rows_of(connection, query) if is_new or last.crawl != crawl.id else []

        columns = [name for name in (*layout.columns, "_status") if name != layout.label_column]
        watches = Watches(source.name, source.spec.watch, columns, say)
        return watches.digest(state, crawl.day, crawl.id, matching)


def _earlier_today(source: Source, crawl: Crawl, last: Watched) -> str:
    """The table has one crawl a day, so the rows of the one that it replaced come from its file."""
    if last.day != crawl.day or last.crawl in ("", crawl.id):
        return ""
    parsed = Ledger.of(source).parsed(Crawl(crawl.folder.with_name(last.crawl)))
    files = [f"FROM {sql_parquet(path)}" for path in (parsed.rows, parsed.kept) if path.exists()]
    return f"({' UNION ALL BY NAME '.join(files)})" if files else ""


def rows_of(connection: duckdb.DuckDBPyConnection, query: str) -> Rows:
    names = [column[0] for column in connection.execute(query).description]
    return [dict(zip(names, row, strict=True)) for row in connection.fetchall()]


def _section(heading: str, rows: Rows, columns: list[str]) -> str:
    lines = [heading]
    for row in rows:
        values = (_value(column, row) for column in columns)
        lines += [f"  {', '.join([_short(row['_label']), *values])}", f"    {row['_url']}"]
    if more := rows[0]["_count"] - len(rows):
        lines.append(f"  and {more:,} more")
    return "\n".join(lines)


def _value(column: str, row: dict[str, Any]) -> str:
    now, old = row[column], row["old"] or row
    was = f" (was {_short(old[column])})" if old[column] != now else ""
    return f"{column} {_short(now)}{was}"


def _short(value: object) -> str:
    return " ".join(cell_text(value).split())[:_LONGEST_VALUE] or "empty"
