"""A project's comparisons and exports, and when the tables that they read are ready for them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pkgutil import resolve_name
from zoneinfo import ZoneInfo

from pipeline_assets.project.errors import SourceError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.cron import cron_line, next_tick
from pipeline_assets.sources.derived import Derived
from pipeline_assets.sources.source import Source

# By folder, in the order in which they run. Only a project that has the folder imports one.
_LOADERS = {
    "comparisons": "compare.comparison:load_comparisons",
    "exports": "exports.export:load_exports",
}


@dataclass(frozen=True)
class DerivedAssets:
    """The valid ones by name, in the order in which they run, and what is wrong with the others."""

    items: dict[str, Derived]
    broken: dict[str, SourceError]

    def only(self, names: Collection[str]) -> "DerivedAssets":
        return DerivedAssets(
            {name: item for name, item in self.items.items() if name in names},
            {name: error for name, error in self.broken.items() if name in names},
        )


def load_derived(project: Project) -> DerivedAssets:
    found = DerivedAssets({}, {})
    for folder, loader in _LOADERS.items():
        if (project.root / folder).is_dir():
            items, broken = resolve_name(f"pipeline_assets.{loader}")(project)
            found.items.update((item.name, item) for item in items)
            found.broken.update(broken)
    return found


def awaited(
    item: Derived,
    day: date,
    sources: Collection[Source],
    others: Collection[Derived],
    running: Collection[str],
    now: datetime,
) -> list[str]:
    """Those among what `item` reads whose run for that day is still to come, or to end."""
    from pipeline_assets.quality.failures import last_failure

    names = [
        source.name
        for source in sources
        if source.name in item.reads and _is_awaited(source, day, source.name in running, now)
    ]
    for other in others:
        if other.name in item.reads and other.name != item.name and other.enabled:
            failure = last_failure(other.project, other.name)
            is_owed = day in other.pending() and not (failure and day in failure.days)
            if is_owed or other.name in running or awaited(other, day, sources, (), running, now):
                names.append(other.name)
    return names


def _is_awaited(source: Source, day: date, is_running: bool, now: datetime) -> bool:
    """A source that is blocked, has failed, or is overdue and not running holds nothing up."""
    from pipeline_assets.quality.health import GRACE
    from pipeline_assets.quality.ledger import Ledger

    spec, ledger = source.spec, Ledger.of(source)
    if ledger.receipt(day):
        return False
    midnight = datetime.combine(day, datetime.min.time(), ZoneInfo(spec.timezone))
    line = cron_line(spec.schedule, source.name)
    tick = next_tick(line, spec.timezone, midnight - timedelta(seconds=1))
    if not source.is_scheduled or source.day_of(tick) != day:
        return is_running and day == source.day_of(now)
    if is_running:
        return True
    verdicts = [ledger.verdict(crawl) for crawl in ledger.crawls(day)[-1:]]
    is_blocked = any(verdict and not verdict.passed for verdict in verdicts)
    return not is_blocked and now < tick + timedelta(seconds=spec.splay) + GRACE
