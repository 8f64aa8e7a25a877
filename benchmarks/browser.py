"""Pages that scripts build: all of `pipeline run` against scrapy-playwright, with equal flags."""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import Project, Timing, nginx, timed

from pipeline_assets.crawl.browser.chromium import FLAGS

PEER = Path(__file__).parent / "peers/with_scrapy_playwright.py"
PAGE = """<!doctype html><title>Shop</title><main></main><img src="/photo.png">
<script>fetch(location.pathname + '.json').then(reply => reply.json()).then(item => {
  document.querySelector('main').innerHTML = `<h1 class="title">${item.title}</h1>
    <b class="sku">${item.sku}</b><p class="price">${item.price}</p>`
})</script>"""
SOURCE = """
start: {url}/list
follow:
  link: a
  fetch: {{via: browser{wait}}}
  fields: {{sku: .sku, title: .title, price: .price}}
key: sku
fetch: {{delay: 0, concurrency: {concurrency}}}
"""
OURS = {"pipeline run": ", wait_for: p.price", "pipeline run, no wait_for": ""}


def write_site(root: Path, pages: int) -> set[tuple[str, ...]]:
    """Returns the rows that a scraper should find."""
    root.mkdir()
    items = [{"sku": f"S{n}", "title": f"Item {n}", "price": f"£{n}.99"} for n in range(pages)]
    (root / "robots.txt").write_text("")
    (root / "favicon.ico").write_text("")
    (root / "list").write_text("".join(f'<a href="/{item["sku"]}">.</a>' for item in items))
    for item in items:
        (root / item["sku"]).write_text(PAGE)
        (root / f"{item['sku']}.json").write_text(json.dumps(item))
    return {tuple(item.values()) for item in items}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=".venv-peers/bin/python", help="the peers' Python")
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--concurrency", type=int, default=4)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if not shutil.which(options.peers):
        sys.exit(f"There is no {options.peers}. Install benchmarks/peers/requirements.txt there.")
    if not (chromium := shutil.which("chromium")):
        sys.exit("There is no chromium on PATH. Run `sudo apt-get install chromium`.")

    timings: defaultdict[str, list[Timing]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        expected = write_site(folder / "site", options.pages)

        def record(name: str, timing: Timing, rows: list[tuple[object, ...]]) -> None:
            if set(rows) != expected:
                sys.exit(
                    f"{name} found {len(expected.intersection(rows))} of {len(expected)} rows."
                )
            timings[name].append(timing)

        with nginx(folder / "site") as url:
            for run in range(options.runs):
                for name, wait in OURS.items():
                    source = SOURCE.format(url=url, wait=wait, concurrency=options.concurrency)
                    project = Project(folder / f"{name} {run}").write(source)
                    timing = project.pipeline("run")
                    record(name, timing, project.sql("SELECT sku, title, price FROM shop.records"))
                output = folder / "rows.jsonl"
                timing = timed(
                    options.peers,
                    PEER,
                    f"{url}/list",
                    options.concurrency,
                    output,
                    chromium,
                    *FLAGS,
                )
                lines = output.read_text().splitlines()
                record(
                    "scrapy-playwright", timing, [(*json.loads(each).values(),) for each in lines]
                )

    print(f"{options.pages} pages, {options.concurrency} at once: median (fastest to slowest)")
    for name, each in timings.items():
        seconds = sorted(timing.seconds for timing in each)
        print(
            f"{name:28}{statistics.median(seconds):6.1f} s ({seconds[0]:.1f} to {seconds[-1]:.1f})"
        )


if __name__ == "__main__":
    main()
