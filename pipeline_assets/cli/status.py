"""`pipeline status`."""

import orjson

from pipeline_assets.cli.arguments import choose_sources, current_project
from pipeline_assets.cli.output import print_table, say, warn
from pipeline_assets.crawl.clock import future_days_notice
from pipeline_assets.quality.health import Health, health_of
from pipeline_assets.quality.missing_days import lost_days_notice, orphan_notices


def show_status(names: list[str], days: int, as_json: bool) -> None:
    catalogue = choose_sources(names)
    healths = [health_of(source, days) for source in catalogue.sources]
    notices = [] if names else orphan_notices(current_project())
    for source in catalogue.sources:
        notices += [future_days_notice(source), lost_days_notice(source)]
    for notice in filter(None, notices):
        warn(notice)
    if as_json:
        broken = [{"source": name, "error": str(error)} for name, error in catalogue.broken.items()]
        print(orjson.dumps([*healths, *broken], option=orjson.OPT_INDENT_2).decode())
        return
    for health in healths:
        print_health(health)
    for error in catalogue.broken.values():
        warn(str(error))


def print_health(health: Health) -> None:
    fetched_at = health.last_fetched_at
    newest = (
        f"; the newest loaded crawl began {fetched_at:%Y-%m-%d %H:%M} UTC" if fetched_at else ""
    )
    say(f"{health.source}: {health.freshness}{newest}")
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
