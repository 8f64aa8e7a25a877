"""What needs attention in a comparison or an export. `status` and the report both ask here."""

from collections.abc import Iterator

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.compare.comparison import Comparison
from pipeline_assets.quality import problems
from pipeline_assets.quality.failures import last_failure
from pipeline_assets.quality.problems import Problem
from pipeline_assets.sources.derived import Derived


def derived_problems(item: Derived) -> list[Problem]:
    """Gravest first. A paused one has none."""
    if not item.enabled:
        return []
    failure = last_failure(item.project, item.name)
    found = [problems.failed(f"The {item.kind} {item.name}", failure)] if failure else []
    return [*found, *(_of_comparison(item) if isinstance(item, Comparison) else ())]


def _of_comparison(comparison: Comparison) -> Iterator[Problem]:
    project, name, days = comparison.project, comparison.name, comparison.days()
    if not days:
        detail = f"To compare today: pipeline run {name}"
        yield Problem("never loaded", f"{name} has compared no day yet", detail)
        return
    # Today is pending from midnight, but has nothing new before a shop is crawled.
    crawled = {day for shop in comparison.reads for day in day_folders(project.archive(shop))}
    behind = sorted(day for day in comparison.pending() if day >= days[-1] and day in crawled)
    if not project.warehouse.exists():
        yield problems.no_warehouse(project, name)
    elif behind:
        detail = (
            f"It shows {days[-1]}, and its shops' rows or its own files have changed since it ran. "
            f"To compare them: {problems.run_command(name, behind)}"
        )
        yield Problem("stale", f"{name} is out of date", detail)
    if warnings := comparison.warnings(days[-1]):
        yield problems.warned(name, days[-1], [f"{w.name}: {w.finding}" for w in warnings])
