"""What the stored verdicts allow for a day. Whoever loads has to go through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from textwrap import indent

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.records import check_sizes
from pipeline_assets.project.errors import Blocked, Damaged, PipelineError
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verdicts import Verdict
from pipeline_assets.sources.source import Source

_DAYS_EXPLAINED = 3
CheckedCrawl = tuple[Crawl, Verdict]


@dataclass(frozen=True)
class DayStatus:
    day: date
    # The day's latest crawl, and the latest that passed, if their verdicts hold.
    latest: CheckedCrawl | None = None
    loadable: CheckedCrawl | None = None
    stale_reason: str = ""
    # The day cannot be checked again until the file that `stale_reason` names is restored.
    is_damaged: bool = False

    @property
    def is_stale(self) -> bool:
        """Whether checking it again would help."""
        return bool(self.stale_reason) and not self.is_damaged

    @property
    def is_refused(self) -> bool:
        return bool(self.stale_reason) or (self.latest is not None and not self.latest[1].passed)


def day_status(ledger: Ledger, day: date, *, include_pruned: bool = False) -> DayStatus:
    latest = passed = None
    crawls = ledger.unpruned_crawls(day)
    for crawl in reversed(crawls or (ledger.remembered_crawls(day) if include_pruned else [])):
        verdict = ledger.verdict(crawl)
        try:
            crawl.manifest()
            if (reason := ledger.stale_reason(crawl, verdict)) and crawls and not latest:
                crawl.check()
                check_sizes(crawl.archive, crawl.entries())
        except Damaged as damage:
            return DayStatus(day, latest, passed, "" if latest else str(damage), not latest)
        if reason or verdict is None:
            return DayStatus(day, latest, passed, stale_reason="" if latest else reason)
        latest = latest or (crawl, verdict)
        if verdict.passed and (not passed or verdict.summary.rows > passed[1].summary.rows):
            passed = (crawl, verdict)
            if not _may_have_expired(crawl, verdict):
                break
    return DayStatus(day, latest, passed)


def passed_crawls(ledger: Ledger, day: date, shown: str, digest: str) -> list[CheckedCrawl]:
    """The crawls that passed by the same rules as the loaded one, which has that id and digest.

    Oldest first, pruned or not. There are none if the loaded one's verdict is gone.
    """
    stored = ((crawl, ledger.verdict(crawl)) for crawl in ledger.all_crawls(day))
    passed = [(crawl, verdict) for crawl, verdict in stored if verdict and verdict.passed]
    rules = [v.rules for c, v in passed if (c.id, v.summary.rows_digest) == (shown, digest)]
    return [
        (crawl, verdict)
        for crawl, verdict in passed
        if verdict.rules in rules and (crawl.id == shown or not ledger.mismatch(crawl, verdict))
    ]


def _may_have_expired(crawl: Crawl, verdict: Verdict) -> bool:
    """A delta removes nothing, not even what an earlier crawl of its own day found."""
    manifest = crawl.manifest()
    return manifest.kind == "delta" and (verdict.summary.rows == 0 or manifest.absent > 0)


def raise_if_blocked(source: Source, statuses: Sequence[DayStatus]) -> None:
    refused = [status for status in statuses if status.is_refused]
    lines = [_explanation(source, status) for status in refused[:_DAYS_EXPLAINED]]
    if others := refused[_DAYS_EXPLAINED:]:
        lines.append(f"Also blocked: {', '.join(str(status.day) for status in others)}")
    if lines:
        kind = PipelineError if all(status.is_damaged for status in refused) else Blocked
        raise kind("\n".join(lines))


def _explanation(source: Source, status: DayStatus) -> str:
    if status.is_damaged:
        return f"{source.name} {status.day} was not loaded: {status.stale_reason}"
    if status.latest is None or status.latest[1].passed:
        return (
            f"{source.name} {status.day} was not loaded: {status.stale_reason}. "
            "Materialize parsed_records for that day first."
        )
    return f"{source.name} {status.day} is blocked, and the table keeps what it had.\n" + indent(
        status.latest[1].explanation(), "  "
    )
