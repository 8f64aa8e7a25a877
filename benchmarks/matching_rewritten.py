"""Scores the product matcher on real titles of groceries and wines, and rewritten copies of them.

    python benchmarks/matching_rewritten.py [--misses] [FOLDER]

A third of each shop's titles is in the catalogue only, a third in the rewritten shop only, and a
third in both. So most titles have close relatives on the other side, but no match. The rewriting is
this script's own, and says nothing of how real shops differ.
"""

import argparse
import csv
import gzip
import random
import re
from pathlib import Path

import polars as pl
from matching import COLUMNS, match

from pipeline_assets.compare.matching.scores import with_ids

HISTORIES = Path(__file__).resolve().parents[2] / "shared/data/histories"
SHOPS = ("gallega", "vinmonopolet")
UNITS = {"ml": "l", "cc": "l", "gr": "kg", "gm": "kg"}


def rewritten(title: str, choices: random.Random) -> str:
    def converted(size: re.Match[str]) -> str:
        metric = f"{int(size[1]) / 1000:g} {UNITS[size[2]]}".replace(".", ",")
        return choices.choice([metric, size[1] + size[2]])

    words = re.sub(r"\bx (\d+) (ml|cc|gr|gm)\b\.?", converted, title).split()
    plain = [at for at, word in enumerate(words) if word.isalpha() and len(word) > 5]
    if plain and choices.random() < 0.2:
        words[at] = words[at := choices.choice(plain)][:4] + "."
    elif len(plain) > 2 and choices.random() < 0.2:
        del words[choices.choice(plain)]
    if len(words) > 3 and words[1].isalpha() and choices.random() < 0.4:
        words = [*words[1:], words[0]]
    if choices.random() < 0.2:
        words.append(choices.choice(["oferta", "importado", "exclusivo online"]))
    return choices.choice([str.upper, str.title])(" ".join(words))


def sides(path: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A product and its listing have the same id."""
    with gzip.open(path, "rt") as file:
        by_id = {row["id"]: row for row in csv.DictReader(file) if row["price"]}
    rows = sorted({row["name"]: float(row["price"]) for row in by_id.values()}.items())
    choices = random.Random(1)
    choices.shuffle(rows)
    third = len(rows) // 3
    ours = [{"product": name, "title": name, "price": price} for name, price in rows[: 2 * third]]
    theirs = [
        {"key": name, "title": rewritten(name, choices), "price": price * choices.uniform(0.8, 1.2)}
        for name, price in rows[third:]
    ]
    return (
        with_ids(pl.DataFrame(ours, {"product": pl.String, **COLUMNS})),
        with_ids(pl.DataFrame(theirs, {"key": pl.String, **COLUMNS})),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the matcher on rewritten titles.")
    parser.add_argument("folder", nargs="?", type=Path, default=HISTORIES)
    parser.add_argument("--misses", action="store_true", help="List the sure pairs that are wrong.")
    options = parser.parse_args()
    for shop in SHOPS:
        products, listings = sides(options.folder / f"{shop}.csv.gz")
        wanted = products["product"].is_in(listings["key"].implode()).sum()
        matches = match(products, listings).with_columns(right=pl.col("product") == pl.col("key"))
        print(f"{shop}: {len(products):,} products, {len(listings):,} listings, {wanted:,} matches")
        sure = matches.filter(status="sure")
        for label, rows in ("sure", sure), ("sure and review", matches):
            right = rows["right"].sum()
            print(f"  {label}: precision {right / len(rows):.3f}, recall {right / wanted:.3f}")
        wrong = sure.filter(~pl.col("right")).join(listings, on="key")
        for row in wrong.select("product", "key", "title").iter_rows() if options.misses else ():
            print("  wrong:", " | ".join(row))


if __name__ == "__main__":
    main()
