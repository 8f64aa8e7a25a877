"""A hint for a blocked day whose pages were fetched directly but need JavaScript."""

from contextlib import suppress
from datetime import date

from pipeline_assets.parse.script_pages import crawl_advice
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verdicts import Verdict


def script_hint(ledger: Ledger, day: date) -> str:
    """One or two lines, or "" if the day's last crawl has values or there is nothing to say."""
    # A damaged archive has its own message.
    with suppress(PipelineError, OSError, ValueError):
        for crawl in ledger.crawls(day)[-1:]:
            verdict = ledger.verdict(crawl)
            if verdict and not verdict.passed and _lacks_values(verdict):
                return crawl_advice(ledger.source.spec, crawl)
    return ""


def _lacks_values(verdict: Verdict) -> bool:
    return not verdict.summary.rows or 1 in verdict.null_rates.values()
