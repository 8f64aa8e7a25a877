"""`pipeline repair`."""

import difflib
import shutil
from pathlib import Path

from pipeline_assets.authoring.repair.findings import Finding
from pipeline_assets.authoring.repair.messages import describe
from pipeline_assets.authoring.repair.repair import Repair, repair_day, repair_latest
from pipeline_assets.authoring.repair.yaml_edit import NotEditable, with_selector
from pipeline_assets.cli.arguments import choose_day, choose_source
from pipeline_assets.cli.output import say
from pipeline_assets.crawl.page_client import open_page_client
from pipeline_assets.project.errors import PipelineError, SourceError
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.loader import source_files
from pipeline_assets.storage.files import replacing


def repair_source(name: str, day: str | None, write: bool) -> int:
    """Returns 1 if something broken is left for the user to fix."""
    source = choose_source(name)
    file = next(path for path in source_files(source.project) if path.stem == source.name)
    before = _text(file)
    ledger = Ledger.of(source)
    with open_page_client(source) as fetch:
        if day:
            repair = repair_day(ledger, choose_day(source, day), fetch)
        else:
            repair = repair_latest(ledger, fetch)
    _report(source.name, repair)
    after, by_hand = _edited(before, repair.fixed)
    for finding in by_hand:
        say(f"{finding.ref.name} comes from an alias or _defaults.yaml. Add its selector there.")
    if after != before:
        label = f"sources/{file.name}"
        lines = difflib.unified_diff(
            before.splitlines(), after.splitlines(), label, label, n=1, lineterm=""
        )
        say("\n" + "\n".join(lines) + "\n")
        if write:
            _write(file, before, after)
            say(f"Wrote {label}. The checks judge the result: {_next_run(ledger, repair)}")
        else:
            option = f" --day {repair.day}" if day else ""
            say(f"Nothing was changed. To apply it: pipeline repair {source.name} --write{option}")
    is_left = any(finding.outcome in ("gone", "unsure") for finding in repair.findings)
    return int(is_left or bool(by_hand) or (bool(repair.gaps) and after == before))


def _report(name: str, repair: Repair) -> None:
    fetched = f" Fetched {repair.fetched} pages that it lacks." if repair.fetched else ""
    say(f"{name} {repair.day}, against the good crawl of {repair.good_day}.{fetched}")
    for finding in repair.findings:
        say("\n".join(describe(finding)))
    for gap in repair.gaps:
        say(gap)
    if not repair.findings and not repair.gaps:
        say("No selector is broken.")
    elif not repair.fixed and all(finding.outcome == "gone" for finding in repair.findings):
        say(f"If the site sent a bot wall or a login page, no selector helps: pipeline try {name}")


def _edited(text: str, fixed: list[Finding]) -> tuple[str, list[Finding]]:
    by_hand = []
    for finding in fixed:
        assert finding.path
        try:
            text = with_selector(text, finding.ref.at, finding.path)
        except NotEditable:
            by_hand.append(finding)
    return text, by_hand


def _text(file: Path) -> str:
    try:
        return file.read_bytes().decode()
    except UnicodeDecodeError:
        raise SourceError(f"sources/{file.name} is not UTF-8 text. Save it as UTF-8.") from None


def _write(file: Path, before: str, after: str) -> None:
    if _text(file) != before:
        raise PipelineError(f"sources/{file.name} was edited meanwhile. Run the repair again.")
    with replacing(file.resolve()) as scratch:
        scratch.write_bytes(after.encode())
        shutil.copymode(file, scratch)


def _next_run(ledger: Ledger, repair: Repair) -> str:
    source = ledger.source
    first = next((day for day in ledger.archived_days() if day > repair.good_day), repair.day)
    if min(first, repair.day) == source.today():
        return f"pipeline run {source.name}"
    if first >= repair.day:
        return f"pipeline run {source.name} --day {repair.day}"
    return f"pipeline run {source.name} --from {first} --to {repair.day}"
