"""Verifies the fixed source on many more pages, with the pipeline's own parser."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pipeline_assets.authoring.repair.archived_pages import Page, sample_evenly, sampled
from pipeline_assets.authoring.repair.findings import Agreement, Finding, ValuePair
from pipeline_assets.authoring.repair.level_repair import RepairSearch
from pipeline_assets.authoring.repair.row_alignment import align
from pipeline_assets.authoring.repair.selector_refs import SelectorRef, Value, value_in, with_path
from pipeline_assets.extract.rows import LINKS, Row
from pipeline_assets.frontier.page_parser import PageParser, ParsedPage, page_levels
from pipeline_assets.sources.spec import Spec

_PAGES_REREAD = 100
_MIN_AGREEMENT = 0.6
_MIN_AGREEMENT_OF_TEXT = 0.75
_MAX_LOST = 0.1


class _RowPair(NamedTuple):
    url: str
    old: Row
    new: Row


def verified(search: RepairSearch, spec: Spec, earlier: Sequence[Page]) -> list[Finding]:
    """`spec` is the source as it was. `earlier` are pages of other days that passed."""
    findings = list(search.findings)
    depth_of = [depth for depth, levels in enumerate(page_levels(spec)) for _ in levels]
    before, after = PageParser(spec, search.masks), PageParser(search.spec, search.masks)
    read_before, read_after = (partial(Page.read, reader=reader) for reader in (before, after))
    for depth, new in search.new_pages.items():
        indexes = [
            n
            for n, finding in enumerate(findings)
            if finding.outcome == "fixed" and _depth(finding.ref, spec, depth_of) == depth
        ]
        if not indexes:
            continue
        keys = {page.key for page in new}
        old = search.old_pages[depth]
        has_rows = any(level.each for level in page_levels(spec)[depth])
        shared = [page for page in old if page.key in keys] or old
        read_old = _cached(read_before)
        old_parsed = {page.key: parsed_page for page, parsed_page in sampled(shared, read_old)}
        new_parsed = {page.key: parsed_page for page, parsed_page in sampled(new, read_after)}
        rows = list(_same_rows(old_parsed, new_parsed, has_rows))
        was = [
            *sampled(sample_evenly(old, _PAGES_REREAD), read_old),
            *sampled((page for page in earlier if page.job.depth == depth), read_before),
        ]
        is_kept = all(page.read(after) == parsed_page for page, parsed_page in was)
        for n in indexes:
            findings[n] = _with_agreement(findings[n], rows)
            every_old = (parsed_page for _, parsed_page in sampled(old, read_old))
            if _may_match_other(findings[n], rows, every_old):
                reason = "it goes by position, and may read another where the field is missing"
                findings[n] = replace(findings[n], outcome="unsure", reason=reason)
            if not is_kept and (url := _first_changed_url(findings[n], spec, search, was)):
                reason = f"it would change what an earlier day's {url} gives"
                findings[n] = replace(findings[n], outcome="unsure", reason=reason)
    return findings


def _cached(read: Callable[[Page], ParsedPage]) -> Callable[[Page], ParsedPage]:
    """Cache `read` by page key. Use it for one crawl and depth, within which keys are unique."""
    known: dict[str, ParsedPage] = {}
    return lambda page: known.get(page.key) or known.setdefault(page.key, read(page))


def _depth(ref: SelectorRef, spec: Spec, depth_of: list[int]) -> int:
    if ref.kind == "field":
        name = ref.at[-1]
        return next(depth_of[n] for n, level in enumerate(spec.levels) if name in level.fields)
    # A `link` is written one level below the page that it reads.
    return depth_of[len(ref.at) - 1 - (ref.kind == "link")]


def _same_rows(
    old: dict[str, ParsedPage], new: dict[str, ParsedPage], has_rows: bool
) -> Iterator[_RowPair]:
    if not has_rows and old.keys() & new.keys():
        for url in (key for key in old if key in new):
            for before, now in zip(old[url].rows, new[url].rows, strict=False):
                yield _RowPair(url, before, now)
        return
    olds, news = ([(url, row) for url in pages for row in pages[url].rows] for pages in (old, new))
    tokens = ([_row_tokens(row) for _, row in rows] for rows in (olds, news))
    for a, b in align(*tokens):
        yield _RowPair(news[b][0], olds[a][1], news[b][1])


def _row_tokens(row: Row) -> set[str]:
    values = (value for name, value in row.items() if name[0] != "_" or name == LINKS)
    return {str(value) for value in values if value}


def _with_agreement(finding: Finding, rows: list[_RowPair]) -> Finding:
    ref = finding.ref
    if ref.kind == "each" and finding.agreement and len(rows) > finding.agreement.compared:
        return replace(finding, agreement=Agreement(len(rows), ()))
    if ref.kind not in ("field", "link") or ref.at[0] == "sites":
        return finding
    found = Agreement.of(ValuePair(url, _value(ref, a), _value(ref, b)) for url, a, b in rows)
    if finding.agreement and found.compared < finding.agreement.compared:
        return finding
    least = _MIN_AGREEMENT_OF_TEXT if ref.spec.type in ("text", "url") else _MIN_AGREEMENT
    sampled = finding.agreement.agreeing / finding.agreement.compared if finding.agreement else 1
    holds = found.agreeing >= min(least, sampled) * found.compared
    if holds and found.lost <= max(1, _MAX_LOST * found.compared):
        return replace(finding, agreement=found)
    reason = "it fitted a sample, and too few of the other pages"
    return replace(finding, outcome="unsure", reason=reason, agreement=found)


def _may_match_other(finding: Finding, rows: list[_RowPair], old: Iterator[ParsedPage]) -> bool:
    """Whether a positional selector may match another element in rows that lack the field."""
    ref = finding.ref
    if ref.kind != "field" or not (path := finding.path):
        return False
    if lacking := [row for row in rows if _value(ref, row.old) is None]:
        invented = sum(_value(ref, row.new) is not None for row in lacking)
        by_neighbour = "following-sibling" in path.text or " + " in path.text
        return (path.positional or by_neighbour) and invented > len(lacking) / 2
    values = (_value(ref, row) for parsed_page in old for row in parsed_page.rows)
    return path.positional and None in values


def _value(ref: SelectorRef, row: Row) -> Value:
    if ref.kind == "link":
        return tuple(sorted(row.get(LINKS, ()))) or None
    return value_in(row, str(ref.at[-1]), ref.spec)


def _first_changed_url(
    finding: Finding, spec: Spec, search: RepairSearch, was: list[tuple[Page, ParsedPage]]
) -> str:
    assert finding.path
    parser = PageParser(with_path(spec, finding.ref.at, finding.path), search.masks)
    return next((page.key for page, parsed_page in was if page.read(parser) != parsed_page), "")
