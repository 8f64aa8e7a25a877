"""Times `pipeline run` of a comparison of a large catalogue with three shops, on two days.

    python benchmarks/matching_scale.py [--products 100000] [--keep FOLDER]

The products are generated, in ranges whose members differ only in size, colour or model number.
Each shop has nine tenths of them and others of its own. One shop gives most GTINs, one gives brands
and makers' codes, and one only titles. On the second day 2% of each side is new, and prices move.
"""

import argparse
import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any

import duckdb

from pipeline_assets.extract.products.gtin import valid_gtin

sys.path.insert(0, str(Path(__file__).parents[1]))
from pipeline_assets_tests.support.folder import write_warc

PIPELINE = str(Path(sys.executable).with_name("pipeline"))
URL = "http://127.0.0.1:9"
SHOPS = {"north": ["gtin"], "south": ["brand", "mpn"], "east": []}
COLOURS = "black white red blue green grey silver pink".split()
SIZES = {
    "250 ml": "0,25 l",
    "500 ml": "50cl",
    "1 l": "1000ml",
    "6 x 330 ml": "6x33cl",
    "2 kg": "2000g",
}
EXTRAS = ["", "", "", " - Free shipping", " (new)", " bestseller"]
Row = dict[str, Any]


def generated(count: int) -> list[Row]:
    choices = random.Random(1)
    syllables = [a + b for a in "bcdfgklmnprstvz" for b in "aeiou"]
    words = ["".join(choices.choices(syllables, k=choices.randint(3, 4))) for _ in range(20_000)]
    often = list(accumulate(1 / (rank + 10) for rank in range(len(words) - 1000)))
    products: list[Row] = []
    while len(products) < count:
        brand = choices.choice(words[-1000:]).title()
        name = " ".join(choices.choices(words[:-1000], cum_weights=often, k=choices.randint(2, 5)))
        series, kind = choices.choice(syllables).upper(), choices.randrange(3)
        for variant in choices.sample(COLOURS if kind else [*SIZES], choices.randint(1, 5)):
            number = len(products)
            mpn, stem = f"{series}-{number + 1000}", f"4{number * 7919 + 10**10:011}"
            products.append(
                {
                    "id": f"P{number}",
                    "parts": [brand, name, mpn * (kind == 2), variant],
                    "brand": brand,
                    "mpn": mpn,
                    "gtin": next(filter(None, (valid_gtin(f"{stem}{n}") for n in range(10)))),
                    "price": round(choices.uniform(5, 500), 2),
                }
            )
    choices.shuffle(products)
    return products[:count]


def listed(product: Row, shop: str, day: int) -> Row:
    choices = random.Random(f"{product['id']} {shop}")
    brand, name, code, variant = product["parts"]
    parts = [brand, name, code.replace("-", ""), SIZES.get(variant, variant)]
    title = " ".join(filter(None, parts if choices.random() < 0.5 else parts[1:] + parts[:1]))
    factor = choices.uniform(0.8, 1.2) * (1 + 0.05 * day * (choices.random() < 0.1))
    given = {field: product[field] for field in SHOPS[shop] if choices.random() < 0.8}
    price = f"€{product['price'] * factor:.2f}"
    return {"id": product["id"], "title": title + choices.choice(EXTRAS), "price": price, **given}


def prepare(home: Path, count: int, days: list[str]) -> None:
    """Loads the shops, and writes each day's catalogue."""
    products, step = generated(count * 3 // 2), count // 50
    (home / "sources").mkdir(parents=True)
    for index, (shop, fields) in enumerate(SHOPS.items()):
        spec = {name: {"select": name, "max_null": 1} for name in ("title", *fields)}
        spec |= {"id": {"select": "id"}, "price": {"select": "price", "type": "price"}}
        source = {"start": f"{URL}/", "each": "items", "key": "id", "fields": spec}
        (home / f"sources/{shop}.yaml").write_text(json.dumps(source))
        others = products[count * (11 + index) // 10 :][: count // 10]
        for at, day in enumerate(days):
            stock = products[at * step :][:count]
            stock = [p for p in stock if int(p["id"][1:]) % 10 != index] + others
            page = json.dumps({"items": [listed(product, shop, at) for product in stock]})
            write_warc(home / "day.warc.gz", URL, {"/": page}, f"{day}T06:00:00Z")
            subprocess.run([PIPELINE, "import", shop, "day.warc.gz"], cwd=home, check=True)
        subprocess.run(
            [PIPELINE, "run", shop, "--from", days[0], "--to", days[1]], cwd=home, check=True
        )
    for at, day in enumerate(days):
        with (home / f"{day}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["sku", "title", "gtin", "brand", "mpn", "price"])
            writer.writerows(
                [
                    p["id"],
                    " ".join(filter(None, p["parts"])),
                    p["gtin"],
                    p["brand"],
                    p["mpn"],
                    p["price"],
                ]
                for p in products[at * step :][:count]
            )


def compare(home: Path, day: str) -> None:
    (home / "comparisons").mkdir(exist_ok=True)
    (home / "comparisons/prices.yaml").write_text(f"catalogue: {day}.csv\nsources: {[*SHOPS]}")
    began = time.perf_counter()
    process = subprocess.Popen([PIPELINE, "run", "prices", "--day", day], cwd=home)
    _, _, used = os.wait4(process.pid, 0)
    print(
        f"  {time.perf_counter() - began:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU, "
        f"{used.ru_maxrss / 1024:,.0f} MB at its peak"
    )
    with duckdb.connect(home / "data/warehouse.duckdb", read_only=True) as connection:
        query = (
            "SELECT source, status, count(*), count(*) FILTER (product != key) FROM prices.matches"
        )
        for row in connection.execute(f"{query} GROUP BY ALL ORDER BY ALL").fetchall():
            print("  {}: {} {:,}, of which {:,} are wrong".format(*row))


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a large comparison on two days.")
    parser.add_argument("--products", type=int, default=100_000)
    parser.add_argument(
        "--keep", type=Path, help="A folder that keeps the shops for the next time."
    )
    options = parser.parse_args()
    days = [str(datetime.now(UTC).date() - timedelta(days=age)) for age in (2, 1)]
    with tempfile.TemporaryDirectory() as scratch:
        home = options.keep or Path(scratch)
        if not (home / "sources").exists():
            # Aside, since a child's peak memory begins at that of its parent.
            with ProcessPoolExecutor(1) as worker:
                worker.submit(prepare, home, options.products, days).result()
        for kind in ("archive", "cache"):
            shutil.rmtree(home / "data" / kind / "prices", ignore_errors=True)
        for day in days:
            compare(home, day)


if __name__ == "__main__":
    main()
