"""Times a first delivery and the next day's: to PostgreSQL beside dlt, to SQLite and to a folder.

    python benchmarks/deliveries.py [--rows N] [--padding BYTES] [--repeats N] [--peers-python P]

Starts its own server on loopback, with default settings. The peers' Python needs dlt[postgres],
pyarrow and adbc-driver-postgresql. Our time runs from the warehouse to the commit. dlt's is that of
`pipeline.run`, given the day's rows as an Arrow table in memory. Neither includes imports.
Memory is the peak of the whole process, on Linux.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from datetime import UTC, date, datetime
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import quote

from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import load_source
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.format import prepare_data
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.connection import plain_connect, transaction
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.source_schema import Schema

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
from pipeline_assets_tests.support import servers  # noqa: E402

DAYS = (date(2026, 1, 1), date(2026, 1, 2))
DLT_STRATEGIES = ("delete-insert", "upsert")
SOURCE = """
start: http://127.0.0.1:9/
each: li
key: sku
fields:
  sku: .sku
  title: .title
  price: {css: .price, type: price}
  stock: {css: .stock, type: int}
deliver: ${TARGET}
"""


def project_at(root: Path, number_of_days: int, rows: int, padding: int) -> Source:
    """A project whose warehouse has that many days, and its `latest` as a file for dlt."""
    (root / "sources").mkdir(parents=True)
    (root / "sources/shop.yaml").write_text(SOURCE)
    source = load_source(Project(root), "shop")
    prepare_data(source.project)
    with transaction(source.project, plain_connect, print) as connection:
        schema = Schema(connection, "shop")
        schema.run("logs.sql")
        layout = tables.create_tables(schema, Layout.wanted(source, []))
        for number, day in enumerate(DAYS[:number_of_days]):
            values = {"day": day, "rise": number, "rows": rows, "padding": padding}
            connection.execute((HERE / "deliveries_rows.sql").read_text(), values)
            schema.insert("_days", day, "crawl", "digest", True, datetime.now(UTC))
        tables.derive(schema, layout, date.min)
        same_columns = "SELECT * EXCLUDE (_day, _last_seen, _fetched_at) FROM shop.latest"
        connection.sql(same_columns).write_parquet(str(root / "latest.parquet"))
    return source


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(command: list[str | Path], **variables: str) -> Cost:
    peak = 0
    with subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE) as process:
        # Not getrusage, whose peak includes this process's from before the fork.
        while process.poll() is None:
            if mark := re.search(
                r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()
            ):
                peak = int(mark[1])
            time.sleep(0.02)
        return Cost(float(process.communicate()[0]), peak / 1024)


def time_ours(url: str, source: Source) -> Cost:
    return cost_of([sys.executable, HERE / "deliveries_ours.py", source.project.root], TARGET=url)


def time_dlt(python: str, state: Path, url: str, way: tuple[str, str], source: Source) -> Cost:
    rows = source.project.root / "latest.parquet"
    settings = {"RUNTIME__DLTHUB_TELEMETRY": "false", "DLT_DATA_DIR": str(state)}
    return cost_of([python, HERE / "deliveries_dlt.py", url, rows, *way], **settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--padding", type=int, default=0, help="bytes added to each title")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peers-python", default=".venv-peers/bin/python")
    parser.add_argument("--dlt-formats", nargs="+", default=["parquet"], help="or csv")
    options = parser.parse_args()
    has_dlt = Path(options.peers_python).exists()
    if not has_dlt:
        print(f"dlt is left out: there is no {options.peers_python}.")

    costs = defaultdict(list)
    with servers.postgres_server() as server, tempfile.TemporaryDirectory() as folder:
        password = quote(servers.POSTGRES_PASSWORD, safe="")
        url = f"postgresql://owner:{password}@127.0.0.1:{server.port}/bench"
        days = [project_at(Path(folder, str(n)), n, options.rows, options.padding) for n in (1, 2)]
        for _ in range(options.repeats):
            contenders = {"Pipeline Assets": partial(time_ours, url)}
            for way in product(DLT_STRATEGIES, options.dlt_formats) if has_dlt else ():
                state = Path(tempfile.mkdtemp(dir=folder))
                timer = partial(time_dlt, options.peers_python, state, url, way)
                contenders[f"dlt {way[0]}, {way[1]}"] = timer
            results = set()
            for name, timer in contenders.items():
                with server.connect() as admin:
                    admin.execute("DROP DATABASE IF EXISTS bench")
                    admin.execute("CREATE DATABASE bench")
                with server.connect("bench") as database:
                    for number, source in enumerate(days):
                        # As a night between two deliveries would.
                        database.execute("VACUUM ANALYZE")
                        database.execute("CHECKPOINT")
                        costs[name, number].append(timer(source))
                    results |= {*database.execute("SELECT count(*), sum(price) FROM shop")}
                print(
                    name, *(f"{costs[name, n][-1].seconds:.1f} s" for n in (0, 1)), file=sys.stderr
                )
            assert len(results) == 1, f"the tables differ: {results}"

            files = tempfile.mkdtemp(dir=folder)
            local = {"to SQLite": f"sqlite:///{files}/shop.db", "to a folder": files}
            for (name, target), (number, source) in product(local.items(), enumerate(days)):
                costs[name, number].append(time_ours(target, source))

    print(f"{options.rows:,} rows, median of {options.repeats}: first day, next day (2% changed)")
    for name in [*contenders, *local]:
        times = (f"{median(cost.seconds for cost in costs[name, n]):7.2f} s" for n in (0, 1))
        peaks = (f"{max(cost.megabytes for cost in costs[name, n]):6,.0f} MB" for n in (0, 1))
        print(f"{name:28}", *times, *peaks)


if __name__ == "__main__":
    main()
