"""Headers, columns, and the rows that are no items."""

from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from pipeline_assets_tests.extract.pages import URL, parse_page, values_in
from pipeline_assets_tests.extract.tables.files import LEFT, as_csv, as_html, as_xlsx

TABLE = {"each": {"table": "table"}}
NAME_AND_PRICE = {"name": "Name", "price": "Price"}


def names(*lines, header="Name,Brand,Price"):
    text = "\n".join([header, *lines, ""])
    return [name for (name,) in values_in(text, {"name": "Name"}, each="csv")]


@pytest.mark.parametrize(
    "last",
    [
        "Total,,30", "TOTAL:,,30.00", "Grand total,,30", "Summe,,\"30,00 €\"", "Total (2 items),,30",
        "Total,,", "Total,All brands,30", "Total,,29", ",Total,30", "合計,,30", ",,30", "Totals,,$30.00",
        "Subtotal,,30\nTotal incl. VAT,,36", "Source: our own count", "* Prices include tax",
        "\nGenerated on 1 March 2026", "Total,,30\nAverage,,15", "Total,,30\nPrinted by the shop",
    ],
)  # fmt: skip
def test_totals_and_notes_are_no_items(last):
    assert names("Gel,Acme,10", "Wax,Nord,20", last) == ["Gel", "Wax"]


@pytest.mark.parametrize(
    "item",
    [
        "Total Effects,Olay,30",
        "Total Effects,,12",
        "Total,Colgate,30",
        "Sum 41,Island,9",
        "Soap",
        "All purpose flour,,30",
    ],
)
def test_an_item_may_be_called_total_or_be_bare(item):
    name = item.split(",")[0]
    assert names("Gel,Acme,10", "Wax,Nord,20", item) == ["Gel", "Wax", name]
    assert names(item, "Gel,Acme,10", "Wax,Nord,20") == [name, "Gel", "Wax"]


def test_a_bare_code_is_an_item_also_below_an_empty_row():
    text = "Name,SKU\nGel,A1\nWax,A2\n\n,A3\n"
    assert values_in(text, {"sku": "SKU"}, each="csv") == [("A1",), ("A2",), ("A3",)]
    assert names("Gel,Acme,10", "Wax,Nord,20", "", "Hand soap")[-1] == "Hand soap"


def test_a_firm_called_total_is_an_item_and_its_sum_is_not():
    firms = ["Shell,1.71", "Total,1.69", "Esso,1.74"]
    assert names(*firms, header="Name,Price") == ["Shell", "Total", "Esso"]
    assert names(firms[0], firms[2], firms[1], header="Name,Price") == ["Shell", "Esso", "Total"]
    assert names(*firms, "Total,5.14", header="Name,Price") == ["Shell", "Total", "Esso"]


def test_subtotals_and_a_leading_total():
    lines = ["Gel,A,1", "Wax,A,2", "Subtotal,,3", "Oil,B,4", "Total B,,4", "Total,,7"]
    assert names(*lines) == ["Gel", "Wax", "Oil"]
    assert names("Total,60", "North,10", "South,50", header="Name,People") == ["North", "South"]


@pytest.mark.parametrize("save", [as_html, as_csv, as_xlsx])
def test_sections_and_a_repeated_header(save):
    header, tools, garden = ["SKU", "Name", "Price"], ["Tools", LEFT, LEFT], ["Garden", LEFT, LEFT]
    table = [header, tools, ["A1", "Saw", 9], header, garden, ["B2", "Hose", 5]]
    fields = NAME_AND_PRICE | {"section": "_section"}
    assert values_in(save(table), fields, **TABLE) == [
        ("Saw", "9", "Tools"),
        ("Hose", "5", "Garden"),
    ]


def test_an_empty_cell_stays_empty_unless_it_is_filled_down():
    text = "Brand,Name\nAcme,Gel\n,Wax\n"
    assert values_in(text, {"n": "Name", "b": "Brand"}, each="csv")[1] == ("Wax", None)
    filled = {"n": "Name", "b": {"column": "Brand", "fill_down": True}}
    assert values_in(text, filled, each="csv")[1] == ("Wax", "Acme")


