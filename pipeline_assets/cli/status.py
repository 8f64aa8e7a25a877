"""`pipeline status`."""

from collections.abc import Iterable
from textwrap import indent

import orjson

from pipeline_assets.cli.arguments import choose_assets, current_project
from pipeline_assets.cli.output import print_table, say, warn
from pipeline_assets.crawl.clock import future_days_notice
from pipeline_assets.quality.health import Health, health_of
from pipeline_assets.quality.missing_days import lost_days_notice, orphan_notices
from pipeline_assets.quality.problems import Problem
from pipeline_assets.report.derived_health import derived_problems


def show_status(names: list[str], days: int, as_json: bool) -> None:
    catalogue, derived = choose_assets(names)
    healths = [health_of(source, days) for source in catalogue.sources]
    made = [(item, derived_problems(item)) for item in derived.items.values()]
    broken = catalogue.broken | derived.broken
    notices = [] if names else orphan_notices(current_project())
    for source in catalogue.sources:
        notices += [future_days_notice(source), lost_days_notice(source)]
    for notice in filter(None, notices):
        warn(notice)
    if as_json:
        entries = [
            *healths,
            *({item.kind: item.name, "problems": found} for item, found in made),
            *({"source": name, "error": str(error)} for name, error in broken.items()),
        ]
        print(orjson.dumps(entries, option=orjson.OPT_INDENT_2).decode())
        return
    for health in healths:
        _print_health(health)
    for item, found in made:
        say(f"{item.name}: {found[0].kind if found else 'ok' if item.enabled else 'paused'}")
        _print_problems(found)
    for error in broken.values():
        warn(str(error))


def _print_health(health: Health) -> None:
    fetched_at = health.last_fetched_at
    newest = (
        f"; the newest loaded crawl began {fetched_at:%Y-%m-%d %H:%M} UTC" if fetched_at else ""
    )
    say(f"{health.source}: {health.status}{newest}")
    _print_problems(health.problems)
    if health.days:
        print_table(
            ["day", "verdict", "rows", "quarantined", "loaded", "failed checks"],
            (
                (
                    day.day,
                    day.verdict + ", not loaded" * day.awaits_load,
                    day.rows,
                    day.quarantined,
                    day.loaded_rows,
                    [*day.failed_checks],
                )
                for day in health.days
            ),
        )
    say()


def _print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(indent(f"{problem.title}.\n{indent(problem.detail, '  ')}", "  "))
