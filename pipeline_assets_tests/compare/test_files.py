import csv
import shutil

import openpyxl
import pytest

from pipeline_assets.compare.catalogue import read_catalogue
from pipeline_assets.compare.spec import ComparisonSpec
from pipeline_assets.project.errors import SourceError
from pipeline_assets_tests.compare.market import TODAY, listing

SPEC = ComparisonSpec(catalogue="x", sources=["north"])
KEY = "4006381333931"


def read(folder, content):
    return read_catalogue(folder.write("catalogue.csv", content), SPEC, "EUR")


@pytest.mark.parametrize(
    "content",
    [
        "sku,title,gtin,price\nA1,Café,036000291452,1299.5\n",
        "Our range;;;\r\n\r\nSKU;Product Name;EAN;Price\r\nA1;Café;36000291452;1.299,50 €\r\n;;;\r\n",
        'ID\tName\tUPC\tOur_Price\nA1\tCafé\t0036000291452\t"1,299.50"\n'.encode("utf-16"),
    ],
)
def test_a_catalogue_as_people_save_it(folder, content):
    products, _, faults = read(folder, content)
    shown = products.select("product", "title", "gtin", "shown_price", "shown_currency")
    assert (shown.rows(), faults) == ([("A1", "Café", "00036000291452", 1299.5, "EUR")], [])


def test_a_shop_systems_export_gives_each_variant_its_title_and_its_sale_price(folder):
    def rows(content):
        return read(folder, content).products.select("title", "brand", "shown_price").rows()

    header = "Handle,Title,Vendor,Option1 Value,Variant SKU,Variant Price"
    shopify = f"{header}\ntee,Tee,Nike,S,1,20\ntee,,,M,2,22\ntee,,,,,\ncap,Cap,,Default Title,3,9\n"
    assert rows(shopify) == [("Tee, S", "Nike", 20), ("Tee, M", "Nike", 22), ("Cap", None, 9)]
    assert read(folder, shopify).faults == []
    header = "id,title,price,sale_price,color,sale_price_effective_date"
    feed = f"{header}\n1,Red tee,20,15,red,\n2,Tee,20,,Blue,\n3,Cap,9,5,,2020-01-01/2020-02-01\n"
    assert rows(feed) == [("Red tee", None, 15), ("Tee, Blue", None, 20), ("Cap", None, 9)]
    assert "In row 4, the sale price has dates" in read(folder, feed).faults[0]


def test_cells_that_cannot_be_read_are_left_empty_and_named(folder):
    rows = "A,Tea,4.00638E+12,1\nB,Jam,,$2\nC,Rye,,0\nC,Rye,,0\n"
    products, _, faults = read(folder, f"sku,title,gtin,price\n{rows}")
    assert products["shown_price"].to_list() == [1, None, None]
    assert [fault[:40] for fault in faults] == [
        "In row 3, the price `$2` may be in sever",
        "In row 2, the gtin `4.00638E+12` was rou",
    ]
    assert "price: price (eur)" in read(folder, "sku,title,Price (EUR)\nA,Tea,1").faults[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no"),
        ("nr,title\n1,Tea", "has no `sku` column; it has: nr, title"),
        ("sku,title\n1,Tea\n1,Jam", "sku `1` in rows 2 and 3"),
        ("sku,title\n1.2E+14,Tea", "which a spreadsheet has rounded"),
        ("sku,title,price\n1,Tea,ask", "In row 2, the price `ask`"),
    ],
)
def test_a_catalogue_that_cannot_be_used_is_refused(folder, content, message):
    with pytest.raises(SourceError, match=message):
        read(folder, content)


@pytest.fixture
def doubtful(market, folder):
    folder.write("catalogue.csv", "sku,title,price\n007,Brava Beans,10\n8,Oak chair,50\n9,Rug,5")
    rows = [
        listing(KEY, "=Brava Beans dark", "€9"),
        listing("b", "Oak chair, oiled", "€40"),
        listing("c", "Rug", "€5"),
    ]
    market.load("north", TODAY, rows)
    market.define("catalogue: catalogue.csv\nsources: north\nconfirmed: matches.csv")
    return market


def statuses(market):
    return dict(market.rows("product, status", "matches"))


def test_the_review_file_is_filled_in_and_handed_back(doubtful, folder):
    assert "2 pairs to review" in doubtful.run().summary
    assert doubtful.rows("product", "offers") == [("9",)]
    review, confirmed = doubtful.comparison.review_file, folder.root / "matches.csv"

    def answer(product, word):
        rows = list(csv.DictReader(review.read_text().splitlines()))
        with review.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(r | {"answer": word} if r["product"] == product else r for r in rows)

    assert f'"\'{KEY}"' in review.read_text() and "\"'=Brava" in review.read_text()
    answer("'007", "Yes")
    filled_in = review.read_bytes()
    assert "answers that do not count yet" in doubtful.run().summary
    assert review.read_bytes() == filled_in
    shutil.copy(review, confirmed)
    doubtful.run()
    answer("8", "no")
    shutil.copy(review, confirmed)
    assert "0 pairs to review" in doubtful.run().summary
    assert statuses(doubtful) == {"007": "confirmed", "8": "rejected", "9": "sure"}
    assert doubtful.rows("product, key", "offers") == [("007", KEY), ("9", "c")]
    confirmed.unlink()
    assert "answers that do not count yet" in doubtful.run().summary


def test_answers_written_by_hand_outrank_the_matcher(doubtful, folder):
    folder.write("matches.csv", "SKU;Shop;Key;Match\n7;North;B;ja\n9;north;c;FALSE\n8;north;gone;y")
    assert doubtful.warnings() == {}
    assert statuses(doubtful) == {"007": "confirmed", "9": "rejected"}
    assert '"gone"' in doubtful.comparison.review_file.read_text()
    folder.write("matches.csv", "product,source,key,answer\n8,nort,b,no")
    assert "`nort`, which is no shop. Did you mean `north`?" in doubtful.warnings()["own_files"]
    for rows, message in (
        ("8,north,b,perhaps", "`perhaps` in row 2"),
        ("8,north,b,yes\n8,north,b,no", "yes and no in rows 2 and 3"),
        ("8,north,4.00638E+12,yes", "rounded by a spreadsheet"),
    ):
        folder.write("matches.csv", f"product,source,key,answer\n{rows}")
        with pytest.raises(SourceError, match=message):
            doubtful.run()


def test_the_review_file_is_a_workbook_if_the_answers_are(doubtful, folder):
    doubtful.define("catalogue: catalogue.csv\nsources: north\nconfirmed: matches.xlsx")
    doubtful.run()
    workbook = openpyxl.load_workbook(doubtful.comparison.review_file)
    workbook.active["A2"] = workbook.active["A3"] = "yes"
    workbook.save(folder.root / "matches.xlsx")
    doubtful.run()
    assert statuses(doubtful) == {"007": "confirmed", "8": "confirmed", "9": "sure"}
