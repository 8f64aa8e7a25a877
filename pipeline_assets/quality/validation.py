"""Validates a day, after the earlier days that its baseline needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from pipeline_assets.archive.crawls import STUB, Crawl
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.project.errors import Damaged
from pipeline_assets.project.progress import Progress, no_progress
from pipeline_assets.quality.acceptance import migrate_waiver
from pipeline_assets.quality.baselines import BASELINE_DAYS, HISTORY_DAYS, Baseline, PastCrawl
from pipeline_assets.quality.gate import Gate
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verdicts import Verdict
from pipeline_assets.storage.damage import report, tolerating_damage


@dataclass(frozen=True)
class DayValidator:
    ledger: Ledger
    parse_pool: ParsePool
    progress: Progress = no_progress
    # Crawls to validate again, whatever their verdicts say.
    suspect: frozenset[Crawl] = frozenset()
    # For each day that was looked up, the crawl that represents it.
    _days: dict[date, PastCrawl | None] = field(default_factory=dict)
    # In these, an earlier crawl that still lacks a verdict is damaged.
    _validated: set[date] = field(default_factory=set)
    # The days that cannot be validated again. What was stored for them stands.
    damaged: dict[date, Damaged] = field(default_factory=dict)

    def validate_day(
        self, day: date, baseline: Baseline | None = None
    ) -> tuple[Crawl, Verdict] | None:
        """Validates the day's latest crawl, and any earlier one whose verdict is stale.

        Raises Damaged if the latest cannot be replayed.
        """
        if not (crawls := self.ledger.unpruned_crawls(day)):
            return None
        crawls[-1].check()
        baseline = baseline or self._baseline(day)
        self._days.pop(day, None)
        self._validated.add(day)
        passed: PastCrawl | None = None
        # A crawl is compared with the one before it, so a new verdict outdates the later ones.
        is_outdated = False
        for crawl in crawls[:-1]:
            try:
                verdict = (
                    None if is_outdated or crawl in self.suspect else self._reliable_verdict(crawl)
                )
                if verdict is None:
                    crawl.check()
                    verdict, is_outdated = self._validate(crawl, baseline, passed), True
                found: PastCrawl | None = PastCrawl(crawl, self.ledger.parsed(crawl), verdict)
            except Damaged as damage:
                report(damage)
                found = self._as_stored(crawl)
            if found and found.verdict.passed and found.has_rows:
                passed = found
        return crawls[-1], self._validate(crawls[-1], baseline, passed)

    def validate_if_whole(self, day: date, needs_waivers: bool = True) -> None:
        """Notes a day in `damaged` instead of failing, or of blocking it for a lost acceptance."""
        stored = Ledger.of(self.ledger.source)
        try:
            for crawl in self.ledger.unpruned_crawls(day)[-1:] if needs_waivers else ():
                stored.check_waivers(crawl, stored.verdict(crawl))
            self.validate_day(day)
        except Damaged as damage:
            report(damage)
            self.damaged[day] = damage
            self._days.pop(day, None)

    def stored_baseline(self, day: date) -> Baseline:
        """From the verdicts that there are, without validating any day."""
        return self._look_back(day)[0]

    def _reliable_verdict(self, crawl: Crawl) -> Verdict | None:
        verdict = self.ledger.verdict(crawl)
        is_whole = verdict and self.ledger.has_whole_files(crawl, verdict)
        return verdict if is_whole and not self.ledger.stale_reason(crawl, verdict) else None

    def _validate(self, crawl: Crawl, baseline: Baseline, passed: PastCrawl | None) -> Verdict:
        ledger = self.ledger
        before = ledger.verdict(crawl)
        migrate_waiver(ledger.source, crawl)
        ledger.revoke(crawl)
        try:
            verdict = Gate(ledger, self.parse_pool, self.progress).verdict(crawl, baseline, passed)
        except Damaged:
            self.parse_pool.abandon()
            # It cannot be made again, and its digest still binds it to its rows.
            if before:
                before.write(ledger.verdict_path(crawl))
            raise
        ledger.record(crawl, verdict)
        return verdict

    def _baseline(self, day: date) -> Baseline:
        while True:
            baseline, unchecked = self._look_back(day)
            if not unchecked:
                return baseline
            for earlier in reversed(unchecked):
                self.validate_if_whole(earlier)

    def _look_back(self, day: date) -> tuple[Baseline, list[date]]:
        """Also the days that lack a verdict, newest first, as far back as a week of passed ones."""
        passed: list[PastCrawl] = []
        blocked: list[PastCrawl] = []
        unchecked: list[date] = []
        has_gap = False
        for earlier in (d for d in reversed(self.ledger.archived_days()) if d < day):
            if len(passed) == HISTORY_DAYS:
                break
            try:
                found = self._representative_crawl(earlier)
            except _Unchecked:
                unchecked += [earlier] * (len(passed) < BASELINE_DAYS)
                continue
            if not (found and found.has_rows) and _is_gap_open(passed):
                has_gap |= Ledger.of(self.ledger.source).receipt_path(earlier).exists()
            if found and found.verdict.passed:
                passed.append(found)
            elif found and found.has_rows and not passed:
                blocked.append(found)
        return Baseline(tuple(passed), tuple(blocked), has_gap), unchecked

    def _representative_crawl(self, day: date) -> PastCrawl | None:
        """The day's last crawl that passed, or else its last."""
        if day not in self._days:
            found = None
            for past in self._checked_crawls(day):
                if past.verdict.passed or not found:
                    found = past
                if past.verdict.passed:
                    break
            self._days[day] = found
        return self._days[day]

    def _checked_crawls(self, day: date) -> Iterator[PastCrawl]:
        """Newest first."""
        crawls = self.ledger.unpruned_crawls(day)
        if not crawls and (pruned := self.ledger.remembered_crawls(day)):
            yield from filter(None, map(self._as_stored, pruned))
        elif not crawls or day in self.damaged:
            archive = self.ledger.source.project.archive(self.ledger.source.name)
            folders = sorted((archive / str(day)).glob("[0-9]*/"), reverse=True)
            stored = filter(None, (self._as_stored(Crawl(folder)) for folder in folders))
            for past in stored:
                if crawls:
                    yield past
                elif self._is_loaded(past.crawl):
                    if not (stub := past.crawl.folder / STUB).exists():
                        report(Damaged(stub))
                    yield past
        else:
            for crawl in reversed(crawls):
                if current := self._if_current(crawl):
                    yield current
                elif crawl == crawls[-1] or day not in self._validated:
                    raise _Unchecked
                else:
                    yield from filter(None, [self._as_stored(crawl)])

    def _if_current(self, crawl: Crawl) -> PastCrawl | None:
        if (verdict := self.ledger.verdict(crawl)) is None:
            if self.ledger == Ledger.of(self.ledger.source) and self._is_loaded(crawl):
                report(Damaged(self.ledger.verdict_path(crawl), Verdict.FIX))
            return None
        if verdict.waiver:
            with tolerating_damage():
                self.ledger.check_waivers(crawl, verdict)
        with tolerating_damage():
            if self._is_current(crawl, verdict) and self.ledger.has_whole_files(crawl, verdict):
                return PastCrawl(crawl, self.ledger.parsed(crawl), verdict)
        return None

    def _as_stored(self, crawl: Crawl) -> PastCrawl | None:
        """For a crawl that cannot be replayed, whatever has changed since it was checked."""
        # Not `self.ledger`, which in a rebuild has only what could be made again.
        stored = Ledger.of(self.ledger.source)
        if (verdict := stored.verdict(crawl)) is None:
            return None
        has_rows = stored.has_whole_files(crawl, verdict)
        return PastCrawl(crawl, stored.parsed(crawl), verdict, has_rows)

    def _is_loaded(self, crawl: Crawl) -> bool:
        receipt = Ledger.of(self.ledger.source).receipt(crawl.day)
        return receipt is not None and receipt.crawl == crawl.id

    def _is_current(self, crawl: Crawl, verdict: Verdict) -> bool:
        """After an edit, a day that passed is still in the table; a blocked one may now pass."""
        same_rules = verdict.rules == self.ledger.source.config_digest
        return (verdict.passed or same_rules) and verdict.archive_fingerprint == crawl.fingerprint()


def _is_gap_open(since: list[PastCrawl]) -> bool:
    """A lost day's keys are doubted for a week, by the days that were checked without it."""
    readable = [past.verdict for past in since if past.has_rows]
    return len(readable) < BASELINE_DAYS and all(v.summary.unfinished for v in readable)


class _Unchecked(Exception):
    pass