def test_below_a_stacked_header_only_groups_are_filled_down():
    header = "Range,Brand,Name,Note,Price,\n,,,,Net,Gross\n"
    text = header + "Skin,Acme,Gel,new,1,2\n,,Oil,,1,2\nHair,Acme,Wax,,1,2\n"
    fields = {"r": "Range", "b": "Brand", "n": "Note"}
    assert values_in(text, fields, each="csv")[1] == ("Skin", None, None)
    as_written = fields | {"r": {"column": "Range", "fill_down": False}}
    assert values_in(text, as_written, each="csv")[1] == (None, None, None)


def test_a_row_of_units_and_decomposed_accents():
    assert names(",,(€)", "Cre\u0300me,Acme,10") == ["Crème"]


@pytest.mark.parametrize("written", [" NAME ", "Name:", "Name*", "Name[1]", "Name ▲", "Na\xadme"])
def test_the_spelling_of_a_header(written):
    assert values_in(as_html([[written, "Price"], ["Gel", 1]]), NAME_AND_PRICE, **TABLE) == [
        ("Gel", "1")
    ]


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        (as_html([["Name", "Cost"], ["Gel", 1]]), "has no `Price` column; it has: Name, Cost"),
        ("Name,Price,Price\nGel,1,2\n", "has two `Price` columns"),
        ("Name,Old,,New,\n,Price,Tax,Price,Tax\nGel,1,0,2,0\n", "(Old / Price, New / Price)"),
        ("Name,Price\nGel,1,50\n", "more cells in row 2"),
        ('Name,Price\n"Gel,1\nWax,2\n', "quote in row 2"),
        ("Too many requests", "has no `Name` column"),
    ],
)
def test_a_table_that_cannot_be_read_fails_its_page(body, fault):
    assert fault in parse_page(body, NAME_AND_PRICE, **TABLE).failure


def test_a_list_of_columns_survives_a_renaming():
    fields = {"name": "Name", "price": ["Cost", "Price"]}
    for header in ("Price", "Cost"):
        assert values_in(f"Name,{header}\nGel,1\n", fields, each="csv") == [("Gel", "1")]


def test_a_header_alone_is_an_empty_list_and_no_table_is_not():
    empty = as_html([["Name", "Price"], ["No results", LEFT]])
    assert parse_page(empty, NAME_AND_PRICE, **TABLE).vouched
    assert not parse_page("<html><p>Sorry</html>", NAME_AND_PRICE, **TABLE).vouched


def test_only_the_tables_with_the_columns_are_read():
    gel, wax = (as_html([["Name", "Price"], [name, 1]]) for name in ("Gel", "Wax"))
    other = as_html([["Day", "Open"], ["Monday", "9-5"]])
    layout = f"<table><tr><td>Menu</td><td>{gel}{other}{wax}</td></tr></table>"
    page = layout.replace("<!doctype html><html>", "").replace("</html>", "")
    assert values_in(page, {"name": "Name", "p": "Price"}, each={"table": "td table"}) == [
        ("Gel", "1"),
        ("Wax", "1"),
    ]
    assert values_in(page, {"name": "Name", "p": "Price"}, **TABLE) == [("Gel", "1"), ("Wax", "1")]


def test_a_scrolling_table_has_its_header_apart():
    page = "<div><table><tr><th>Name<th>Price</table><table><tr><td>Gel<td>1</table></div>"
    assert values_in(page, NAME_AND_PRICE, each={"table": "div"}) == [("Gel", "1")]


def test_a_cell_keeps_its_markup():
    page = (
        "<table><tr><th>Name<th>Price<tr data-id=7><td><a href=/gel>Gel</a> <i>new</i>"
        "<td><s>$12</s> $9</table>"
    )
    fields = {
        "name": {"column": "Name", "css": "a"},
        "id": "tr::attr(data-id)",
        "price": {"column": "Price", "type": "price"},
    }
    ((name, number, price),) = values_in(page, fields, **TABLE)
    assert (name, number, float(price)) == ("Gel", "7", 9)
    for link in ("a", "Name", {"column": "Name"}):
        parsed = parse_page(page, fields, follow={"link": link}, **TABLE)
        assert parsed.rows[0]["_links"] == [URL.replace("list/", "gel")]


