"""Blocking checks that a user has defined on `parsed_records`.

Within one run, Dagster stops the load by itself. This keeps a later run from going round them.
"""

from datetime import date
from functools import cache, partial

from pipeline_assets.defs.compat import unpassed_checks
from pipeline_assets.defs.scope import PARSED_RECORDS
from pipeline_assets.defs.step import Step


def vetoes(step: Step) -> dict[date, str]:
    """Why each day may not load, by the run that last parsed it."""
    if not step.scope.is_merged:
        return {}
    key = step.scope.key(step.source.name, PARSED_RECORDS)
    unpassed_in = cache(partial(unpassed_checks, step.context.instance))
    this_run, reasons = step.context.run.run_id, {}
    for day in step.days:
        parsed = step.events.latest(PARSED_RECORDS, day)
        if not parsed or parsed.run_id == this_run:
            continue
        # A run that goes on from a failure has the last word on the checks that it repeats.
        for check, is_unpassed in (unpassed_in(parsed.run_id) | unpassed_in(this_run)).items():
            is_built_in = check.name in step.source.spec.check_descriptions
            if is_unpassed and check.asset_key == key and not is_built_in:
                reasons[day] = f"it has not passed the check `{check.name}`"
    return reasons
