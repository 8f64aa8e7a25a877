"""`pipeline page`."""

import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry, Request, body_digest
from pipeline_assets.archive.records import read_body
from pipeline_assets.authoring.page_copy import HTML_SUFFIXES, inert_copy, is_page, is_safe_as_it_is
from pipeline_assets.authoring.page_lookup import Sighting, entry_of, sighting_in
from pipeline_assets.cli.arguments import choose_day, choose_source
from pipeline_assets.cli.output import clipped, print_utf8, say, warn
from pipeline_assets.extract.document import Document
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.parse.item_pipeline import REASON
from pipeline_assets.project.errors import Damaged, PipelineError, UsageError
from pipeline_assets.project.formatting import cell_text
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.files import write_atomically


def show_page(
    name: str, wanted: str, written_day: str | None, written_crawl: str | None, output: Path | None
) -> None:
    source = choose_source(name)
    ledger = Ledger.of(source)
    if output and output.resolve().is_relative_to(source.project.data.resolve()):
        raise UsageError(f"{output} is inside {source.project.data}. Choose another folder.")
    crawls, sightings = _day_that_has(ledger, wanted, written_day, written_crawl)
    chosen = _chosen(ledger, crawls, sightings, written_crawl)
    entry = entry_of(source, chosen)
    document, facts = _read(chosen.crawl, entry), _facts(ledger, chosen, entry)
    if output:
        write_atomically(output, _content(document, facts, output))
    else:
        _print(document, facts)
    tell = say if output else warn
    for label, fact in facts.items():
        tell(f"{label + ':':<12}{fact}")
    if len(versions := list(_versions(source, crawls, sightings))) > 1:
        tell("\n  ".join(["It changed that day. Choose with --crawl:", *versions]))
    if output:
        say(f"Wrote {output}.")


def _day_that_has(
    ledger: Ledger, wanted: str, written_day: str | None, written_crawl: str | None
) -> tuple[list[Crawl], list[Sighting]]:
    """The day's crawls, and what they have of it."""
    source, days = ledger.source, ledger.archived_days()
    if written_day:
        days = [choose_day(source, written_day)]
    elif written_crawl:
        days = [d for d in days if any(c.id == written_crawl for c in ledger.all_crawls(d))] or days
    for day in reversed(days):
        crawls = ledger.needed_crawls(day) if len(days) == 1 else ledger.crawls(day)
        if sightings := list(filter(None, (sighting_in(source, c, wanted) for c in crawls))):
            return crawls, sightings
    where = f"on {days[0]}" if len(days) == 1 else "on any day that still has its pages"
    raise UsageError(
        f"{source.name} has no key, URL or digest `{wanted}` {where}. Its key is "
        f"{','.join(source.spec.key_columns)}, and is known once `pipeline run` has read the day."
    )


def _chosen(
    ledger: Ledger, crawls: list[Crawl], sightings: list[Sighting], written: str | None
) -> Sighting:
    """Unless one is named: the loaded crawl, or else the last that has the page."""
    day = crawls[0].day
    if written is None:
        loaded = receipt.crawl if (receipt := ledger.receipt(day)) else None
        whole = [s for s in sightings if s.row or (s.entry and s.entry.segment)] or sightings
        return next((s for s in whole if s.crawl.id == loaded), whole[-1])
    numbers = [str(crawls.index(sighting.crawl) + 1) for sighting in sightings]
    for number, sighting in zip(numbers, sightings, strict=True):
        if written in (number, sighting.crawl.id):
            return sighting
    raise UsageError(f"No crawl `{written}` of {day} has it. These do: {', '.join(numbers)}.")


def _read(crawl: Crawl, entry: Entry) -> Document:
    if not entry.segment:
        raise PipelineError(
            f"{crawl.name} has no copy of {entry.key}, which {entry.reason}. "
            "Choose another --day or --crawl."
        )
    if body_digest(body := read_body(crawl.archive, entry)) != entry.digest:
        raise Damaged(crawl.archive / entry.segment, role=f"holds {entry.url}")
    return Document(body, entry.content_type, entry.url, datetime.fromisoformat(entry.fetched_at))


def _facts(ledger: Ledger, sighting: Sighting, entry: Entry) -> dict[str, str]:
    verdict, row = ledger.verdict(sighting.crawl), sighting.row or {}
    facts = {
        "Request": entry.key,
        "Led to": entry.url if entry.url != Request.from_key(entry.key).url else "",
        "Fetched": entry.fetched_at,
        "Digest": entry.digest,
        "Crawl": f"{sighting.crawl.name} ({verdict.label if verdict else 'not checked'})",
        "Failure": entry.reason,
        "Rejected": row.get(REASON, ""),
        "Row": _values(row, [name for name in row if name[0] != "_"]),
    }
    return {label: fact for label, fact in facts.items() if fact}


def _values(row: dict[str, object], names: list[str]) -> str:
    return ", ".join(f"{name}={cell_text(clipped(row.get(name)))}" for name in names)


def _versions(source: Source, crawls: list[Crawl], sightings: list[Sighting]) -> Iterator[str]:
    """A line for each crawl in which it differs from the one before."""
    rows = [sighting.row or {} for sighting in sightings]
    tracked = (name for name, field in source.spec.all_fields.items() if field.track)
    names = [n for n in tracked if any(row.get(n) != rows[0].get(n) for row in rows)]
    before = None
    for sighting, row in zip(sightings, rows, strict=True):
        if entry := sighting.entry:
            when, what = entry.fetched_at, entry.reason or entry.digest
        else:
            when = f"{row['_fetched_at'].isoformat()}Z"
            what = row.get(REASON) or _values(row, names)
        if what != before:
            yield f"{crawls.index(sighting.crawl) + 1}  {when}  {what}"
        before = what


def _content(document: Document, facts: dict[str, str], output: Path) -> bytes:
    suffix = output.suffix.lower()
    if suffix not in HTML_SUFFIXES and is_safe_as_it_is(document, suffix):
        return document.body
    if not document.is_binary and (suffix in HTML_SUFFIXES or not suffix):
        return inert_copy(document, facts)
    raise UsageError(
        f"In a file named {output.name}, a browser might run what it holds. For a copy that is "
        "safe to open, end the name with .html; for the bytes as fetched, with .txt or the "
        "attachment's own ending, such as .pdf."
    )


def _print(document: Document, facts: dict[str, str]) -> None:
    if document.is_binary or "\x00" in document.text:
        warn("It is not text. To save it, use --output FILE.")
    elif sys.stdout.isatty():
        say(element_text(document.tree) if is_page(document) else document.text)
    else:
        print_utf8([_for_any_file(document, facts)])


def _for_any_file(document: Document, facts: dict[str, str]) -> str:
    """A pipe may end in a file of any name."""
    if document.kind == "json":
        # In JSON, this spells the same text.
        return document.text.replace("<", "\\u003c")
    return document.text if is_safe_as_it_is(document, "") else inert_copy(document, facts).decode()
