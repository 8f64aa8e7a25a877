"""Times Pipeline Assets beside its peers on loopback. `make bench`, or `make bench ROWS=books`."""

import argparse
import os
import platform
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import archive_size
import cluster
import crawls
import daemon
import growth
import kinds
import loads
import report_page
import request_kinds
from harness import Bench

ROWS = {
    "books": crawls.books,
    "catalogue": crawls.catalogue,
    "scrapy_caches": partial(crawls.catalogue, with_scrapy=True),
    "real_pages": crawls.real_pages,
    "many_hosts": crawls.many_hosts,
    "million_rows": loads.million_rows,
    "backfill": loads.backfill,
    "archive": archive_size.sizes,
    "daemon": daemon.fifty_sources,
    "commands": growth.commands,
    "paged_lists": kinds.paged_lists,
    "kinds": kinds.kinds,
    "request_kinds": request_kinds.request_kinds,
    "report": report_page.large_report,
    "cluster": cluster.costs,
    "memory": growth.memory,
    "year": growth.year,
}


def main() -> None:
    checkout = Path(__file__).resolve().parent.parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; all if left out")
    parser.add_argument("--peers", type=Path, default=checkout / ".venv-peers/bin/python")
    parser.add_argument("--data", type=Path, default=checkout.parent / "shared/data")
    parser.add_argument("--scale", type=float, default=1, help="0.1 is a tenth of each size")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(unknown)}")
    if not shutil.which("nginx"):
        sys.exit("nginx is not on PATH. Install it, as with `apt-get install nginx-light`.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in options.rows or ROWS:
        with tempfile.TemporaryDirectory() as folder:
            ROWS[name](Bench(Path(folder), options.peers, options.data, options.scale))


if __name__ == "__main__":
    main()
