"""What the checks decided about a crawl, bound to its rows and to the rules."""

from datetime import datetime
from typing import ClassVar, Literal

from pipeline_assets.parse.parsed_files import Summary
from pipeline_assets.storage.json_document import JsonDocument


class CheckResult(JsonDocument):
    name: str
    passed: bool
    blocks: bool = False
    # What was measured against which limit, in a sentence; then the same as numbers.
    finding: str
    measured: float
    lowest: float | None = None
    highest: float | None = None
    sample_urls: tuple[str, ...] = ()
    fix: str = ""
    # A stable id for each problem found, so that each alerts once.
    topics: tuple[str, ...] = ()

    def explanation(self) -> str:
        details = (f"  {line}" for line in (*self.sample_urls, self.fix) if line)
        return "\n".join([f"{self.name}: {self.finding}", *details])


class Habits(JsonDocument):
    """How a day differed from the good day before it. Later days learn from this what is usual."""

    # Keys that the earlier day showed; those now missing; and how many of them new keys replace.
    known: int = 0
    lost: int = 0
    replaced: int = 0
    # By list, the missing keys that came back.
    returns: dict[str, int] = {}  # noqa: RUF012 - Pydantic copies defaults
    # Those among them that had been away for many days.
    late_returns: int = 0
    # By field, the share of rows in which it changed; and the value that nearly all rows have.
    changed: dict[str, float] = {}  # noqa: RUF012
    uniform: dict[str, str] = {}  # noqa: RUF012


class Fingerprint(JsonDocument):
    """Digests of the rows that were checked, including held ones."""

    rows_digest: str
    # By column. Left out where no acceptance is in question, since they take time.
    columns: dict[str, str] = {}  # noqa: RUF012

    def covers(self, other: "Fingerprint") -> bool:
        """Whether those are the same rows, but for fields that were added or dropped."""
        shared = self.columns.keys() & other.columns.keys()
        is_same = bool(shared) and all(self.columns[n] == other.columns[n] for n in shared)
        return is_same or self.rows_digest == other.rows_digest


class Waiver(Fingerprint):
    checks: tuple[str, ...]
    groups: tuple[str, ...] = ()
    reason: str
    new_baseline: bool
    accepted_at: datetime


class Waivers(JsonDocument):
    FIX: ClassVar[str] = "Restore it from a backup, or run that day and accept it again."

    waivers: tuple[Waiver, ...] = ()


class Verdict(JsonDocument):
    FIX: ClassVar[str] = "`pipeline verify` makes it again, unless its day's pages are gone."

    archive_fingerprint: str
    rules: str
    files_digest: str
    summary: Summary
    null_rates: dict[str, float]
    results: tuple[CheckResult, ...]
    # The commands that load the day, once it is fixed or as it is.
    next_step: str
    waiver: Waiver | None = None
    judged: Fingerprint | None = None
    # The groups that failed, each with the checks that it failed.
    held: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    habits: Habits = Habits()
    field_digests: dict[str, str] = {}  # noqa: RUF012
    # Its smaller size has lasted long enough to count as the usual one.
    is_settled: bool = False
    notes: tuple[str, ...] = ()
    # The stored format of the release that made it. Those before 3 did not say.
    format: int = 2

    @property
    def fingerprint(self) -> Fingerprint:
        return self.judged or Fingerprint(rows_digest=self.summary.rows_digest)

    @property
    def size(self) -> int:
        """Its rows, and the keys of held groups."""
        return self.summary.rows + self.summary.held_keys

    @property
    def is_new_baseline(self) -> bool:
        return self.is_settled or bool(self.waiver and self.waiver.new_baseline and self.size)

    @property
    def warnings(self) -> list[CheckResult]:
        return [result for result in self.results if not (result.passed or result.blocks)]

    @property
    def blockers(self) -> list[CheckResult]:
        waived = self.waiver.checks if self.waiver else ()
        return [result for result in self.results if result.blocks and result.name not in waived]

    @property
    def passed(self) -> bool:
        return not self.blockers

    def explanation(self) -> str:
        """Each blocking check with its finding, samples and fix; then what to run."""
        # Failed pages come first, since they explain the rest.
        blockers = sorted(self.blockers, key=lambda result: result.name != "fetch_errors")
        return "\n".join([*(result.explanation() for result in blockers), self.next_step])

    @property
    def label(self) -> Literal["passed", "accepted", "blocked"]:
        if not self.passed:
            return "blocked"
        return "accepted" if any(result.blocks for result in self.results) else "passed"


class Receipt(JsonDocument):
    """Says which crawl of a day the warehouse shows. Written after the load commits."""

    FIX: ClassVar[str] = "The next load or `pipeline verify` writes it again."

    crawl: str
    rows: int
    rows_digest: str
    fetched_at: datetime
    highest: dict[str, str]
