"""Repairs an `each` that reads a table by its headers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from pipeline_assets.authoring.repair.findings import Finding
from pipeline_assets.authoring.repair.row_alignment import paired
from pipeline_assets.authoring.repair.selector_refs import SelectorRef
from pipeline_assets.authoring.selector_candidates import SelectorPath, paths_to
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.selectors import Scope, compile_each
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.sources.selector_spec import Selector

_TABLES_TRIED = 20
_PATHS_PER_TABLE = 3


def rows_in(selectors: Sequence[Selector], wanted: Wanted, pages: Sequence[Scope]) -> list[Scope]:
    """The rows of any `each`. A table is read even if it has lost or renamed some columns."""
    lenient = Wanted((), wanted.names, wanted.fill_down)
    readers = [compile_each(selectors, columns) for columns in (wanted, lenient)]
    rows: list[Scope] = []
    for page in pages:
        for read in readers:
            with suppress(BadPage):
                rows += read(page) or ()
                break
    return rows


def repair_table(
    ref: SelectorRef, wanted: Wanted, old: Sequence[Scope], new: Sequence[Scope]
) -> Finding | None:
    before, now = (rows_in(ref.selectors, wanted, pages) for pages in (old, new))
    if not before or paired(before, now):
        return None
    fitting = []
    for path in set(_paths(ref, new[0])):
        selectors = path.among(ref.selectors)
        rows = rows_in(selectors, wanted, new)
        found = len(paired(before, rows))
        if found > len(before) / 2 and len(rows_in(selectors, wanted, old)) == len(before):
            fitting.append((-found, len(rows), path))
    if fitting:
        fewest, _, best = min(fitting)
        return Finding.of_rows(ref, best, -fewest, len(before))
    if now:
        return None
    try:
        compile_each(ref.selectors, wanted)(new[0])
    except BadPage as error:
        return Finding(ref, "unsure", f"{new[0].document.url} {error}")
    return Finding(ref, "unsure", "it finds no table, and no other table has the good day's rows")


def _paths(ref: SelectorRef, page: Scope) -> Iterator[SelectorPath]:
    if page.document.kind != "html":
        return
    for table in islice(page.element.iter("table"), _TABLES_TRIED):
        paths = paths_to(table, ref.hints)
        named = (path for path in paths if path.language == "query" and not path.positional)
        for path in islice(named, _PATHS_PER_TABLE):
            yield from SelectorPath(path.cost, "table", path.text).placements()
