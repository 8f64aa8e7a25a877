"""Blocking checks that a user has defined on `parsed_records`.

Dagster stops the load step that follows a failed one. This closes the other ways to load the day.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from functools import cache, partial

from pipeline_assets.defs.compat import unpassed_checks
from pipeline_assets.defs.events import Events
from pipeline_assets.defs.scope import PARSED_RECORDS
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.warehouse.load_gate import DayStatus, day_status


def vetoed_days(
    events: Events,
    source: Source,
    days: Iterable[date],
    this_run: str = "",
    has_waited: bool = False,
) -> list[DayStatus]:
    """The days that would load, but that such a check did not pass when they were last parsed.

    `has_waited` says that Dagster has held the caller back for the checks of `this_run`.
    """
    key, vetoed = events.scope.key(source.name, PARSED_RECORDS), []
    unpassed_in = cache(partial(unpassed_checks, events.instance))
    for day in days if events.scope.is_merged else ():
        parsed = events.latest(PARSED_RECORDS, day)
        if not parsed or (parsed.run_id == this_run and has_waited):
            continue
        names = [
            check.name
            for check, is_unpassed in unpassed_in(parsed.run_id).items()
            if check.asset_key == key and check.name not in source.spec.check_descriptions
            # A run that goes on from a failure may have passed it since.
            if is_unpassed and (not this_run or unpassed_in(this_run).get(check, True))
        ]
        if names and (status := day_status(Ledger.of(source), day)).loadable:
            reason = f"it has not passed the check `{names[0]}`"
            vetoed.append(replace(status, loadable=None, stale_reason=reason))
    return vetoed
