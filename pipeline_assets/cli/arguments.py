"""From what was typed to sources and days."""

from datetime import date, timedelta
from pathlib import Path

from pipeline_assets.compare.comparison import Comparison
from pipeline_assets.derived import DerivedAssets, load_derived
from pipeline_assets.project.errors import SourceError, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.base_model import suggestion
from pipeline_assets.sources.derived import Derived, derived_files, today_in
from pipeline_assets.sources.loader import (
    Catalogue,
    load_catalogue,
    load_source,
    no_sources,
    source_files,
)
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.format import check_format

# Thirty years.
_MAX_DAYS = 11_000


def current_project() -> Project:
    project = Project.current()
    check_format(project)
    return project


def choose_source(name: str) -> Source:
    project = current_project()
    if name not in (path.stem for path in source_files(project)):
        for path in derived_files(project):
            if path.stem == name:
                raise UsageError(
                    f"`{name}` is in {path.parent.name}/, and this command takes a source: "
                    "name one that it reads, or use `pipeline query`."
                )
    return load_source(project, name)


def choose_sources(names: list[str]) -> Catalogue:
    """The named sources, or all of them."""
    project = current_project()
    catalogue = Catalogue([], {}) if names else load_catalogue(project)
    for name in dict.fromkeys(names):
        try:
            catalogue.sources.append(load_source(project, name))
        except SourceError as error:
            catalogue.broken[name] = error
    if not catalogue.sources and not catalogue.broken:
        raise no_sources(project)
    return catalogue


def choose_assets(names: list[str]) -> tuple[Catalogue, DerivedAssets]:
    """The named sources, comparisons and exports, or all of them."""
    project = current_project()
    derived = load_derived(project)
    if not names:
        return choose_sources([]), derived
    sources = {path.stem for path in source_files(project)}
    stems = {
        written: path.stem
        for path in derived_files(project)
        if path.stem not in sources
        for written in (path.stem, path.name, f"{path.parent.name}/{path.name}")
    }
    others = [name for name in names if name not in stems]
    for name in others if stems else ():
        if Path(name).stem not in sources:
            hint = suggestion(name, sorted({*sources, *stems.values()}))
            raise UsageError(f"There is no source, comparison or export `{name}`. {hint}")
    chosen = derived.only({stems[name] for name in names if name in stems})
    return choose_sources(others) if others else Catalogue([], {}), chosen


def choose_stored(names: list[str]) -> tuple[Catalogue, list[Comparison]]:
    """The named sources and comparisons, or all of them: whatever has files in data/archive."""
    catalogue, derived = choose_assets(names)
    comparisons = [item for item in derived.items.values() if isinstance(item, Comparison)]
    if names:
        catalogue.broken.update(derived.broken)
        for item in derived.items.values():
            if item not in comparisons:
                raise UsageError(f"The {item.kind} {item.name} stores nothing. Name a source.")
    return catalogue, comparisons


def choose_days(
    source: Source | Derived, day: str | None, first: str | None, last: str | None
) -> list[date]:
    if day and (first or last):
        raise UsageError("Give either --day, or --from and --to.")
    if last and not first:
        raise UsageError("--to needs a --from.")
    begin = choose_day(source, day or first or "today")
    end = choose_day(source, day or last or "today")
    if begin > end:
        raise UsageError(f"--from {begin} is after --to {end}. Swap them.")
    if (today_in(_timezone(source)) - begin).days > _MAX_DAYS:
        raise UsageError(f"{begin} is over {_MAX_DAYS:,} days ago. Check the year.")
    return [begin + timedelta(days=offset) for offset in range((end - begin).days + 1)]


def choose_day(source: Source | Derived, written: str) -> date:
    today = today_in(_timezone(source))
    words = {"today": today, "yesterday": today - timedelta(days=1)}
    try:
        day = words.get(written.lower()) or date.fromisoformat(written.replace("/", "-"))
    except ValueError:
        raise UsageError(f"`{written}` is not a day. Write it as {today}.") from None
    if day > today:
        raise UsageError(f"{day} has not begun in {_timezone(source)}, where it is {today}.")
    return day


def _timezone(source: Source | Derived) -> str:
    return source.spec.timezone if isinstance(source, Source) else source.timezone
