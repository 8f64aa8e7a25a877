"""Adding to a blocked verdict what might fix the source."""

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verdicts import Verdict

# Each takes a second or two, and the blocked days of a long backfill mostly share one cause.
_DAYS_ADVISED = 3


class Adviser:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._advised = 0

    def advised(self, crawl: Crawl, verdict: Verdict) -> tuple[Crawl, Verdict]:
        if verdict.passed or self._advised == _DAYS_ADVISED:
            return crawl, verdict
        from pipeline_assets.authoring.repair_advice import repair_suggestion
        from pipeline_assets.quality.script_hints import script_hint

        self._advised += 1
        advisers = (script_hint, repair_suggestion)
        if advice := "\n".join(
            filter(None, (advise(self._ledger, crawl.day) for advise in advisers))
        ):
            verdict = verdict.model_copy(update={"next_step": f"{advice}\n{verdict.next_step}"})
            self._ledger.record(crawl, verdict)
        return crawl, verdict
