"""What a page costs the workers, the home machine and the bucket. Needs PostgreSQL and Redis."""

import sys
import time
from pathlib import Path

import psutil
from crawls import real_pages_source, source_for, write_real_pages
from generated_site import write_shop
from harness import Bench, agree, nginx

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from pipeline_assets_tests.support.cluster import Cluster, cluster_around
from pipeline_assets_tests.support.folder import Folder


def costs(bench: Bench) -> None:
    for pages in (100, bench.scaled(50_000)):
        write_shop(root := bench.folder / f"generated-{pages}", pages)
        with nginx(root) as url:
            _measure(bench, root.name, source_for("generated", [f"{url}/list/0"]), pages)
    pages = bench.scaled(7000)
    if write_real_pages(bench, root := bench.folder / f"real-{pages}", pages - 1):
        with nginx(root) as url:
            _measure(bench, root.name, real_pages_source(url), pages)


def _measure(bench: Bench, name: str, source: str, pages: int) -> None:
    project = bench.project(source, f"{name}-machines/home")
    with cluster_around(Folder(project.home)) as cluster:
        cluster.start("one", "two")
        for day in ("first crawl", "unchanged"):
            before = _spent(cluster)
            seconds = project.pipeline("run").seconds
            # A task's time is counted once its process has ended.
            time.sleep(6)
            workers, home, stored, local = (
                b - a for a, b in zip(before, _spent(cluster), strict=True)
            )
            print(
                f"{name}, {day} | {seconds:.1f} s | CPU: workers {workers:.1f} s, home {home:.1f} s"
                f" | a page: {stored / pages:,.0f} B in the bucket, {local / pages:,.0f} B at home",
                flush=True,
            )
    agree("pages", project.sql("SELECT DISTINCT pages FROM shop.crawls"), [(pages,)])


def _spent(cluster: Cluster) -> tuple[float, float, int, int]:
    cpu = {
        name: sum(psutil.Process(p.pid).cpu_times()[:4]) for name, p in cluster.processes.items()
    }
    # The command is the only child of this process that ends meanwhile.
    home = sum(psutil.Process().cpu_times()[2:4])
    stored = sum(size for name, size in cluster.bucket.sizes().items() if "/work/" not in name)
    kept = (path for path in cluster.home.project.data.rglob("*") if "cache" not in path.parts)
    return cpu["one"] + cpu["two"], home, stored, sum(path.stat().st_size for path in kept)
