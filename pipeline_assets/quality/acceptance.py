"""`pipeline accept`: a waiver of failed checks, for exactly the rows that were checked."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, date, datetime

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.parse.parsed_files import ParsedFiles, Summary
from pipeline_assets.project.errors import UsageError
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verdicts import Fingerprint, Waiver
from pipeline_assets.sources.base_model import suggestion
from pipeline_assets.sources.source import Source


def accept(
    source: Source, day: date, reason: str, new_baseline: bool, groups: Sequence[str] = ()
) -> None:
    """Without `groups`, every held group is accepted too."""
    if not reason.strip(" ."):
        raise UsageError("The reason must say why the rows are right. Give one, and run again.")
    ledger = Ledger.of(source)
    if not (crawls := ledger.crawls(day)):
        raise UsageError(
            f"{source.name} has no archive for {day}. `pipeline status` lists its days."
        )
    verdict = ledger.verdict(crawls[-1])
    if (stale_reason := ledger.stale_reason(crawls[-1], verdict)) or verdict is None:
        raise UsageError(
            f"{source.name} {day} cannot be accepted: {stale_reason}. "
            f"Run `pipeline run {source.name} --day {day}` and read the result first."
        )
    for group in set(groups).difference(verdict.held):
        raise UsageError(f"`{group}` is not held on {day}. {suggestion(group, verdict.held)}")
    groups = groups or list(verdict.held)
    failed = [result.name for result in verdict.results if result.blocks]
    failed += (name for group in groups for name in verdict.held[group])
    if not failed and not new_baseline:
        raise UsageError(f"{source.name} {day} passed its checks, so there is nothing to accept.")
    if new_baseline and not verdict.size:
        raise UsageError(
            f"{source.name} has no rows on {day}, and later days cannot be measured against "
            "nothing. Leave out --new-baseline."
        )
    checked, before = verdict.fingerprint, verdict.waiver
    if not checked.columns:
        checked = fingerprint(source, ledger.parsed(crawls[-1]), verdict.summary)
    waiver = Waiver(
        rows_digest=verdict.fingerprint.rows_digest,
        columns=checked.columns,
        checks=tuple(dict.fromkeys(failed)),
        groups=(*(before.groups if before else ()), *groups),
        reason=reason,
        new_baseline=new_baseline,
        accepted_at=datetime.now(UTC),
    )
    ledger.add_waiver(crawls[-1], waiver)


def fingerprint(source: Source, parsed: ParsedFiles, summary: Summary) -> Fingerprint:
    """Digests of the rows' values as text, which no library upgrade changes."""
    key, columns = source.spec.key_columns, {}
    for name in dict.fromkeys([*key, *summary.columns]):
        rows = scan(parsed.rows).select(*dict.fromkeys([*key, name])).sort(key).collect()
        columns[name] = hashlib.sha256(rows.write_ndjson().encode()).hexdigest()[:24]
    return Fingerprint(rows_digest=summary.rows_digest, columns=columns)


def migrate_waiver(source: Source, crawl: Crawl) -> None:
    """Gives an acceptance of format 1 its columns' digests, while the accepted rows are there."""
    ledger = Ledger.of(source)
    if not (waivers := ledger.waivers(crawl)) or waivers[-1].columns:
        return
    verdict, parsed = ledger.verdict(crawl), ledger.parsed(crawl)
    is_accepted = verdict and verdict.waiver == waivers[-1]
    if not (verdict and is_accepted and verdict.files_digest == parsed.files_digest()):
        return
    if set(source.spec.key_columns).issubset(scan(parsed.rows).collect_schema()):
        columns = fingerprint(source, parsed, verdict.summary).columns
        ledger.add_waiver(crawl, waivers[-1].model_copy(update={"columns": columns}))
