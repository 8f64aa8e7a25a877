"""Scores `schema` fields on the product pages in ../shared/data/products, labelled by Zyte.

python benchmarks/products.py [--part all|development|held-out] [--misses] [--no-markup]
"""

import argparse
import gzip
import hashlib
import json
import re
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

from pipeline_assets.extract.products.subject import Found, read_subject

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "products"
SCORED = ("price", "sku", "gtin", "brand", "availability")
TIMED = (("name", "price"), ("name", "price", "sku", "brand", "availability"))

MARKUP = re.compile(r"ld\+json|item(?:prop|scope|type)|(?:og|product):(?:sale_)?price")

Labels = dict[str, list[str]]
Page = tuple[str, str, Labels]


def part_of(page_id: str) -> str:
    return "held-out" if hashlib.sha256(page_id.encode()).digest()[0] % 3 == 0 else "development"


def load_pages(part: str = "all") -> list[Page]:
    truth = json.loads((DATA / "ground-truth.json").read_bytes())
    return [
        (labels.pop("url"), gzip.decompress(path.read_bytes()).decode(), labels)
        for page_id, labels in truth.items()
        if part in ("all", part_of(page_id))
        for path in [DATA / "html" / f"{page_id}.html.gz"]
    ]


def is_accepted(name: str, found: Found, accepted: list[str]) -> bool:
    if name == "price":
        return found.value in map(Decimal, accepted)
    return found.value in accepted


def score(pages: list[Page], show_misses: bool = False) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = {name: Counter() for name in SCORED}
    for url, html, labels in pages:
        subject = read_subject(html, url, None)
        for name, count in counts.items():
            found, accepted = subject.find(name), labels.get(name, [])
            if found and is_accepted(name, found, accepted):
                count["tp"] += 1
                continue
            count["fp"] += found is not None
            count["fn"] += bool(accepted)
            if show_misses and (found or accepted):
                print(f"{name:13}{url[:60]:62}{accepted} != {found and found[:2]}")
    return counts


def f1(count: Counter[str]) -> float:
    return 2 * count["tp"] / max(2 * count["tp"] + count["fp"] + count["fn"], 1)


def precision(count: Counter[str]) -> float:
    return count["tp"] / max(count["tp"] + count["fp"], 1)


def milliseconds(pages: list[Page], names: tuple[str, ...]) -> tuple[float, float]:
    """Mean CPU time per page: to parse it, and to find the names in the tree."""
    parsing = finding = 0.0
    for url, html, _ in pages:
        started = time.process_time()
        subject = read_subject(html, url, None)
        parsed = time.process_time()
        for name in names:
            subject.find(name)
        parsing += parsed - started
        finding += time.process_time() - parsed
        del subject
    return 1000 * parsing / len(pages), 1000 * finding / len(pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["all", "development", "held-out"], default="all")
    parser.add_argument("--misses", action="store_true", help="list wrong and missing values")
    parser.add_argument("--no-markup", action="store_true", help="disable the structured data")
    arguments = parser.parse_args()
    pages = load_pages(arguments.part)
    if arguments.no_markup:
        pages = [(url, MARKUP.sub("x", html), labels) for url, html, labels in pages]
    print(f"{len(pages)} pages")
    for name, count in score(pages, arguments.misses).items():
        print(
            f"{name:13}F1 {f1(count):.3f}  precision {precision(count):.3f}  "
            f"(tp {count['tp']}, fp {count['fp']}, fn {count['fn']})"
        )
    for names in TIMED:
        parsing, finding = milliseconds(pages, names)
        print(f"{', '.join(names)}: {finding:.2f} ms a page, after {parsing:.2f} ms of parsing")


if __name__ == "__main__":
    main()
