"""A simulated year of ordinary life and random faults, for shops of 20 to 5,000 products.

python benchmarks/gate/year.py [SEED...] [--days N] [--verbose]
"""

import argparse
import random
from collections import Counter
from datetime import date, timedelta

from archives import scratch
from shop import SHAPES, Pages, Shop, faults_for, source_for

FIRST_DAY = date(2025, 1, 1)
SIZES = (20, 60, 300, 1500, 5000)
# A shop with a page for each product is slow to simulate.
_MOST_PRODUCT_PAGES = 300
_DAYS_BETWEEN_FAULTS = 9


def simulate(seed: int, days: int = 365, verbose: bool = False) -> tuple[str, Counter]:
    """Twenty seeds in a row give each shape in each size."""
    chance = random.Random(seed)
    shape, size = SHAPES[seed % len(SHAPES)], SIZES[seed % len(SIZES)]
    size = min(size, _MOST_PRODUCT_PAGES) if shape in ("pages", "feed") else size
    shop, score = Shop(size, shape, chance), Counter()
    truths, faults, is_told = {}, {}, {}
    fault, fault_ends = "", 0

    def note(what: str, day: date, *details: object) -> None:
        score[what] += 1
        if verbose:
            print(f"  seed {seed}, {day}, {faults[day] or 'sound'}: {what}", *details)

    with scratch(source_for(shape)) as project:
        for number in range(days):
            shop.live(number)
            if number >= fault_ends:
                is_faulty = number > 0 and chance.random() < 1 / _DAYS_BETWEEN_FAULTS
                fault = chance.choice(faults_for(shape)) * is_faulty
                fault_ends = number + (chance.choice((1, 1, 1, 2, 3, 5)) if fault else 1)
            day = FIRST_DAY + timedelta(number)
            verdict = project.judge(day, Pages(shop, fault, chance).by_url)
            faults[day], is_told[day] = fault, bool(verdict.warnings)
            truths[day] = {
                item.sku: (
                    item.title,
                    item.category,
                    item.cents if item.in_stock else None,
                    item.in_stock,
                )
                for item in shop.products
            }
            score.update({"fault days" if fault else "sound days": 1})
            score.update({"sound days warned": not fault and verdict.passed and is_told[day]})
            if not fault and not verdict.passed:
                note("sound days blocked", day, verdict.explanation())
        rows = (
            "SELECT _day, sku, title, category, CAST(price * 100 AS BIGINT), "
            "in_stock FROM shop.records"
        )
        wrong = {
            day: (sku, *values)
            for day, sku, *values in project.sql(rows)
            if truths[day].get(sku) != tuple(values)
        }
        removals = project.sql("SELECT _day, sku FROM shop.changes WHERE _change = 'removed'")
    for day, row in sorted(wrong.items()):
        note(
            f"days with a wrong value, {'warned' if is_told[day] else 'silent'}",
            day,
            row,
            truths[day].get(row[0]),
        )
    for day, sku in sorted(removals):
        if sku in truths[day]:
            note(f"false removals, {'warned' if is_told[day] else 'silent'}", day, sku)
    score["removals"] = len(removals)
    return f"{shape}, {size:,} products", score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=range(20))
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--verbose", action="store_true")
    options, total = parser.parse_args(), Counter()
    for seed in options.seeds:
        shop, score = simulate(seed, options.days, options.verbose)
        total += score
        print(f"Seed {seed} ({shop}): {dict(+score)}", flush=True)
    print(f"All: {dict(total)}")


if __name__ == "__main__":
    main()
