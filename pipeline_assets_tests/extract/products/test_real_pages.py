import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "products.py"))


@pytest.mark.skipif(not BENCHMARK["DATA"].is_dir(), reason="../shared/data is absent")
@pytest.mark.parametrize(
    ("dataset", "name", "f1", "precision"),
    [
        ("products", "price", 0.92, 0.95),
        ("products", "sku", 0.85, 0.85),
        ("more_products", "price", 0.96, 0.98),
    ],
)
def test_scores_on_the_labelled_product_pages(dataset, name, f1, precision):
    count = BENCHMARK["score"](BENCHMARK["load_pages"](dataset), (name,))[name]
    assert BENCHMARK["f1"](count) >= f1
    assert BENCHMARK["precision"](count) >= precision
