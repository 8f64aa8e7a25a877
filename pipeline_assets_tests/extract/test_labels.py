"""`{label: TEXT}`."""

import csv

import pytest

from pipeline_assets_tests.extract.pages import values_in
from pipeline_assets_tests.extract.tables.files import as_xlsx


def beside(label, html, **options):
    page = f"<!doctype html><html><body><h1>Kettle</h1>{html}</body></html>"
    return values_in(page, {"title": "h1", "value": {"label": label, **options}})[0][1]


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><th>Net weight<td>1 kg<tr><th>Weight<td>1.5 kg</table>",
        "<table><tr><td>Colour<td>Red<td><b>WEIGHT:</b><td>1.5 kg</table>",
        "<table><tr><td>Weight<td>:<td>1.5 kg</table>",
        "<table><tr><th>Colour<th>Weight<tr><td>Red<td>1.5 kg</table>",
        "<table><thead><tr><th>Colour<th>Weight</thead><tbody><tr><td>Red<td>1.5 kg</table>",
        "<table><tr><td><b>Weight</b><td><b>Colour</b><tr><td>1.5 kg<td>Red</table>",
        "<table><tr><td><b>Weight</b><td><b>1.5 kg</b><tr><td>Colour<td>Red</table>",
        "<div><div>Weight <i>ⓘ</i></div><div>1.5 kg</div></div>",
        "<aside><dl><dt>Weight<dd>Any</dl></aside><p>Weight: 1.5 kg</p>",
        "<aside><p>Weight: 1.5 kg</p></aside>",
        "<dl><dt>Colour<dd>Red<dt>Weight<dd>1.5 kg<dt>Size<dd>L</dl>",
        "<dl><div><dt><span>Weight</span> *</dt><dd>1.5 kg</dd></div></dl>",
        "<p>Colour: Red<br>Weight: 1.5 kg<br>Size: L</p>",
        "<p>Net weight: 1 kg. Weight: 1.5 kg. Made in: Spain</p>",
        "<p>Colour: Red | Weight: 1.5 kg | Size: L</p>",
        "<p>Colour: Red Weight: 1.5 kg Size: L</p>",
        "<p>A fine kettle. Weight: 1.5 kg. It boils quickly.</p>",
        "<p>A fine kettle. Weight: 1.5 kg.</p>",
        "<p>Colour: Red, Weight: 1.5 kg, Size: L</p>",
        "<p><b>Weight:</b> 1.5 kg <b>Size:</b> L</p>",
        "<p><strong>Weight</strong>: <i>1.5</i> kg</p>",
        "<p>Weight<!-- -->: <!-- -->1.5 kg</p>",
        "<p>Weight&nbsp;: 1.5&nbsp;kg</p>",
        "<li><span>Weight \u200f : \u200e</span> <span>1.5 kg</span></li>",
        "<div><div>Weight</div><div>1.5 kg</div></div><div><div>Size</div><div>L</div></div>",
        "<div><i class=k>Size</i><i>L</i><i class=k>Weight</i><i>1.5 kg</i></div>",
        "<h3>Weight</h3><p>1.5 kg</p><h3>Size</h3><p>L</p>",
        "<nav><a>Weight</a><a>Price</a></nav><select><option>Weight: any</select><p>Weight: 1.5 kg",
        "<p>The weight of it is low.</p><p>Weight 1.5 kg</p>",
    ],
)
def test_the_ways_to_write_a_label(html):
    assert beside("Weight", html) == "1.5 kg"


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><th>Weight<td><tr><th>Size<td>L</table>",
        "<table><tr><td>Sort by<td>Weight<td>Size<td>L</table>",
        "<dl><dt>Weight<dd><dt>Size<dd>L</dl>",
        "<p>Weight:<br>Size: L</p>",
        "<p>Weight: Size: L</p>",
        "<p><b>Weight:</b> <b>Size:</b> L</p>",
        "<p>Weight:</p><p>Size: L</p>",
        "<p>Net weight: 1 kg</p><p>Weight limit: 9 kg</p>",
        "<p><label>Weight:</label><select><option>Any<option>1 kg</select></p>",
        "<ul><li>Weight</li><li>Size</li></ul>",
    ],
)
def test_another_labels_value_is_never_taken(html):
    assert beside("Weight", html) is None


@pytest.mark.parametrize(
    "value",
    ["Dr. Martens boots", "Star Wars: A New Hope", "Acme Inc.", "9:30", "long " * 900 + "end"],
    ids=range(5),
)
def test_a_value_is_not_cut_short(value):
    assert beside("Name", f"<p>Name: {value}</p>") == value
    assert beside("Name", f"<p><b>Name:</b> {value}<br><b>Size:</b> L</p>") == value


def test_links_lists_and_further_steps():
    html = "<dl><dt>Maker<dd><a href=/acme>Acme</a> (UK)</dd><dd>Nord</dl>"
    assert beside("Maker:", html, many=True) == ["Acme (UK)", "Nord"]
    assert beside("Maker", html, css="a", type="url") == "http://shop.test/acme"
    assert beside("Maker", html, regex=r"\((\w+)") == "UK"


def test_each_row_has_its_own_and_a_sheet_has_labels_too():
    page = "<ul><li>ID: 1<br>Size: L<li>ID: 2</ul>"
    fields = {"id": {"label": "ID"}, "size": {"label": "Size"}}
    assert values_in(page, fields, each="li") == [("1", "L"), ("2", None)]
    assert values_in(as_xlsx([["ID", 7], ["Size:", "XL"]]), fields) == [("7", "XL")]


def test_real_books(shared_data):
    with (shared_data / "books/truth/grace_bookdata.csv").open(encoding="utf-8") as file:
        codes = {row["upc"] for row in csv.DictReader(file)}
    for path in sorted(shared_data.glob("books/site/catalogue/*_9?/index.html")):
        assert values_in(path.read_bytes(), {"upc": {"label": "UPC"}})[0][0] in codes
