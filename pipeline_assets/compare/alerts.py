"""A comparison's news of today: its watches, and the checks that have begun to warn."""

from collections.abc import Sequence
from datetime import date

from pipeline_assets.alerts.channels import concealed, never_failing
from pipeline_assets.alerts.derived_alerts import alerting
from pipeline_assets.alerts.state import Alert, State
from pipeline_assets.alerts.watches import ROWS_LISTED, Rows, Watches, rows_of
from pipeline_assets.compare.comparison import Comparison
from pipeline_assets.compare.spec import WATCHED_COLUMNS
from pipeline_assets.sources.derived import CheckResult, RunOptions
from pipeline_assets.warehouse.connection import transaction
from pipeline_assets.warehouse.source_schema import Schema, sql_date


def send_news(
    comparison: Comparison, day: date, results: Sequence[CheckResult], options: RunOptions
) -> None:
    if not (comparison.alerts or comparison.spec.watch):
        return
    with never_failing(comparison.name, options.say), alerting(comparison, options.say) as state:
        failed = [check for check in results if not check.passed]
        if news := [f"{c.name}: {c.finding}" for c in failed if c.name not in state.warned]:
            body = "\n".join([f"{day} was compared, with warnings.", *news])
            state.outbox.append(
                Alert(kind="warning", title=f"{comparison.name} has warnings", body=body)
            )
        state.warned = {check.name: day for check in failed}
        if comparison.spec.watch and (digest := _watch_digest(comparison, day, state, options)):
            for shop in comparison.spec.sources:
                digest.body = concealed(comparison.source(shop), digest.body)
            if not comparison.alerts:
                options.say(f"{digest.title}\n{digest.body}")
            state.outbox.append(digest)


def _watch_digest(
    comparison: Comparison, day: date, state: State, options: RunOptions
) -> Alert | None:
    watches = Watches(comparison.name, comparison.spec.watch, WATCHED_COLUMNS, options.say)
    with transaction(comparison.project, options.connect, options.say) as connection:
        schema = Schema(connection, comparison.name)
        schema.run("watched_offers.sql", day=sql_date(day))

        def matching(condition: str, is_new: bool) -> Rows:
            values = {"condition": condition, "is_new": is_new, "limit": ROWS_LISTED}
            return rows_of(connection, schema.render("offer_watch.sql", None, **values))

        # A condition that fails would undo an open transaction.
        connection.commit()
        digest = watches.digest(state, day, "", matching)
        connection.begin()
        schema.run("remember_offers.sql", day=sql_date(day))
    return digest
