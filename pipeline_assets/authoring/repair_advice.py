"""Suggests selector fixes in a blocked day's message."""

import logging
from datetime import date

from pipeline_assets.authoring.repair.level_repair import SearchLimits
from pipeline_assets.authoring.repair.messages import headline
from pipeline_assets.authoring.repair.repair import search_day
from pipeline_assets.project.formatting import harmless
from pipeline_assets.quality.ledger import Ledger

_QUICK_LIMITS = SearchLimits(
    walked_pages=12, pages=12, list_pages=3, rows=40, bytes=2**19, index_entries=20_000, seconds=1.5
)
_MAX_LINES = 6


def repair_suggestion(ledger: Ledger, day: date) -> str:
    """A suggestion from a sample of the archive, or "" if no selector seems fixable."""
    try:
        findings = search_day(ledger, day, None, _QUICK_LIMITS).findings
        is_latest = day == ledger.archived_days()[-1]
    except Exception:
        # A failed hint must not keep the verdict from being reported.
        logging.getLogger(__name__).debug("No repair suggestion", exc_info=True)
        return ""
    if not (fixed := [finding for finding in findings if finding.outcome == "fixed"]):
        return ""
    gone = [finding for finding in findings if finding.outcome == "gone"]
    lines = [f"  {headline(finding)}" for finding in (fixed + gone)[:_MAX_LINES]]
    command = f"pipeline repair {ledger.source.name} --write" + f" --day {day}" * (not is_latest)
    intro = "The pages seem to have been redesigned. On a sample, against the last good day:"
    return harmless("\n".join([intro, *lines, f"To verify and apply this: {command}"]))
