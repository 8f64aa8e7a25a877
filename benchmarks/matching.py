"""Scores the product matcher on labelled pairs.

    python benchmarks/matching.py [--split train] [--no-prices] [--misses] [FOLDER]

FOLDER holds NAME-train.tsv.gz and NAME-valid.tsv.gz, in Ditto's format. The left records of both
are one catalogue, and the right ones one shop. The matcher gets each record's title, brand, maker's
code and price, and never a label. Then the pairs of one split are looked up in its matches.
"""

import argparse
import gzip
import re
from pathlib import Path

import polars as pl

from pipeline_assets.compare.frames import ANSWERS
from pipeline_assets.compare.matching.decisions import decide
from pipeline_assets.compare.matching.scores import Scorer, with_ids
from pipeline_assets.compare.spec import ComparisonSpec

LABELLED = Path(__file__).resolve().parents[2] / "shared/data/matching"
ROLES = {"name": "title", "manufacturer": "brand", "modelno": "mpn"}
COLUMNS = {**dict.fromkeys(("title", "brand", "mpn", "gtin"), pl.String), "price": pl.Float64}
# The left record, the right one, and whether they are one product.
Pair = tuple[str, str, bool]


def read_pairs(path: Path) -> list[Pair]:
    with gzip.open(path, "rt") as file:
        rows = (line.rstrip("\n").split("\t") for line in file)
        return [(left, right, label == "1") for left, right, label in rows]


def items(records: set[str], name: str, has_prices: bool) -> pl.DataFrame:
    rows = []
    for record in sorted(records):
        values = re.findall(r"COL (\S+) VAL(.*?)(?= COL |$)", record)
        row = {ROLES.get(column, column): value.strip() or None for column, value in values}
        price = has_prices and re.match(r"\d+(\.\d+)?", row.get("price") or "")
        rows.append({**row, name: record, "price": float(price[0]) if price else None})
    return with_ids(pl.DataFrame(rows, {name: pl.String, **COLUMNS}))


def match(products: pl.DataFrame, listings: pl.DataFrame) -> pl.DataFrame:
    pairs = Scorer().score("shop", products, listings).pairs
    ratio = ComparisonSpec.model_fields["max_price_ratio"].default
    return decide(products, listings, pairs, pl.DataFrame(schema=ANSWERS), ratio)


def figures(pairs: list[Pair], found: set[tuple[str, str]]) -> str:
    right = sum(is_match for left, other, is_match in pairs if (left, other) in found)
    given = sum((left, other) in found for left, other, _ in pairs)
    wanted = sum(is_match for *_, is_match in pairs)
    return (
        f"precision {right / max(given, 1):.3f} ({right}/{given}), "
        f"recall {right / wanted:.3f} ({right}/{wanted}), F1 {2 * right / (given + wanted):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the product matcher on labelled pairs.")
    parser.add_argument("folder", nargs="?", type=Path, default=LABELLED)
    parser.add_argument("--split", default="valid", help="The pairs to score. Tune on train only.")
    parser.add_argument("--no-prices", action="store_true")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    for path in sorted(options.folder.glob(f"*-{options.split}.tsv.gz")):
        name = path.name.rpartition("-")[0]
        every = [p for file in options.folder.glob(f"{name}-*.tsv.gz") for p in read_pairs(file)]
        products = items({pair[0] for pair in every}, "product", not options.no_prices)
        listings = items({pair[1] for pair in every}, "key", not options.no_prices)
        matches, pairs = match(products, listings), read_pairs(path)
        print(f"{name}: {len(products):,} products, {len(listings):,} listings")
        for label, rows in ("sure", matches.filter(status="sure")), ("sure and review", matches):
            found = set(rows.select("product", "key").iter_rows())
            print(f"  {label}: {figures(pairs, found)}")
        for left, right, is_match in pairs if options.misses else ():
            if is_match != ((left, right) in found):
                print(f"  {'missed' if is_match else 'wrong'}: {left[:120]} | {right[:120]}")


if __name__ == "__main__":
    main()
