"""Scores `schema` fields on the product pages in ../shared/data.

python benchmarks/products.py [--part tuned|held-out] [--misses] [--damage KIND] [--time]

A third of the shops are held out, by a hash of their name. Their misses are never listed.
`--damage` scores the price on pages from which one kind of evidence has been taken.
"""

import argparse
import gzip
import hashlib
import json
import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList

from pipeline_assets.extract.products.subject import Found, read_subject

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SCORED = {
    "products": ("price", "sku", "gtin", "brand", "availability"),
    "more_products": ("price",),
}
SUFFIXES = PublicSuffixList()
PARTS = ("tuned", "held-out")
TIMED = (("name", "price"), ("name", "price", "sku", "brand", "availability"))
MARKUP = re.compile(r"ld\+json|item(?:prop|scope|type)|(?:og|product):(?:sale_)?price")

STATED_PRICE = re.compile(
    r'("(?:price|lowPrice|highPrice)"\s*:\s*"?|(?:itemprop="price"|price:amount")[^<>]*? content=")'
    r"(\d+\.?\d*)"
)
NAMES = re.compile(r'\b(class|id|data-test(?:id)?)="([^"]*)"')

Labels = dict[str, list[str]]


class Page(NamedTuple):
    url: str
    html: str
    labels: Labels


def _without_markup(html: str) -> str:
    return MARKUP.sub("x", html)


def _with_hashed_names(html: str) -> str:
    """Names that say `hidden` are kept, since their style sheet is not on the page."""

    def hashed(name: str) -> str:
        return name if re.search("hid|none", name) else f"c{zlib.crc32(name.encode())}"

    return NAMES.sub(lambda m: f'{m[1]}="{" ".join(map(hashed, m[2].split()))}"', html)


DAMAGE: dict[str, Callable[[str], str]] = {
    "no-markup": _without_markup,
    "no-markup-or-names": lambda html: _with_hashed_names(_without_markup(html)),
    "no-markup-or-h1": lambda html: re.sub(r"<(/?)h1\b", r"<\1div", _without_markup(html)),
    "stale-markup": lambda html: STATED_PRICE.sub(
        lambda m: f"{m[1]}{float(m[2]) * 0.87:.2f}", html
    ),
}


def part_of(url: str) -> str:
    """A shop's domains in several countries count as one site."""
    shop = SUFFIXES.privatesuffix(urlsplit(url).hostname).partition(".")[0]
    return "held-out" if hashlib.sha256(shop.encode()).digest()[0] % 3 == 0 else "tuned"


def _labelled(dataset: str) -> Iterator[tuple[str, Path, Labels]]:
    folder = DATA / dataset
    if dataset == "products":
        for name, labels in json.loads((folder / "ground-truth.json").read_bytes()).items():
            yield labels.pop("url"), folder / "html" / f"{name}.html.gz", labels
    else:
        for entry in map(json.loads, (folder / "labels.jsonl").read_text().splitlines()):
            yield entry["url"], folder / entry["file"], {"price": entry["price"]}


def load_pages(dataset: str, part: str | None = None) -> list[Page]:
    return [
        Page(url, gzip.decompress(path.read_bytes()).decode(errors="replace"), labels)
        for url, path, labels in _labelled(dataset)
        if part in (None, part_of(url))
    ]


def is_accepted(name: str, found: Found, accepted: list[str]) -> bool:
    if name == "price":
        return found.value in map(Decimal, accepted)
    return found.value in accepted


def score(
    pages: list[Page], names: tuple[str, ...], show_misses: bool = False
) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = {name: Counter() for name in names}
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


def print_scores(dataset: str, part: str, show_misses: bool, damage: str | None) -> None:
    pages, names = load_pages(dataset, part), SCORED[dataset]
    if damage:
        pages, names = [page._replace(html=DAMAGE[damage](page.html)) for page in pages], ("price",)
    print(f"{dataset}, {part}: {len(pages)} pages")
    for name, count in score(pages, names, show_misses and part == "tuned").items():
        print(
            f"  {name:13}F1 {f1(count):.3f}  precision {precision(count):.3f}  "
            f"(tp {count['tp']}, fp {count['fp']}, fn {count['fn']})"
        )


def print_times() -> None:
    pages = load_pages("products")
    for names in TIMED:
        parsing, finding = min((milliseconds(pages, names) for _ in range(3)), key=sum)
        print(f"{', '.join(names)}: {finding:.2f} ms a page, after {parsing:.2f} ms of parsing")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, help="score only that part")
    parser.add_argument("--misses", action="store_true", help="list the tuned part's errors")
    parser.add_argument("--damage", choices=DAMAGE, help="alter the pages first")
    parser.add_argument("--time", action="store_true", help="measure CPU time instead")
    arguments = parser.parse_args()
    if arguments.time:
        print_times()
        return
    for dataset in SCORED:
        for part in [arguments.part] if arguments.part else PARTS:
            print_scores(dataset, part, arguments.misses, arguments.damage)


if __name__ == "__main__":
    main()
