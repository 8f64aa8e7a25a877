"""Making a source's tables again from its archive, aside, and swapping them in at once."""

import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date

from pipeline_assets.archive.pruned_crawls import PrunedCrawl
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.project.errors import Blocked, PipelineError
from pipeline_assets.project.formatting import counted
from pipeline_assets.project.progress import Progress
from pipeline_assets.quality.failures import clear_load_failures
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.validation import DayValidator
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.store import share
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.compression import high_cardinality_columns
from pipeline_assets.warehouse.connection import Connect, transaction
from pipeline_assets.warehouse.layout import Layout, LayoutChanged
from pipeline_assets.warehouse.load import wanted_layout, write_days, write_receipts
from pipeline_assets.warehouse.load_gate import DayStatus, day_status
from pipeline_assets.warehouse.source_schema import Schema, sql_date


@dataclass(frozen=True)
class Rebuilt:
    statuses: list[DayStatus]
    # Loaded days that the archive cannot give again, and that are as they were.
    kept: list[date]
    dropped: list[date]
    # Those among them that the warehouse had lost, and that came back from their parsed rows.
    restored: list[DayStatus]
    # Days that are neither loaded nor can be, until a damaged file is restored.
    left_out: list[date]

    def summary(self, source: str) -> str:
        lines = []
        if kept := self.kept:
            lines.append(
                "Kept as they were, since they need pages that the archive lacks: "
                f"{counted(len(kept), 'day')}, from {kept[0]} to {kept[-1]}."
            )
        if self.left_out:
            lines.append(f"Left out as damaged: {', '.join(map(str, self.left_out))}")
        if self.dropped:
            lines.append(f"Dropped from the table: {', '.join(map(str, self.dropped))}")
        loaded = sum(status.loadable is not None for status in self.statuses) + len(kept)
        return "\n".join([*lines, f"Rebuilt {source}: the table has {counted(loaded, 'day')}."])


def rebuild(
    source: Source,
    connect: Connect,
    on_wait: Callable[[str], None],
    progress: Progress,
    drop_blocked: bool = False,
    left_alone: Collection[date] = (),
) -> Rebuilt:
    """`left_alone` are archived days that are not to be loaded."""
    current = Ledger.of(source)
    aside = Ledger(source, source.project.cache(source.name) / "rebuild")
    if not (days := [day for day in aside.archived_days() if aside.unpruned_crawls(day)]):
        raise PipelineError(
            f"{source.name} has no archive yet. Begin one: pipeline run {source.name}"
        )
    shutil.rmtree(aside.folder, ignore_errors=True)
    try:
        with ParsePool(source, clear_cache=True) as parse_pool:
            validator = DayValidator(aside, parse_pool)
            for done, day in enumerate(days):
                progress("rebuilding", done, len(days))
                validator.validate_if_whole(day, needs_waivers=not drop_blocked)
        if len(damaged := validator.damaged) == len(days):
            raise damaged[days[-1]]
        statuses = [day_status(aside, day) for day in sorted({*days} - {*damaged, *left_alone})]
        with transaction(source.project, connect, on_wait) as connection:
            schema = tables.open_schema(connection, source.name)
            rebuilt = _swap_tables(schema, aside, statuses, damaged, left_alone, drop_blocked)
            loaded = tables.loaded_days(schema)
        for status in rebuilt.statuses:
            (folder := current.folder / str(status.day)).mkdir(parents=True, exist_ok=True)
            current.receipt_path(status.day).unlink(missing_ok=True)
            # Crawl by crawl: the files of an earlier one that is damaged cannot be made again.
            for verdict in (aside.folder / str(status.day)).glob("*/verdict.json"):
                shutil.rmtree(folder / verdict.parent.name, ignore_errors=True)
                shutil.move(verdict.parent, folder)
            share([*folder.glob("*/*.parquet"), *folder.glob("*/*.json")])
        write_receipts(current, rebuilt.statuses + rebuilt.restored, loaded)
        clear_load_failures(source.project, source.name)
    finally:
        shutil.rmtree(aside.folder, ignore_errors=True)
    return rebuilt


def _swap_tables(
    schema: Schema,
    aside: Ledger,
    statuses: list[DayStatus],
    damaged: Collection[date],
    left_alone: Collection[date],
    drop_blocked: bool,
) -> Rebuilt:
    source = aside.source
    by_day = {status.day: status for status in statuses}
    lost = [d for d in tables.loaded_days(schema) if d not in by_day or not by_day[d].loadable]
    kept = [day for day in lost if day not in by_day or _cannot_be_replayed(by_day[day])]
    missing = set(aside.archived_days()).difference(by_day, lost, damaged, left_alone)
    remembered = (day_status(aside, day, include_pruned=True) for day in sorted(missing))
    pruned = [entry for entry in remembered if entry.loadable]
    restored = [entry for entry in pruned if _fits(entry, wanted_layout(aside, statuses))]
    wanted = wanted_layout(aside, statuses + restored)
    layout = _layout_that_keeps_days(schema, wanted, source) if kept else None
    kept = kept if layout else []
    dropped = [day for day in lost if day not in kept]
    receipt = Ledger.of(source).receipt
    dropped += [entry.day for entry in pruned if entry not in restored and receipt(entry.day)]
    if dropped and not drop_blocked:
        raise Blocked(_refusal(source, dropped, by_day))

    statuses = [status for status in statuses if status.day not in kept]
    for day in {*dropped, *(status.day for status in statuses)} if layout else dropped:
        schema.run(
            "clear_day.sql", tables=tables.FACT_TABLES + tables.LOG_TABLES, day=sql_date(day)
        )
    layout = layout or tables.create_tables(
        schema, wanted, high_cardinality_columns(aside, statuses)
    )
    write_days(schema, layout, aside, statuses + restored, since=date.min)
    kept = sorted([*kept, *(entry.day for entry in restored)])
    return Rebuilt(statuses, kept, dropped, restored, sorted(set(damaged).difference(lost)))


def _fits(pruned: DayStatus, wanted: Layout) -> bool:
    assert pruned.loadable and isinstance(pruned.loadable[0], PrunedCrawl)
    columns = pruned.loadable[1].summary.columns
    return pruned.loadable[0].stub.key_choices == wanted.key_choices and all(
        wanted.columns.get(name, column) == column for name, column in columns.items()
    )


def _cannot_be_replayed(status: DayStatus) -> bool:
    return status.latest is not None and status.latest[1].summary.never_archived > 0


def _layout_that_keeps_days(schema: Schema, wanted: Layout, source: Source) -> Layout | None:
    stored = tables.stored_layout(schema)
    try:
        return tables.grow_tables(schema, stored, wanted, source) if stored else None
    except LayoutChanged:
        return None


def _refusal(source: Source, dropped: list[date], by_day: dict[date, DayStatus]) -> str:
    def why(day: date) -> str:
        latest = by_day[day].latest if day in by_day else None
        if latest is None:
            return (
                "its pages are no longer in the archive, and its rows do not fit the new layout. "
                "Keep the key as it was, and give a field a new name with its new type."
            )
        blocker = latest[1].blockers[0]
        return f"{blocker.name}: {blocker.finding} {blocker.fix}".strip()

    return "\n".join(
        [
            f"Nothing was changed: {len(dropped)} loaded days would leave {source.name}.",
            *(f"  {day}  {why(day)}" for day in dropped[:5]),
            "After a redesign, list the old selector behind the new one, so that both still parse.",
            f"To drop those days: pipeline rebuild {source.name} --drop-blocked",
        ]
    )
