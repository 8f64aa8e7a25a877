"""Blocking checks that a user has defined on `parsed_records`.

Dagster stops the load step that follows a failed one. This closes the other ways to load the day.
"""

from dataclasses import replace
from functools import cache, partial

from pipeline_assets.defs.compat import unpassed_checks
from pipeline_assets.defs.scope import PARSED_RECORDS, RECORDS
from pipeline_assets.defs.step import Step
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.warehouse.load_gate import DayStatus, day_status


def vetoed_days(step: Step) -> list[DayStatus]:
    """The days that would load, but that such a check did not pass when they were last parsed."""
    key = step.scope.key(step.source.name, PARSED_RECORDS)
    unpassed_in = cache(partial(unpassed_checks, step.context.instance))
    this_run, vetoed = step.context.run.run_id, []
    for day in step.days if step.scope.is_merged else ():
        parsed = step.events.latest(PARSED_RECORDS, day)
        if not parsed or (parsed.run_id == this_run and step.asset == RECORDS):
            continue
        names = [
            check.name
            for check, is_unpassed in unpassed_in(parsed.run_id).items()
            if check.asset_key == key and check.name not in step.source.spec.check_descriptions
            # A run that goes on from a failure may have passed it since.
            if is_unpassed and unpassed_in(this_run).get(check, True)
        ]
        if names and (status := day_status(Ledger.of(step.source), day)).loadable:
            reason = f"it has not passed the check `{names[0]}`"
            vetoed.append(replace(status, loadable=None, stale_reason=reason))
    return vetoed
