"""Drafts a source from a table, by its header: in a page, a CSV file, a workbook or a PDF."""

import re
from collections import Counter
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from pipeline_assets.authoring.new.draft import Draft, DraftLevel, YamlValue, rows_in
from pipeline_assets.authoring.new.each_selector import each_selector
from pipeline_assets.authoring.new.outline import Outline, href_of
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_locale import written_locale
from pipeline_assets.authoring.new.record_fields import (
    NamedColumn,
    add_item_fields,
    add_named_fields,
    has_wares,
)
from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.extract.tables.grid import BadTable, MarkupCell, NumberCell
from pipeline_assets.extract.tables.names import Wanted, column_id
from pipeline_assets.extract.tables.reader import tables_in
from pipeline_assets.extract.tables.records import Table
from pipeline_assets.frontier.unpacking import unpacked

_FILE_TYPES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_KINDS = {"csv": "a CSV file", "workbook": "a spreadsheet", "pdf": "a PDF's table"}


def from_file(start: str, document: Document, fetcher: PageFetcher) -> Draft | None:
    """Of a document that was opened as a table."""
    level, kind = DraftLevel([]), ""
    if document.kind == "zip":
        document = _first_member(document, level)
        kind = " in a ZIP archive"
    try:
        tables = [table for table in tables_in(document, Wanted(), "*") if table.rows]
    except BadTable as error:
        raise BadPage(str(error)) from None
    table = max(tables, key=lambda table: len(table.rows) * len(table.names), default=None)
    if not table or not _is_whole(table, document):
        return None
    level.selectors["each"] = each = _each(table, tables, document, level)
    texts = (
        cell for row in table.rows for cell in row.record.values() if type(cell) is not NumberCell
    )
    fetcher.locale = document.locale = written_locale(set(texts), fetcher.locale)
    columns = _columns(
        [t for t in tables if t is table or (t.names == table.names and not t.sheet)]
    )
    level.rows = rows_in(each, [Scope(document, {})], [column.label for column in columns])
    add_named_fields(level, columns)
    return Draft(_KINDS.get(document.kind, "a table") + kind, start, [level])


def data_tables(outline: Outline) -> list[Element]:
    """The tables in the page's content that have a header, the largest first."""
    tables = (e for e in outline.root.iter("table") if e in outline.boxes and _has_header(e))
    own = (table for table in tables if outline.boxes[table].weight == 1)
    return sorted(own, key=lambda table: -outline.boxes[table].characters)


def table_each(
    main: Element, tables: list[Element], page: Scope
) -> tuple[YamlValue, list[str]] | None:
    """`each` and the column names, for `main` and those of the tables that have its header."""
    names = _names(page, main)
    alike = [table for table in tables if _names(page, table) == names]
    each: YamlValue = {"table": "table"}
    count = sum(len(t.rows) for t in _read(page, alike))
    # The columns tell the table from others, unless one of those has most of them too.
    if _count(each, page, names) != count and (fit := each_selector(alike, page)):
        each = {"table": fit.path.text}
    return (each, names) if len(names) > 1 and _count(each, page, names) > 1 else None


def add_table_fields(level: DraftLevel, names: list[str]) -> None:
    cells = {name: [(row.cells or {}).get(column_id(name)) for row in level.rows] for name in names}
    columns = [NamedColumn(n, {"column": n}, list(filter(None, cells[n]))) for n in names]
    columns = [_narrowed(column) for column in columns if column.values]
    links = {column: set(filter(None, map(_href, column.values))) for column in columns}
    if linked := next((c for c in columns if len(links[c]) >= 0.9 * len(level.rows)), None):
        selector = {"column": linked.label, "css": "a", "type": "url"}
        columns.append(NamedColumn("url", selector, ["/"] * len(linked.values)))
    (add_item_fields if has_wares(columns) else add_named_fields)(level, columns)


