import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "products.py"))


@pytest.mark.skipif(not BENCHMARK["DATA"].is_dir(), reason="../shared/data is absent")
def test_scores_on_the_labelled_product_pages():
    counts = BENCHMARK["score"](BENCHMARK["load_pages"]("products"), ("price", "sku"))
    assert BENCHMARK["f1"](counts["price"]) >= 0.92
    assert BENCHMARK["precision"](counts["price"]) >= 0.95
    assert BENCHMARK["f1"](counts["sku"]) >= 0.85
