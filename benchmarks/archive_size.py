"""The archive's size beside that of format 1, whose release is taken from the git history."""

import gzip
import json
import random
import sys
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from crawls import source_for
from harness import FORMAT_1, Bench, Project, nginx

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from pipeline_assets_tests.support.folder import write_warc


def sizes(bench: Bench) -> None:
    _month_of_products(bench)
    with nginx(bench.data / "books/site") as url:
        source = source_for("books", [f"{url}/catalogue/page-1.html"], "_url")
        projects = _both(bench, source, "books")
        for project in projects:
            project.pipeline("run")
        _compare("First day of the books", projects)
        kinds = ("archive", "parsed", "dagster")
        before = {(p, k): _bytes(p.home / "data" / k) for p in projects for k in kinds}
        for project in projects:
            project.pipeline("run", days_ahead=1)
        for kind in kinds:
            old, new = (_bytes(p.home / "data" / kind) - before[p, kind] for p in projects)
            print(
                f"Their next day, unchanged, adds to {kind} | ours {new:,} B | format 1 {old:,} B"
            )


def _month_of_products(bench: Bench) -> None:
    """Each shop's pages on its own host, imported, with a new token in twenty places each day."""
    truth = json.loads((bench.data / "products/ground-truth.json").read_text())
    pages = {
        f"http://{urlsplit(labels['url']).hostname}.invalid/{name}": gzip.decompress(
            path.read_bytes()
        )
        for name, labels in truth.items()
        for path in (bench.data / "products/html").glob(f"{name}*")
    }
    projects = _both(bench, json.dumps({"start": [*pages], "fields": {"title": "h1"}}), "month")
    files, chance = [], random.Random(0)
    for ago in range(30, 0, -1):
        token = b'<div data-token="%s"' % chance.randbytes(16).hex().encode()
        today = {url: page.replace(b"<div", token, 20) for url, page in pages.items()}
        files.append(bench.folder / f"{ago}.warc.gz")
        write_warc(files[-1], "", today, f"{date.today() - timedelta(days=ago)}T06:00:00Z")
    for project in projects:
        project.pipeline("import", "shop", *files)
    _compare(f"A month of {len(pages)} product pages", projects)


def _both(bench: Bench, source: str, name: str) -> list[Project]:
    old = Project(bench.folder / f"{name}-old", bench.release(FORMAT_1)).write(source)
    return [old, bench.project(source, name)]


def _compare(work: str, projects: list[Project]) -> None:
    old, new = (_bytes(project.home / "data/archive") for project in projects)
    print(f"{work} | ours {new:,} B | format 1 {old:,} B, {old / new:.1f}x", flush=True)


def _bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