def _first_member(archive: Document, level: DraftLevel) -> Document:
    files = {PurePosixPath(name).suffix.lower(): None for name, _ in unpacked(archive.body, "*")}
    if not (suffix := next((suffix for suffix in _FILE_TYPES if suffix in files), None)):
        raise BadPage("is a ZIP archive that holds no CSV file or spreadsheet")
    members = dict(unpacked(archive.body, f"*{suffix}"))
    name = max(members, key=lambda name: len(members[name]))
    # A file's name often has its date.
    pattern = re.sub(
        r"[\d\[\]{}$?*][\d\[\]{}$?*_.-]*(?=\D|$)(?<!\.)", "*", PurePosixPath(name).name
    )
    level.selectors["unpack"] = f"*{suffix}" if len(members) == 1 else pattern
    if len(members) > 1:
        level.doubts.append("The archive has several tables. The draft is from the largest.")
    return archive.member(name, members[name])


def _is_whole(table: Table, document: Document) -> bool:
    """Any text can be read as CSV, but prose does not fill its columns."""
    if not all(name.isprintable() for name in table.names):
        return False
    if document.kind != "csv" or urlsplit(document.url).path.lower().endswith((".csv", ".tsv")):
        return True
    filled = Counter(sum(map(bool, row.record.values())) > 1 for row in table.rows)
    return all(table.names) and filled[True] > filled[False]


def _each(table: Table, tables: list[Table], document: Document, level: DraftLevel) -> YamlValue:
    if document.kind != "workbook":
        return "csv" if document.kind == "csv" else {"table": "table"}
    others = [other for other in tables if other is not table and len(other.names) > 1]
    if any(other.names != table.names for other in others) or (others and "${" in table.sheet):
        level.doubts.append("The workbook has other sheets. The draft is from the largest.")
        return {"sheet": table.sheet.replace("${", "*")}
    # A sole sheet's name, such as "Prices March", may change.
    return {"sheet": "*"}


def _columns(tables: list[Table]) -> list[NamedColumn]:
    records = [row.record for table in tables for row in table.rows]
    found = (
        NamedColumn(name, {"column": name}, [c for r in records if (c := r.get(column_id(name)))])
        for name in _distinct(tables[0].names)
    )
    return [column for column in found if column.values]


def _distinct(names: list[str]) -> list[str]:
    """`column` cannot tell two columns of one name apart."""
    counts = Counter(map(column_id, names))
    return [name for name in names if name and counts[column_id(name)] == 1 and "${" not in name]


def _has_header(table: Element) -> bool:
    rows = table.xpath("tr | */tr")
    if len(rows) < 3 or table.find(".//table") is not None:
        return False
    for row in rows[:3]:
        if len(cells := row.xpath("td | th")) > 1:
            is_marked = row.find("td") is None or row.getparent().tag == "thead"
            is_wordy = not any(re.search(r"\d", element_text(cell)) for cell in cells)
            has_numbers = all(re.search(r"\d", element_text(below)) for below in rows[-2:])
            return bool(is_marked or (is_wordy and has_numbers and len(cells) > 2))
    return False


def _read(page: Scope, tables: list[Element]) -> list[Table]:
    try:
        return tables_in(page.document, Wanted(), None, lambda: tables)
    except BadTable:
        return []


def _names(page: Scope, table: Element) -> list[str]:
    return next((_distinct(found.names) for found in _read(page, [table])), [])


def _count(each: YamlValue, page: Scope, names: list[str]) -> int:
    try:
        return len(rows_in(each, [page], names))
    except BadPage:
        return 0


def _link(cell: str) -> Element | None:
    links = cell.element.iter("a") if isinstance(cell, MarkupCell) else ()
    return next((link for link in links if href_of(link)), None)


def _href(cell: str) -> str:
    return "" if (link := _link(cell)) is None else href_of(link)


def _narrowed(column: NamedColumn) -> NamedColumn:
    """To the link in each cell, where a long description follows the name."""
    links = list(map(_link, column.values))
    texts = ["" if link is None else element_text(link) for link in links]
    pairs = zip(texts, column.values, strict=True)
    if all(texts) and all(
        len(cell) > len(text) + 15 and cell.startswith(text) for text, cell in pairs
    ):
        return NamedColumn(column.label, column.selector | {"css": "a"}, texts)
    return column
