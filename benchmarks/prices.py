"""Scores `read_price` on price-parser's labelled strings, then times it.

    python benchmarks/prices.py [--misses] [FILE]

Each row is read twice:

- text alone: `read_price(raw)`, with no hint at all.
- with hints: the row's `currency_hint` (nearby page text, often noise) is passed as `currency`, and
  a `decimal_separator` of "." or "," as the locale "en" or "de". Nothing else is passed.

Refusing a row that is labelled as having no price is right. Only amounts are scored, because the
labels give currencies as written, not as ISO codes.
"""

import argparse
import json
import timeit
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any

from pipeline_assets.extract.prices.price import read_price
from pipeline_assets.extract.values.invalid import InvalidValue

LABELLED = Path(__file__).resolve().parents[2] / "shared/data/prices/prices.jsonl"
LOCALE_BY_DECIMAL_MARK = {".": "en", ",": "de"}
TIMED = ["£51.77", "1.299,00 €", "$1,299", "Was $120.00 Now $60.00"]

Row = dict[str, Any]


def judge(row: Row, with_hints: bool) -> tuple[str, str]:
    """Right, wrong or refused, and the amount or the reason."""
    label = row["expected_amount"]
    locale = LOCALE_BY_DECIMAL_MARK.get(row["decimal_separator"]) if with_hints else None
    currency = row["currency_hint"] if with_hints else None
    try:
        amount = read_price(row["raw"] or "", locale, currency).amount
    except InvalidValue as reason:
        return "right" if label is None else "refused", str(reason)
    return "right" if label is not None and amount == Decimal(label) else "wrong", str(amount)


def report(title: str, rows: list[Row], with_hints: bool, list_misses: bool) -> None:
    verdicts = [judge(row, with_hints) for row in rows]
    counts = Counter(verdict for verdict, _ in verdicts)
    shares = (
        f"{verdict} {counts[verdict]} ({counts[verdict] / len(rows):.2%})"
        for verdict in ("right", "wrong", "refused")
    )
    print(f"{title}, {len(rows)} rows: {', '.join(shares)}")
    for row, (verdict, detail) in zip(rows, verdicts, strict=True):
        if list_misses and verdict != "right":
            print(f"  {verdict}: {row['raw']!r}, labelled {row['expected_amount']}: {detail}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Score read_price on labelled strings.")
    parser.add_argument("file", nargs="?", type=Path, default=LABELLED)
    parser.add_argument("--misses", action="store_true", help="list each row that is not right")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.file.read_text("utf-8").splitlines()]
    for kind, xfail in (("ordinary", False), ("xfail", True)):
        chosen = [row for row in rows if row["xfail"] == xfail]
        report(f"{kind}, text alone", chosen, False, arguments.misses)
        report(f"{kind}, with hints", chosen, True, arguments.misses)
    for text in TIMED:
        timer = timeit.Timer("read(text)", globals={"read": read_price, "text": text})
        print(f"{text}: {min(timer.repeat(5, 2000)) / 2000 * 1e6:.1f} µs")


if __name__ == "__main__":
    main()
