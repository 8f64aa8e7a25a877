"""Scores `pipeline new` on the saved real pages in ../shared/data. It makes no request.

python benchmarks/drafts.py [SET...] [--misses] [--part tuned|held-out]

A third of the sites are held out, by a hash of the site's name. With `--part tuned`, `--misses`
does not show those.
Each site has only its saved page, so a next link is drafted without its usual test on the second.
"""

import argparse
import gzip
import hashlib
import json
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pipeline_assets.archive.pages import Response
from pipeline_assets.authoring.new.draft import source_text
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_kinds import draft_source
from pipeline_assets.crawl.page_client import NoPage
from pipeline_assets.extract.converters import LocaleSettings
from pipeline_assets.extract.fields import FieldsReader
from pipeline_assets.extract.html.text import fold
from pipeline_assets.extract.rows import FAULTS, Row
from pipeline_assets.extract.selectors import Scope, compile_each, compile_selectors
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.links import links_in
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import load_source
from pipeline_assets.sources.spec import Spec

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
Label = dict[str, Any]
# What was measured, and what is wrong, or "".
Outcomes = Iterator[tuple[str, str]]


@dataclass
class Drafted:
    page: Scope
    # None if the page was refused.
    spec: Spec | None
    text: str
    seconds: float


def part_of(label: Label) -> str:
    return "tuned" if hashlib.sha256(label["site"].encode()).digest()[0] % 3 else "held-out"


def labels_of(name: str) -> list[Label]:
    if name == "products":
        truth = json.loads((DATA / name / "ground-truth.json").read_bytes())
        labels = [
            {"id": key[:8], "url": url, "site": site, "file": f"html/{key}.html.gz"}
            for key, url in ((key, entry["url"]) for key, entry in truth.items())
            for site in [urlsplit(url).netloc.removeprefix("www.")]
        ]
    else:
        labels = list(map(json.loads, (DATA / name / "labels.jsonl").read_text().splitlines()))
    labels = [label | label.get("before", {}) for label in labels]
    return [label | {"file": DATA / name / label["file"]} for label in labels]


def saved_site(label: Label) -> PageFetcher:
    """A site that has the saved page and no other."""
    body = gzip.decompress(label["file"].read_bytes())
    headers = [("content-type", f"text/html; charset={label.get('encoding', 'utf-8')}")]

    def fetch(url: str, depth: int = 0) -> Response:
        if url != label["url"]:
            raise NoPage(f"{url} was not saved.")
        return Response(url, 200, headers, body)

    return PageFetcher(fetch, Masks(), label["url"])


def draft(label: Label) -> Drafted:
    fetcher = saved_site(label)
    started = time.process_time()
    try:
        text = source_text(draft_source(label["url"], fetcher, []), scheduled=False)
    except PipelineError as error:
        return Drafted(fetcher.scope(fetcher.first), None, str(error), _since(started))
    seconds = _since(started)
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.sources.mkdir()
        (project.sources / "site.yaml").write_text(text, encoding="utf-8")
        spec = load_source(project, "site").spec
    return Drafted(fetcher.scope(fetcher.first), spec, text, seconds)


def _since(started: float) -> float:
    return time.process_time() - started


def rows_of(spec: Spec, page: Scope) -> list[Row]:
    site = LocaleSettings(spec.locale, spec.currency, spec.timezone)
    reader = FieldsReader(spec.fields, site, explain=False)
    return list(
        map(reader.read, compile_each(spec.each, Wanted.of(spec.fields.values()))(page) or ())
    )


