"""`{script: KEY}`."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_assets.extract.scripts.literals import parse_literal
from pipeline_assets_tests.extract.pages import parse_page, values_in

STORES = [{"id": 1, "name": "Nörd"}, {"id": 2, "name": "$ave"}]
JSON = json.dumps({"page": {"stores": STORES}})
FIELDS = {"id": "id", "name": "name"}


def page(*scripts):
    tags = (s if s.startswith("<script") else f"<script>{s}</script>" for s in scripts)
    return f"<!doctype html><html><body><h1>Stores</h1>{''.join(tags)}</body></html>"


def flight(stream, size=25):
    pieces = (stream[at : at + size] for at in range(0, len(stream), size))
    return [f"self.__next_f.push([1,{json.dumps(piece)}])" for piece in pieces]


def value(script, key, **options):
    return values_in(page(script), {"title": "h1", "v": {"script": key, **options}})[0][1]


SCRIPTS = {
    "next pages": [f'<script id="__NEXT_DATA__" type="application/json">{JSON}</script>'],
    "next app": flight(
        '1:I[7,[],""]\n2:T5,Nörd3:{"id":1,"name":"$2"}\n'
        '4:["$","div",null,{"stores":["$3",{"id":2,"name":"$$ave","x":"$undefined"}]}]\n'
    ),
    "nuxt 2": [
        'window.__NUXT__=(function(a,b,c){c.id=2;c.name="$ave";'
        'return {data:[{stores:[{id:a,name:b},c]}]}}(1,"N\\u00f6rd",{}));'
    ],
    "nuxt 3": [
        '<script type="application/json" id="__NUXT_DATA__">[["ShallowReactive",1],{"stores":2},'
        '[3,6],{"id":4,"name":5},1,"Nörd",{"id":7,"name":8},2,"$ave"]</script>'
    ],
    "variable": ["var stores = [];", f"window.stores = {json.dumps(STORES)}\nstart()"],
    "literal": [
        "// stores = [{id: 9}]\nvar s = 'stores = [8]', r = /'/;"
        "init({go() {}, stores: [{id: 1, name: 'N\\xf6rd', f: function () {return '}'}}, /* ] */"
        "{'id': 0x2, name: `$ave`,},]})"
    ],
    "parsed string": [f"window.state = JSON.parse({json.dumps(JSON)});"],
    "string in json": [json.dumps({"cache": JSON})],
    "twice": [JSON, JSON + " "],
}


@pytest.mark.parametrize("kind", SCRIPTS)
def test_rows_from_each_way_to_embed_data(kind):
    rows = values_in(page(*SCRIPTS[kind]), FIELDS, each={"script": "stores"})
    assert rows == [("1", "Nörd"), ("2", "$ave")]


def test_a_path_an_id_and_jmespath():
    (script,) = SCRIPTS["next pages"]
    assert value(script, "__NEXT_DATA__", jmespath="page.stores[1].name") == "$ave"
    assert value(script, "page.stores", jmespath="[].id", many=True) == ["1", "2"]
    assert value("shop.item = {size: 'L'}", "window.shop.item.size") == "L"
    assert values_in("var size = 'L';", {"size": {"script": "size"}}) == [("L",)]


def test_amounts_are_exact_and_follow_no_locale():
    fields = {name: {"script": name, "type": "decimal"} for name in ("a", "b")}
    ((a, b),) = values_in(page("var a = 1.299, b = '2.500'"), fields, locale="de_DE")
    assert (float(a), float(b)) == (1.299, 2.5)


@pytest.mark.parametrize(
    "code", ["other", "10 * 2", "'a' + b", "`${a}`", "f(3)", "a ? 1 : 2", "undefined"]
)
def test_what_only_running_the_code_could_tell_is_empty(code):
    script = f"var item = {{price: {code}, ok: !0}};"
    assert value(script, "item", jmespath="price") is None
    assert value(script, "item.ok", type="bool") is True


def test_a_key_with_several_values_is_refused_for_one_field():
    script = json.dumps({"related": [{"price": 5}], "product": {"price": 9}})
    assert (
        "several values under `price`"
        in parse_page(page(script), {"p": {"script": "price"}}).failure
    )
    assert value(script, "product.price") == "9"
    assert value(script, "price", many=True) == ["5", "9"]


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("var stores = [{id: 1}, {id: 2", "cut short"),
        ("var stores = " + "[" * 5000, "too deeply"),
        (
            f"<script id=__NUXT_DATA__>{json.dumps([{'stores': 1}, *([n, n] for n in range(2, 60))])}</script>",
            "grows over",
        ),
    ],
    ids=["cut", "deep", "doubling"],
)
def test_damaged_data_fails_the_page(script, fault):
    assert fault in parse_page(page(script), FIELDS, each={"script": "stores"}).failure


DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=100)
@given(DATA)
def test_a_literal_reads_as_its_json_does(data):
    # The comments keep it from being read as JSON.
    written = json.dumps(data, indent=0).replace("{\n", "{/**/\n")
    assert parse_literal(f"{{a: {written},}}") == {"a": data}


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from([*"{}[](),:;=!-/'\"`\\\n.a1", "k", "function", "JSON.parse("]), max_size=25
    )
)
def test_any_script_gives_a_value_or_a_failed_page(pieces):
    parsed = parse_page(page("k = " + "".join(pieces)), {"title": "h1", "k": {"script": "k"}})
    assert parsed.failure or parsed.rows[0]["title"] == "Stores"
