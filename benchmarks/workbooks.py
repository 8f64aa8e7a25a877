"""Times the workbook writer on price tables of eleven columns, one of them links.

python benchmarks/workbooks.py [ROWS...]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import duckdb

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from pipeline_assets.warehouse.workbooks import write_workbook

ROWS = """
SELECT current_date AS day, 'SKU-' || n AS sku,
    lpad((hash(n) % 1e13::BIGINT)::TEXT, 14, '0') AS gtin,
    'Product ' || md5(n::TEXT) AS title, (hash(n) % 50000 / 100)::DECIMAL(18, 6) AS price,
    hash(n) % 9973 / 97 AS price_index, 'EUR' AS currency, n % 4 AS rank, n % 7 > 0 AS in_stock,
    now()::TIMESTAMP AS fetched_at, 'https://shop.example/products/' || n AS url
FROM range({}) AS numbers(n)
"""


def main() -> None:
    print("| Rows | CPU, s | File, MB | Peak memory, MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "prices.xlsx")
        for rows in map(int, sys.argv[1:] or (100, 60_000, 200_000, 1_000_000)):
            began = time.process_time()
            write_workbook({"Prices": duckdb.sql(ROWS.format(rows))}, path)
            seconds, size = time.process_time() - began, path.stat().st_size / 1e6
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"| {rows:,} | {seconds:.2f} | {size:.2f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
