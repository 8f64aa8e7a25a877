"""Crawls timed as whole processes: ours with Dagster, the archive, the checks and the load."""

import asyncio
import gzip
import json
import multiprocessing
import shutil
from decimal import Decimal
from pathlib import Path

import uvloop
from aiohttp import web
from generated_site import product_page, raise_prices, write_shop
from harness import Bench, Project, agree, free_port, nginx, report, wait_for_port
from peers.jobs import JOBS

UNTHROTTLED = {"delay": 0, "concurrency": 32}


def source_for(job_name: str, starts: list[str], key: str = "sku") -> str:
    job = JOBS[job_name]
    fields = job["fields"] | {"price": {"css": job["fields"]["price"], "type": "price"}}
    follow = {"link": job["link"], "fields": fields}
    return json.dumps(
        {"start": starts, "next": job["next"], "follow": follow, "key": key, "fetch": UNTHROTTLED}
    )


def our_rows(project: Project, job_name: str) -> list[tuple[object, ...]]:
    columns = ", ".join(JOBS[job_name]["fields"])
    return sorted(project.sql(f"SELECT _url, {columns} FROM shop.latest"))


def peer_rows(output: Path, job_name: str) -> list[tuple[object, ...]]:
    def cell(name: str, text: str) -> object:
        return Decimal(text) if name == "price" else " ".join(text.split())

    rows = map(json.loads, output.read_text().splitlines())
    return sorted(
        (row["url"], *(cell(n, row[n]) for n in JOBS[job_name]["fields"])) for row in rows
    )


def books(bench: Bench) -> None:
    if not (root := bench.data / "books/site").is_dir():
        print(f"books: skipped, since {root} is absent")
        return
    output = bench.folder / "rows.jsonl"
    with nginx(root) as url:
        for copies in (1, bench.scaled(48)):
            starts = [f"{url}/copy{n}/catalogue/page-1.html" for n in range(copies)]
            project = bench.project(source_for("books", starts, "_url"), f"project{copies}")
            ours = project.pipeline("run")
            scrapy = bench.peer("scrapy", "books", output, "none", bench.folder, *starts)
            agree("books", our_rows(project, "books"), peer_rows(output, "books"))
            crawlee = bench.peer("crawlee", "books", output, *starts)
            agree("books", our_rows(project, "books"), peer_rows(output, "books"))
            peers = {"Scrapy": scrapy.seconds, "Crawlee": crawlee.seconds}
            report(f"Books, {copies * 1050:,} pages, new folder", ours, **peers)
            # A folder's very first run also creates Dagster's database.
            for stored in ("archive", "cache", "parsed"):
                shutil.rmtree(project.home / "data" / stored)
            (project.home / "data/warehouse.duckdb").unlink()
            report("The same, Dagster set up", project.pipeline("run"), **peers)


def catalogue(bench: Bench, with_scrapy: bool = False) -> None:
    """Scrapy, plain and with its cache, takes twelve minutes more."""
    pages, root, output = bench.scaled(50_000), bench.folder / "site", bench.folder / "rows.jsonl"
    write_shop(root, pages)
    with nginx(root) as url:
        start = f"{url}/list/0"
        project = bench.project(source := source_for("generated", [start]))

        def peer(name: str, *arguments: object) -> float:
            seconds = bench.peer(name, "generated", output, *arguments, start).seconds
            agree("catalogue", our_rows(project, "generated"), peer_rows(output, "generated"))
            return seconds

        def scrapy(cache: str) -> dict[str, float]:
            return {"Scrapy": peer("scrapy", cache, bench.folder / "cache")} if with_scrapy else {}

        first = project.pipeline("run")
        report(f"First crawl, {pages:,} pages", first, Crawlee=peer("crawlee"), **scrapy("none"))

        scrapy("rfc2616")
        raise_prices(root, pages, every=50)
        second = project.pipeline("run", days_ahead=1)
        report("Next day, 2% changed", second, first_day=first.seconds, **scrapy("rfc2616"))

    project.write(source.replace("span.sku", "main span.sku"))
    again = project.pipeline("run", "--day", "yesterday", days_ahead=2)
    report("Re-parse after an edit", again, **scrapy("replay"))


def write_real_pages(bench: Bench, root: Path, pages: int) -> bool:
    """The saved product pages, each under many URLs. False if they are not there."""
    if not (saved := sorted((bench.data / "products/html").glob("*"))):
        print(f"Real pages are skipped, since {bench.data / 'products'} is absent")
        return False
    root.mkdir()
    for number, path in enumerate(saved):
        (root / str(number)).write_bytes(gzip.decompress(path.read_bytes()))
    links = (f'<a href="/copy{n}/{n % len(saved)}"></a>' for n in range(pages))
    (root / "index.html").write_text("".join(links))
    return True


def real_pages_source(url: str) -> str:
    fields = {"title": {"schema": "name"}, "price": {"schema": "price"}}
    return json.dumps(
        {"start": url, "follow": {"link": "a", "fields": fields}, "fetch": UNTHROTTLED}
    )


def real_pages(bench: Bench) -> None:
    pages, root, output = bench.scaled(2000), bench.folder / "site", bench.folder / "rows.jsonl"
    if not write_real_pages(bench, root, pages):
        return
    with nginx(root) as url:
        project = bench.project(real_pages_source(url))
        ours = project.pipeline("run")
        scrapy = bench.peer("scrapy", "schema", output, "none", bench.folder, url)
    theirs = {row["url"]: row["price"] for row in map(json.loads, output.read_text().splitlines())}
    seen = project.sql(
        "SELECT _url, price FROM shop.records UNION SELECT _url, NULL FROM shop.quarantine"
    )
    agree("real pages", {url for url, _ in seen}, set(theirs))
    prices = [
        sum(price is not None for price in side) for side in (dict(seen).values(), theirs.values())
    ]
    work = f"{pages:,} real pages (prices found: ours {prices[0]:,}, extruct {prices[1]:,})"
    report(work, ours, Scrapy_with_extruct=scrapy.seconds)


def many_hosts(bench: Bench) -> None:
    hosts, per_host, port = [f"127.0.0.{n}" for n in range(1, 201)], bench.scaled(120), free_port()
    urls = (f"http://{host}:{port}/{n}" for n in range(per_host) for host in hosts)
    project = bench.project("start: {file: urls.csv}\nfields: {title: h1}")
    (project.home / "urls.csv").write_text("\n".join(["url", *urls]))
    server = multiprocessing.Process(target=_serve_slowly, args=(hosts, port))
    server.start()
    try:
        wait_for_port(port)
        ours = project.pipeline("run")
    finally:
        server.terminate()
    agree("many hosts", project.sql("SELECT count(*) FROM shop.records"), [(200 * per_host,)])
    # After robots.txt, a mean delay before each page; then the last page's latency.
    report(f"200 hosts, {per_host} pages each", ours, the_delays_limit=per_host * 0.5 + 0.1)


def _serve_slowly(hosts: list[str], port: int) -> None:
    page = product_page(0)

    async def answer(request: web.Request) -> web.Response:
        await asyncio.sleep(0.1)
        return web.Response(text="" if "robots" in request.path else page, content_type="text/html")

    app = web.Application()
    app.router.add_get("/{name}", answer)
    web.run_app(app, host=hosts, port=port, print=None, loop=uvloop.new_event_loop())
