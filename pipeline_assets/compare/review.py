"""The file of pairs to review, and the owner's answers when it is handed back as `confirmed`."""

from collections.abc import Collection
from pathlib import Path

import duckdb
import polars as pl

from pipeline_assets.compare.catalogue import ROUNDED_ID
from pipeline_assets.compare.frames import ANSWERS
from pipeline_assets.extract.values.booleans import read_bool
from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.frontier.local_tables import read_table, table_error
from pipeline_assets.project.errors import SourceError
from pipeline_assets.warehouse.exports import exporter
from pipeline_assets.warehouse.source_schema import sql_parquet

_CALLED = "The file of answers"
# The first that a file has is taken.
_HEADERS = {
    "product": ("product", "sku"),
    "source": ("source", "shop"),
    "key": ("key",),
    "answer": ("answer", "match", "is match", "same", "confirmed", "decision", "verdict", "status"),
}
_WORDS = {
    **dict.fromkeys(("confirmed", "same", "match", "j", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("rejected", "different", "no match", "falsch", "faux", "falso"), False),
    **dict.fromkeys(("", "?", "-", "maybe", "review", "sure")),
}
# A spreadsheet would round it, drop its zeros, or make a date of it.
_NUMBER_LIKE = r"(?i)^(0\d+|\d{12,}|\d+(([-/.,:]|e\+?)\d+)+|\d+[- ][a-z]{3}|[a-z]{3}[- ]?\d{1,4})$"
_PAIR = ["product", "source", "key"]


def read_answers(path: Path, shops: Collection[str], only_new: bool = False) -> pl.DataFrame:
    """`only_new` leaves out those that the review file already had when it was written."""
    optional = [name for names in _HEADERS.values() for name in names]
    records = read_table(path, ["key"], optional, called=_CALLED)
    by_lower_case = {shop.lower(): shop for shop in shops}
    answers: dict[tuple[str, str, str], tuple[int, bool]] = {}
    for number, record in records:
        product, shop, key, written = (_cell(path, record, role) for role in _HEADERS)
        is_match = _answer(path, number, written)
        if is_match is None or (only_new and is_match == _WORDS.get(record.get("status", ""))):
            continue
        if not (product and shop and key) or any(map(ROUNDED_ID.fullmatch, (product, key))):
            fault = "is empty, or was rounded by a spreadsheet"
            raise table_error(
                path, _CALLED, f"has a product, source or key in row {number} that {fault}"
            )
        pair = (product, by_lower_case.get(shop.lower(), shop), key)
        first, known = answers.setdefault(pair, (number, is_match))
        if known != is_match:
            raise table_error(path, _CALLED, f"says yes and no in rows {first} and {number}")
    rows = [(*pair, is_match) for pair, (_, is_match) in answers.items()]
    return pl.DataFrame(rows, dict(ANSWERS), orient="row")


def _cell(path: Path, record: dict[str, str], role: str) -> str:
    if (header := next((name for name in _HEADERS[role] if name in record), None)) is None:
        raise table_error(path, _CALLED, f"has no `{role}` column; it has: {', '.join(record)}")
    return record[header].removeprefix("'")


def _answer(path: Path, number: int, written: str) -> bool | None:
    if written.lower() in _WORDS:
        return _WORDS[written.lower()]
    try:
        return read_bool(written)
    except InvalidValue:
        fault = f"has the answer `{written[:40]}` in row {number}, which is neither yes nor no"
        raise table_error(path, _CALLED, fault) from None


def respelled(answers: pl.DataFrame, column: str, known: pl.Series) -> pl.DataFrame:
    """With each id as it is really written, where a spreadsheet has changed its zeros or case."""
    if answers[column].is_in(known.implode()).all():
        return answers
    text = pl.col(column).str.to_lowercase().str.strip_chars()
    plain = text.str.strip_chars_start("0'").str.replace(r"[.,]0+$", "")
    spellings = known.to_frame(column).select(plain=plain, real=column).unique("plain", keep="none")
    found = answers.with_columns(plain=plain).join(spellings, on="plain", how="left")
    return found.with_columns(pl.coalesce("real", column).alias(column)).drop("plain", "real")


def unreturned_answers(
    path: Path, shops: Collection[str], answers: pl.DataFrame, has_file: bool
) -> bool:
    """Whether the review file holds work that writing it anew would lose.

    Without a `confirmed` file, it may have the last copy of the earlier answers too.
    """
    try:
        filled_in = read_answers(path, shops, only_new=has_file) if path.exists() else answers
    except SourceError:
        return True
    return not filled_in.join(answers, on=[*ANSWERS], how="anti").is_empty()


def write_review(path: Path, matches: pl.DataFrame, answers: pl.DataFrame, scratch: Path) -> None:
    """The answers so far are in it too, so that it can replace the file that they came from."""
    is_match = pl.col("is_match")
    rows = (
        matches.filter(pl.col("status") != "sure")
        .join(answers, on=_PAIR, how="full", coalesce=True)
        .with_columns(
            answer=is_match.replace_strict({True: "yes", False: "no"}, default=None),
            status=is_match.replace_strict(
                {True: "confirmed", False: "rejected"}, default="review"
            ),
        )
        .sort(is_match.is_not_null(), -pl.col("score"), *_PAIR)
        .select(
            *("answer", "our_title", "title", "reason", "our_price", "price", "url", "score"),
            *(*_PAIR, "status"),
        )
    )
    if path.suffix == ".csv":
        rows = rows.with_columns(pl.col("product", "key").str.replace(_NUMBER_LIKE, "'$0"))
    rows.write_parquet(file := scratch / "review.parquet")
    with duckdb.connect() as connection:
        exporter(path)(connection.sql(f"FROM {sql_parquet(file)}"))
