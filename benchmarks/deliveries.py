"""Times a first delivery and the next day's: to PostgreSQL beside dlt, to SQLite and to a folder.

    python benchmarks/deliveries.py [--rows N] [--repeats N] [--peers-python PATH] [--dlt-formats F]

Starts its own server on loopback, with default settings. The peers' Python needs dlt[postgres],
pyarrow and adbc-driver-postgresql. Our time runs from the warehouse to the commit. dlt's is that of
`pipeline.run`, given the day's rows as an Arrow table in memory. Neither includes imports.
"""

import argparse
import os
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
from urllib.parse import quote

from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loading import load_source
from pipeline_assets.sources.source import Source
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.access import plain_connect, transaction
from pipeline_assets.warehouse.deliveries.sending import deliver
from pipeline_assets.warehouse.deliveries.targets import targets_of
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.statements import Schema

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


def project_at(root: Path, number_of_days: int, rows: int) -> Source:
    """A project whose warehouse has that many days, and its `latest` as a file for dlt."""
    (root / "sources").mkdir(parents=True)
    (root / "sources/shop.yaml").write_text(SOURCE)
    source = load_source(Project(root), "shop")
    source.project.prepare_data()
    with transaction(source.project, plain_connect, print) as connection:
        schema = Schema(connection, "shop")
        schema.run("logs.sql")
        layout = tables.create_tables(schema, Layout.wanted(source, []))
        for number, day in enumerate(DAYS[:number_of_days]):
            values = {"day": day, "rise": number, "rows": rows}
            connection.execute((HERE / "deliveries_rows.sql").read_text(), values)
            schema.insert("_days", day, "crawl", "digest", True, datetime.now(UTC))
        tables.derive(schema, layout, date.min)
        same_columns = "SELECT * EXCLUDE (_day, _last_seen, _fetched_at) FROM shop.latest"
        connection.sql(same_columns).write_parquet(str(root / "latest.parquet"))
    return source


def time_ours(url: str, source: Source) -> float:
    (source.project.root / ".env").write_text(f"TARGET={url}")
    began = time.perf_counter()
    deliver(*targets_of(source), print)
    return time.perf_counter() - began


def time_dlt(python: str, state: Path, url: str, way: tuple[str, str], source: Source) -> float:
    rows = source.project.root / "latest.parquet"
    settings = {"RUNTIME__DLTHUB_TELEMETRY": "false", "DLT_DATA_DIR": str(state)}
    command = [python, HERE / "deliveries_dlt.py", url, rows, *way]
    return float(subprocess.check_output(command, env=os.environ | settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peers-python", default=".venv-peers/bin/python")
    parser.add_argument("--dlt-formats", nargs="+", default=["parquet"], help="or csv")
    options = parser.parse_args()
    has_dlt = Path(options.peers_python).exists()
    if not has_dlt:
        print(f"dlt is left out: there is no {options.peers_python}.")

    seconds = defaultdict(list)
    with servers.postgres_server() as server, tempfile.TemporaryDirectory() as folder:
        password = quote(servers.POSTGRES_PASSWORD, safe="")
        url = f"postgresql://owner:{password}@127.0.0.1:{server.port}/bench"
        days = [project_at(Path(folder, str(n)), n, options.rows) for n in (1, 2)]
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
                        seconds[name, number].append(timer(source))
                    results |= {*database.execute("SELECT count(*), sum(price) FROM shop")}
                print(name, *(f"{seconds[name, n][-1]:.1f} s" for n in (0, 1)), file=sys.stderr)
            assert len(results) == 1, f"the tables differ: {results}"

            files = tempfile.mkdtemp(dir=folder)
            local = {"to SQLite": f"sqlite:///{files}/shop.db", "to a folder": files}
            for (name, target), (number, source) in product(local.items(), enumerate(days)):
                seconds[name, number].append(time_ours(target, source))

    print(f"{options.rows:,} rows, median of {options.repeats}: first day, next day (2% changed)")
    for name in [*contenders, *local]:
        print(f"{name:28}", *(f"{median(seconds[name, n]):7.2f} s" for n in (0, 1)))


if __name__ == "__main__":
    main()