def list_fault(label: Label, drafted: Drafted) -> str:
    """Why the draft needs an edit, or "" if its rows, title, link, price and key are right."""
    if not (spec := drafted.spec) or not spec.each:
        return "taken for one item" if spec else "refused"
    rows = rows_of(spec, drafted.page)
    by_key = defaultdict(set)
    for row in rows:
        by_key[tuple(row.get(name) for name in spec.key_choices[0])].add(str(row))

    def filled(name: str) -> bool:
        return sum(row.get(name) is not None for row in rows) >= 0.9 * len(rows)

    if min(abs(len(found) - label["rows"]) for found in (rows, by_key)) > label["rows"] / 10:
        return f"{len(rows)} rows of {label['rows']}"
    title = rows[0].get("title") or ""
    if fold(label["title"]).casefold() not in title.casefold() or not filled("title"):
        return f"title {title!r}"
    if not filled("url") or len({row["url"] for row in rows}) < 0.8 * len(by_key):
        return "link"
    price = rows[0].get("price") if "price_currency" in spec.column_names() else None
    if label["priced"] and not (price and Decimal(price) == Decimal(label["price"])):
        return f"price {price} for {label['price']}"
    if faults := [row[FAULTS] for row in rows if FAULTS in row]:
        return f"{len(faults)} rejected: {faults[0]}"
    is_key = all(len(found) == 1 and None not in key for key, found in by_key.items())
    return "" if is_key or spec.duplicates == "first" else "key"


def score_list(label: Label, drafted: Drafted) -> Outcomes:
    if label["kind"] == "list":
        yield "lists: usable with no edit", list_fault(label, drafted)
    else:
        yield "lists: no list, refused", "drafted" if drafted.spec else ""


def score_wall(label: Label, drafted: Drafted) -> Outcomes:
    yield "walls: refused", "drafted" if drafted.spec else ""


def score_article(label: Label, drafted: Drafted) -> Outcomes:
    yield "articles: refused", "drafted" if drafted.spec else ""


def score_product(label: Label, drafted: Drafted) -> Outcomes:
    is_list = drafted.spec and drafted.spec.each
    yield "products: not taken for a list", "a list" if is_list else ""
    yield "products: drafted as one", "" if drafted.spec and not is_list else "not drafted as one"


def score_pager(label: Label, drafted: Drafted) -> Outcomes:
    """The labels call "Older posts" previous. For a crawl that is the way on, so it is no error."""
    found: set[str] = set()
    if spec := drafted.spec:
        found = set(links_in(compile_selectors(spec.next_selectors), drafted.page))
        if "{page}" in (start := spec.start[0].url or ""):
            found = {start.replace("{page}", "2")}
    wanted = {drafted.page.document.linked_page(url) for url in label["next"]}
    older = {drafted.page.document.linked_page(url) for url in label["prev"] if not label["pages"]}
    is_by_age = bool(older) and bool(found) and found <= older
    if wanted:
        is_found = (bool(found) and found <= wanted) or is_by_age
        yield "pagers: next link in the draft", "" if is_found else "none" if spec else "refused"
    yield "pagers: no wrong link", "" if found <= wanted or is_by_age else f"{found}"


SETS: dict[str, Callable[[Label, Drafted], Outcomes]] = {
    "lists": score_list,
    "walls": score_wall,
    "redesigns": score_article,
    "pagers": score_pager,
    "products": score_product,
    "more_products": score_product,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(SETS))
    parser.add_argument("--part", choices=["tuned", "held-out"])
    parser.add_argument("--misses", action="store_true", help="list the misses")
    arguments = parser.parse_args()
    counts: defaultdict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    seconds = []
    for name in arguments.sets or SETS:
        for label in labels_of(name):
            if arguments.part not in (None, part := part_of(label)):
                continue
            drafted = draft(label)
            seconds.append(drafted.seconds)
            if drafted.seconds > 2 and arguments.misses:
                print(f"{label['id']:24}{drafted.seconds:.1f} s")
            for measure, fault in SETS[name](label, drafted):
                counts[measure][part, not fault] += 1
                if fault and arguments.misses:
                    print(f"{label['id']:24}{measure:34}{fault[:110]}")
    print(f"{'':34}{'tuned':>12}{'held-out':>12}")
    for measure, count in counts.items():
        cells = (f"{count[p, True]} of {count[p, True] + count[p, False]}" for p in _PARTS)
        print(f"{measure:34}" + "".join(f"{cell:>12}" for cell in cells))
    print(f"CPU seconds a page: mean {sum(seconds) / len(seconds):.2f}, most {max(seconds):.2f}")


_PARTS = ("tuned", "held-out")

if __name__ == "__main__":
    main()
