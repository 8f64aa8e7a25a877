"""`pipeline verify`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pipeline_assets.alerts.state import editing_state, state_path
from pipeline_assets.archive.verification import ArchiveVerifier
from pipeline_assets.cli.arguments import choose_stored
from pipeline_assets.cli.output import say, warn
from pipeline_assets.cli.run import launching, run_derived
from pipeline_assets.compare.comparison import Comparison
from pipeline_assets.compare.verification import damaged_copies, lost_days
from pipeline_assets.defs.databases import check_databases
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.parse.transform_files import verify_transform_files
from pipeline_assets.project.errors import Damaged, PipelineError
from pipeline_assets.project.folder import Project
from pipeline_assets.project.formatting import counted
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verification import verify_parsed
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.damage import Finding, reporting_to
from pipeline_assets.storage.format import prepare_data
from pipeline_assets.storage.sync import open_source
from pipeline_assets.storage.verification import verify_copies
from pipeline_assets.warehouse import verification as warehouse


class _Findings:
    """Prints each file once."""

    def __init__(self) -> None:
        self.by_path: dict[Path, Finding] = {}

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            known = self.by_path.get(finding.damage.path)
            if known is None or (known.remedy and not finding.remedy):
                self.by_path[finding.damage.path] = finding
                say(str(finding))

    def add_repaired(self, damage: Damaged) -> None:
        """From a reader that repairs its file by itself."""
        self.add([Finding(damage, damage.fix)])


def verify_sources(names: list[str]) -> int:
    """One source's trouble does not stop the others. Returns the gravest exit code."""
    findings = _Findings()
    # The readers' own warnings would say the same, before it is known what can be repaired.
    with reporting_to(lambda damage: None):
        catalogue, comparisons = choose_stored(names)
        errors: list[PipelineError] = list(catalogue.broken.values())
        project = Project.current()
        with reporting_to(lambda d: findings.add([Finding(d, "It was written again.")])):
            prepare_data(project)
        with reporting_to(findings.add_repaired):
            check_databases(project, thorough=True)
        has_tables = _verify_warehouse(project, findings, is_every_source=not (names or errors))
        for source in catalogue.sources:
            try:
                with open_source(project, source.name):
                    _verify_source(source, findings, has_tables)
            except PipelineError as error:
                errors.append(error)
        for comparison in comparisons:
            try:
                _verify_comparison(comparison, findings, has_tables)
            except PipelineError as error:
                errors.append(error)
    for each in errors:
        warn(str(each))
    left = sum(not finding.remedy for finding in findings.by_path.values())
    if findings.by_path:
        say(f"Repaired {counted(len(findings.by_path) - left, 'file')}; {left:,} left damaged.")
    elif not errors:
        say("Nothing is damaged.")
    return 1 if left else min((error.exit_code for error in errors), default=0)


def _verify_warehouse(project: Project, findings: _Findings, is_every_source: bool) -> bool:
    """Whether the sources' tables can be read, or else made again."""
    if not project.warehouse.exists() or warehouse.is_readable(project, warn):
        return True
    # Other sources have tables in it too.
    if is_every_source and warehouse.set_aside_if_damaged(project, warn):
        findings.add_repaired(Damaged(project.warehouse, "It was moved to data/damaged/."))
        return True
    fix = "Move it away, and run `pipeline verify` for every source that loads into it."
    findings.add([Finding(Damaged(project.warehouse, fix))])
    return False


def _verify_source(source: Source, findings: _Findings, has_tables: bool) -> None:
    project, ledger = source.project, Ledger.of(source)
    findings.add(verify_copies(project, source.name))
    archive = ArchiveVerifier(project.archive(source.name))
    findings.add(archive.findings())
    crawls = (crawl for day in ledger.archived_days() for crawl in ledger.crawls(day))
    findings.add(verify_transform_files(crawls))
    with reporting_to(findings.add_repaired):
        if state_path(project, source.name).exists():
            with editing_state(project, source.name):
                pass
        parse_pool = ParsePool(source)
    with parse_pool:
        findings.add(verify_parsed(ledger, parse_pool))
        # Keeps the cached pages that were not asked for.
        parse_pool.finish()
    if has_tables:
        findings.add(_verify_tables(ledger))
    days = counted(len(ledger.archived_days()), "day")
    say(f"{source.name}: read {counted(archive.pages, 'page')} of {days}.")


def _verify_comparison(comparison: Comparison, findings: _Findings, has_tables: bool) -> None:
    project, name = comparison.project, comparison.name
    with open_source(project, name):
        findings.add(verify_copies(project, name))
        findings.add(damaged_copies(comparison))
        lost = lost_days(comparison, warn) if has_tables else {}
    if lost:
        run_derived(comparison, sorted(lost), rebuild=True)
        findings.add(
            Finding(Damaged(path), f"{name} was compared again.") for path in lost.values()
        )
    say(f"{name}: read {counted(len(comparison.days()), 'day')}.")


def _verify_tables(ledger: Ledger) -> Iterator[Finding]:
    source, loaded = ledger.source, warehouse.loaded_days(ledger, warn)
    if lost := warehouse.days_with_receipts(ledger).difference(loaded):
        with launching(source) as launcher:
            launcher.rebuild(drop_blocked=False)
        loaded = warehouse.loaded_days(ledger, warn)
        left = ", ".join(map(str, sorted(lost.difference(loaded))))
        fix = f"{source.name} lacks {left}. Restore their files, and run `pipeline rebuild`."
        yield Finding(Damaged(source.project.warehouse, fix), "" if left else "It was rebuilt.")
    yield from warehouse.verify_receipts(ledger, loaded)
