"""A run's alerts, heartbeats and record of failure. Nothing here can fail the run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from pipeline_assets.alerts import incidents
from pipeline_assets.alerts.channels import Say, concealed, never_failing, raising, send_outbox
from pipeline_assets.alerts.state import Alert, Cause, State
from pipeline_assets.alerts.warning_alerts import warning_digest
from pipeline_assets.alerts.watches import watch_digest
from pipeline_assets.project.errors import Blocked, PipelineError
from pipeline_assets.quality.failures import (
    BACKFILL,
    Failure,
    clear_failure,
    last_failure,
    record_failure,
)
from pipeline_assets.quality.health import health_of
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.problems import run_command
from pipeline_assets.sources.source import Source
from pipeline_assets.warehouse.load_gate import CheckedCrawl, DayStatus


@dataclass(frozen=True)
class RunAlerts:
    source: Source
    # Empty if it failed before Dagster knew of it.
    run_id: str
    days: Sequence[date]
    # When the run began, so that one which passes midnight is no backfill.
    today: date
    loads: bool
    say: Say
    # Dagster's id, if the run is part of a backfill.
    backfill: str = ""

    def started(self) -> None:
        self._ping("/start", "")

    def stopped(self) -> None:
        """Whoever stopped it knows, so only the monitor is told."""
        self._ping("/fail", "The run was stopped.")

    def ended(
        self, statuses: Sequence[DayStatus], error: Exception | None, is_at_load: bool = False
    ) -> None:
        # After any error but a blocked day, the statuses may be of days that were never loaded.
        committed = self.loads and (error is None or isinstance(error, Blocked))
        sound = (status for status in statuses if committed and not status.is_refused)
        loaded = {status.day: status.loadable for status in sound if status.loadable}
        with never_failing(self.source.name, self.say):
            if error and not isinstance(error, Blocked):
                self._record_failure(self._account(error), is_at_load)
            elif self.loads and statuses:
                self._clear_failures(max(status.day for status in statuses))
        if self.today in loaded:
            self._ping("", _loaded(loaded[self.today]))
        elif error:
            self._ping("/fail", self._account(error))
        if not incidents.has_channels(self.source) and not self.source.spec.watch:
            return
        with never_failing(self.source.name, self.say), raising(self.source) as state:
            self._note_loads(state, loaded)
            if digest := warning_digest(self.source.name, state, loaded):
                digest.body = self._with_link(digest.body)
                state.outbox.append(digest)
            if isinstance(error, Blocked):
                self._note_trouble(state, [s.day for s in statuses if s.is_refused], error)
            elif error:
                self._note_trouble(state, self.days, error)
            if self.today in loaded and self.source.spec.watch:
                self._note_watched(state, loaded[self.today])
        with never_failing(self.source.name, self.say):
            send_outbox(self.source.project, self.source.name, self.say)

    def _record_failure(self, account: str, is_at_load: bool) -> None:
        source, days = self.source, (min(self.days), max(self.days))
        subject = source.name if self.today <= days[-1] else f"{source.name}.{BACKFILL}"
        failure = Failure(message=concealed(source, account), days=days, is_at_load=is_at_load)
        record_failure(source.project, subject, failure)

    def _clear_failures(self, newest: date) -> None:
        """This run got as far as the gate. If a day is blocked, its verdict says so."""
        project, name = self.source.project, self.source.name
        if (failure := last_failure(project, name)) and failure.days[-1] <= newest:
            clear_failure(project, name)
        # Days of the backfill that this run leaves out still show as not loaded.
        failure = last_failure(project, backfill := f"{name}.{BACKFILL}")
        if failure and failure.days[0] <= max(self.days) and min(self.days) <= failure.days[-1]:
            clear_failure(project, backfill)

    def _note_loads(self, state: State, loaded: dict[date, CheckedCrawl]) -> None:
        if not loaded:
            return
        name, newest = self.source.name, max(loaded)
        over: list[Cause] = [cause for cause, day in state.incident.items() if day <= newest]
        over.append("broken")
        if "stale" in state.incident and health_of(self.source, 0).freshness != "stale":
            over.append("stale")
        incidents.end(state, name, over, self._with_link(_loaded(loaded[newest])))
        left = [day for day in state.unloaded_days if day not in loaded]
        if state.unloaded_days and not left:
            body = self._with_link(_loaded(loaded[state.unloaded_days[-1]]))
            title = f"{name}'s backfill has recovered"
            state.outbox.append(Alert(kind="success", title=title, body=body))
        state.unloaded_days = left

    def _note_trouble(self, state: State, days: Sequence[date], error: Exception) -> None:
        name, body = self.source.name, self._with_link(self._account(error))
        is_blocked = isinstance(error, Blocked)
        what = "is blocked" if is_blocked else "has failed"
        if (last := max(days)) >= min([self.today, *state.incident.values()]):
            cause: Cause = "blocked" if is_blocked else "failed"
            incidents.begin(state, cause, last, f"{name} {what}", body)
            return
        # A day with nothing archived will never load, so it would keep the incident open.
        ledger = Ledger.of(self.source)
        days = [day for day in days if ledger.crawls(day)] or [last]
        if set(days).difference(state.unloaded_days):
            # A backfill may have a run for each day, and gets one alert.
            if not self.backfill or self.backfill != state.failed_backfill:
                title = f"{name}'s backfill {what}"
                state.outbox.append(Alert(kind="failure", title=title, body=body))
            state.unloaded_days = sorted({*state.unloaded_days, *days})
            state.failed_backfill = self.backfill

    def _note_watched(self, state: State, checked: CheckedCrawl) -> None:
        if digest := watch_digest(self.source, checked[0], state, self.say):
            if not self.source.spec.alerts:
                self.say(concealed(self.source, f"{digest.title}\n{digest.body}"))
            digest.body = self._with_link(digest.body)
            state.outbox.append(digest)

    def _account(self, error: Exception) -> str:
        if isinstance(error, Blocked):
            return str(error)
        cause = str(error) if isinstance(error, PipelineError) else repr(error)
        return f"{cause}\nTo try again: {run_command(self.source.name, self.days)}"

    def _with_link(self, text: str) -> str:
        link = f"{self.source.project.ui_url}/runs/{self.run_id}"
        return f"{text}\n\nRun: {link}" if self.run_id else text

    def _ping(self, signal: Literal["/start", "", "/fail"], text: str) -> None:
        if self.source.spec.heartbeat and self.loads and self.today in self.days:
            from pipeline_assets.alerts.heartbeat import ping

            with never_failing(self.source.name, self.say):
                ping(self.source, signal, self.run_id, text, self.say)


def _loaded(checked: CheckedCrawl) -> str:
    crawl, verdict = checked
    return f"{crawl.day}: {verdict.label} and loaded, {verdict.summary.rows:,} rows."
