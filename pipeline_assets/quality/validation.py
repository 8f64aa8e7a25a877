"""Validates a day, after the earlier days that its baseline needs."""

from dataclasses import dataclass, field
from datetime import date

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.project.progress import Progress, no_progress
from pipeline_assets.quality.acceptance import migrate_waiver
from pipeline_assets.quality.baselines import BASELINE_DAYS, HISTORY_DAYS, Baseline, PastCrawl
from pipeline_assets.quality.gate import Gate
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verdicts import Verdict


@dataclass(frozen=True)
class DayValidator:
    ledger: Ledger
    parse_pool: ParsePool
    progress: Progress = no_progress
    # For each day that was looked up, the crawl that represents it.
    _days: dict[date, PastCrawl | None] = field(default_factory=dict)

    def validate_day(self, day: date) -> tuple[Crawl, Verdict] | None:
        """Validates the day's latest crawl, and any earlier one whose verdict is stale."""
        if not (crawls := self.ledger.crawls(day)):
            return None
        ledger, baseline = self.ledger, self._baseline(day)
        self._days.pop(day, None)
        passed: PastCrawl | None = None
        # A crawl is compared with the one before it, so a new verdict outdates the later ones.
        is_outdated = False
        for crawl in crawls:
            verdict = ledger.verdict(crawl)
            is_outdated |= crawl == crawls[-1] or bool(ledger.stale_reason(crawl, verdict))
            if is_outdated or verdict is None:
                migrate_waiver(ledger.source, crawl)
                ledger.revoke(crawl)
                gate = Gate(ledger, self.parse_pool, self.progress)
                verdict = gate.verdict(crawl, baseline, passed)
                ledger.record(crawl, verdict)
            if verdict.passed:
                passed = PastCrawl(crawl, ledger.parsed(crawl), verdict)
        assert verdict
        return crawls[-1], verdict

    def _baseline(self, day: date) -> Baseline:
        while True:
            baseline, unchecked = self._look_back(day)
            if not unchecked:
                return baseline
            for earlier in reversed(unchecked):
                self.validate_day(earlier)

    def _look_back(self, day: date) -> tuple[Baseline, list[date]]:
        """Also the days that lack a verdict, newest first, as far back as a week of passed ones."""
        passed: list[PastCrawl] = []
        blocked: list[PastCrawl] = []
        unchecked: list[date] = []
        for earlier in (d for d in reversed(self.ledger.archived_days()) if d < day):
            if len(passed) == HISTORY_DAYS:
                break
            try:
                found = self._representative_crawl(earlier)
            except _Unchecked:
                unchecked += [earlier] * (len(passed) < BASELINE_DAYS)
                continue
            if found and found.verdict.passed:
                passed.append(found)
            elif found and not passed:
                blocked.append(found)
        return Baseline(tuple(passed), tuple(blocked)), unchecked

    def _representative_crawl(self, day: date) -> PastCrawl | None:
        """The day's last crawl that passed, or else its last."""
        if day not in self._days:
            found = None
            for crawl in reversed(self.ledger.remembered_crawls(day)):
                verdict = self.ledger.verdict(crawl)
                if verdict is None or not self._is_current(crawl, verdict):
                    raise _Unchecked
                if verdict.passed or not found:
                    found = PastCrawl(crawl, self.ledger.parsed(crawl), verdict)
                if verdict.passed:
                    break
            self._days[day] = found
        return self._days[day]

    def _is_current(self, crawl: Crawl, verdict: Verdict) -> bool:
        """After an edit, a day that passed is still in the table; a blocked one may now pass."""
        same_rules = verdict.rules == self.ledger.source.config_digest
        return (verdict.passed or same_rules) and verdict.archive_fingerprint == crawl.fingerprint()


class _Unchecked(Exception):
    pass