def test_a_spreadsheets_numbers_and_dates_follow_no_locale():
    table = [["Code", "Price", "Day"], [4006381333931, 1.299, datetime(2026, 3, 4)]]
    fields = {
        "c": "Code",
        "p": {"column": "Price", "type": "decimal"},
        "d": {"column": "Day", "type": "date"},
    }
    ((code, price, day),) = values_in(as_xlsx(table), fields, each={"sheet": "*"}, locale="de_DE")
    assert (code, float(price), day) == ("4006381333931", 1.299, "2026-03-04")


def test_sheets_by_name_or_pattern():
    sheets = {name: [["Name", "Price"], [name[0], 1]] for name in ("May", "June", "Hidden")}
    workbook, fields = as_xlsx(Notes=[["Read me"]], **sheets), {"name": "Name", "sheet": "_sheet"}
    assert values_in(workbook, fields, each={"sheet": "june"}) == [("J", "June")]
    assert values_in(workbook, fields, each={"sheet": "*"}) == [("M", "May"), ("J", "June")]
    assert "it has: Notes, May" in parse_page(workbook, fields, each={"sheet": "July"}).failure
    assert "several sheets (May, June)" in parse_page(workbook, fields, each="csv").failure


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ({"fields": {"a": {"table": "table"}}}, "belongs under `each`"),
        ({"each": {"table": 2}}, "is CSS, not a number"),
        ({"each": [{"table": "table"}, "li"]}, "Keep one kind"),
        ({"fields": {"a": {"css": "b", "fill_down": True}}}, "needs a `column`"),
        ({"unpack": "*", "expect": "h1"}, "a ZIP has no text"),
    ],
)
def test_mistakes_in_a_source(rules, said):
    with pytest.raises(ValidationError, match=said):
        parse_page("", **{"fields": {"a": "b"}} | rules)


WORDS = st.text("abcÄé,;|\"' 12", min_size=1, max_size=8).map(lambda t: " ".join(f"x{t}".split()))


@settings(max_examples=60)
@given(
    st.lists(st.tuples(WORDS, WORDS | st.just(""), WORDS), min_size=1, max_size=6),
    st.permutations(range(3)),
    st.sampled_from(",;\t|"),
)
def test_any_items_survive_any_order_of_columns_and_any_separator(items, order, separator):
    table = [[row[at] for at in order] for row in [("A", "B", "C"), *items]]
    expected = [(a, b or None, c) for a, b, c in items]
    for body in (as_html(table), as_csv([["Export"], [], *table], separator)):
        assert values_in(body, {"a": "A", "b": "B", "c": "C"}, **TABLE) == expected


def counted(cell, selector):
    page = f"<table><tr><th>City<th>People<tr><td>Lima<sup>[a]</sup><td class=n>{cell}</table>"
    (row,) = parse_page(page, {"city": "City", "n": selector | {"type": "int"}}, **TABLE).rows
    return row["city"], row["n"], "_faults" in row


@pytest.mark.parametrize("selector", [{"column": "People"}, {"css": ".n"}])
@pytest.mark.parametrize(
    "mark",
    ['<sup><a href="#n">12</a></sup>', '<a href="#n"><sup>1</sup></a>', "<sup>[3][4]</sup>",
     "<sup>2)</sup>", '<sup class="reference">7</sup>'],
)  # fmt: skip
def test_a_footnote_mark_is_no_digit_of_a_number(selector, mark):
    assert counted(f"900{mark}", selector) == ("Lima", 900, False)


@pytest.mark.parametrize("cell", ["900<sup>12</sup>", "(900)", "900-", "$(900)"])
def test_a_number_that_may_mean_another_is_refused(cell):
    assert counted(cell, {"column": "People"}) == ("Lima", None, True)


def test_a_hidden_sort_key_is_read_only_when_it_is_asked_for():
    cell = '<span style="display: none">0007</span>900'
    assert counted(cell, {"column": "People"})[1] == 900
    assert counted(cell, {"column": "People", "css": "span"})[1] == 7


def test_totals_with_rates_beside_them_rounded_or_called_all():
    lines = ["Leeds,120,130,8.3", "York,80,70,-12.5", "Subtotal,200,200,0.1", "All Saints,5,6,20"]
    lines += ["Bath,45,54,20", "Subtotal,50,60,20", "All towns,250,260,4"]
    assert names(*lines, header="Name,Then,Now,Change") == ["Leeds", "York", "All Saints", "Bath"]
    assert names("Total,60.1", "A,30.2", "B,19.9", "C,10.1", header="Name,Spend") == ["A", "B", "C"]
