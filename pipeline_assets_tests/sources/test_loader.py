"""Mistakes in a source file get the file, the line and the fix."""

import json

import jsonschema
import pytest
from ruamel.yaml import YAML

from pipeline_assets.sources.json_schema import json_schema

GOOD = "start: http://127.0.0.1:9/\neach: li\nkey: sku\nfields:\n  sku: .sku\n"
BOMB = "".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9) if n else 'x'}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        (GOOD + "nxet: a", 6, "Did you mean `next`?"),
        (GOOD + "  price:\n    css: p\n    Type: price", 8, "Did you mean `type`?"),
        (GOOD + "  price:\n    css: p\n    type: prise", 8, "Did you mean `price`?"),
        (GOOD + "follow:\n  link: a\n  follow:\n    feilds: {}", 9, "Did you mean `fields`?"),
        (GOOD + "checks:\n  volumne: {min: 1}", 7, "Did you mean `volume`?"),
        (GOOD.replace("key: sku", "key: skuu"), 3, "Did you mean `sku`?"),
        (GOOD + "  name: {schema: nme}", 6, "Did you mean `name`?"),
        (GOOD + "timezone: Europe/Berln", 6, "Did you mean `Europe/Berlin`?"),
        (GOOD.replace(":9/", ":9/{pgae}"), 1, "Did you mean `page`?"),
        (GOOD.replace("key: sku\n", ""), 1, "needs a `key`"),
        ("fields: {a: b}", 1, "needs `start`"),
        ("", 1, "needs `start`"),
        ("- a\n- b", 1, "`key: value` lines"),
        (GOOD.replace("http://", ""), 1, "Begin it with https://"),
        (GOOD + "  price: #price", 6, "in quotes if it starts with `#`"),
        (GOOD + "  price: //p[1]", 6, "write {xpath: ...}"),
        (GOOD + "  price:\n    - p\n    - {css: 'p['}", 8, "is not CSS"),
        (GOOD + "  price: {xpath: '//p['}", 6, "is not XPath"),
        (GOOD + "  price: {css: p, regex: '('}", 6, "is not a regular expression"),
        (GOOD + '  price: {css: p, regex: "\\d+"}', 6, "single quotes"),
        (GOOD + "  price: {css: p, xpath: //p}", 6, "Keep one"),
        (GOOD + "  price: {type: price}", 6, "has no selector"),
        (GOOD + "  price: {css: p, min: 1}", 6, "needs `type: int`"),
        (GOOD + "  price: {css: p, type: price, min: 9, max: 1}", 6, "Swap them"),
        (
            GOOD + "  price: {css: p, type: price, currency: EURO}\n  price_currency: b",
            7,
            "second column",
        ),
        (GOOD + "  SKU: b", 6, "second column"),
        (GOOD + "  sku: b", 6, "already on line 5"),
        (GOOD + "  unit price: b", 6, "cannot name a column"),
        (GOOD + "\tname: b", 6, "spaces, not tabs"),
        (GOOD + "  name: [a, b\nnext: a", 6, "not valid YAML"),
        (GOOD + "checks: {null_rate: {max: 5}}", 6, "0.05, or as 5%"),
        (GOOD + "fetch: {delay: soon}", 6, "not a duration"),
        (GOOD + "fetch: {concurrency: 0}", 6, "greater than or equal to 1"),
        (GOOD + "schedule: 61 * * * *", 6, "not a schedule"),
        (GOOD + "since: 03/04/2026", 6, "YYYY-MM-DD"),
        (GOOD + "locale: german", 6, "not a locale"),
        (GOOD + "currency: $", 6, "ISO 4217"),
        (GOOD + "transform: missing:clean", 6, "no module `missing`"),
        (GOOD + "sites:\n  a.example:\n    fields: {skus: b}", 8, "Did you mean `sku`?"),
        (GOOD.replace("http://127.0.0.1:9/", "{file: gone.csv}"), 1, "neither sources/"),
        (GOOD.replace(":9/", ":9/?c={cursor}"), 1, "add a `next`"),
        pytest.param(BOMB, None, "too many values", id="aliases"),
        pytest.param("a: " + "[" * 5000 + "]" * 5000, 1, "nested over 50 deep", id="nesting"),
        pytest.param("#" * 2_000_000, 1, "over 1 MB", id="size"),
    ],
)
def test_a_mistake(folder, text, line, expected):
    folder.write("sources/shop.yaml", text.encode())
    (message,) = folder.cli("check", expect=2).err.splitlines()
    assert message.startswith(f"sources/shop.yaml:{line or ''}")
    assert expected in message


def test_defaults_are_merged_in_and_blamed_for_their_own_mistakes(folder):
    folder.write("sources/_defaults.yaml", "fetch: {delay: 2s, retries: 1}\ntimezone: asia/tokyo")
    folder.add_source(GOOD + "fetch: {retries: 9}")
    spec = folder.source().spec
    assert (spec.fetch.delay, spec.fetch.retries, spec.timezone) == (2, 9, "Asia/Tokyo")
    folder.write("sources/_defaults.yaml", "\nfetch:\n  dealy: 2")
    assert folder.cli("check", expect=2).err.startswith("sources/_defaults.yaml:3")


def test_words_that_old_yaml_takes_for_booleans_stay_words(folder):
    folder.add_source(GOOD + "  on: {css: p, map: {Yes: true, No: false, 007: 7}, type: bool}")
    assert folder.source().spec.fields["on"].map == {"Yes": True, "No": False, "007": 7}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(folder, encoding):
    folder.add_source(GOOD)
    folder.write("sources/other.yml", GOOD.replace("\n", "\r\n").encode(encoding))
    assert folder.source("other").config_digest == folder.source().config_digest


@pytest.mark.parametrize("name", ["my shop", "main", "Shop"])
def test_a_name_that_cannot_be_a_schema_is_refused(folder, name):
    folder.add_source(GOOD)
    folder.add_source(GOOD, name)
    assert "Rename" in folder.cli("check", expect=2).err


def test_the_shipped_json_schema_is_current_and_fits_the_examples(checkout):
    shipped = (checkout / "pipeline_assets/sources/source.schema.json").read_text()
    assert shipped == json_schema(), "run `make schema`"
    validator = jsonschema.Draft202012Validator(json.loads(shipped))
    for path in (checkout / "sources/books.yaml", *(checkout / "examples/sources").glob("*.yaml")):
        validator.validate(json.loads(json.dumps(YAML(typ="safe").load(path), default=str)))
    assert not validator.is_valid({"fields": {"a": {"cs": "p"}}})


def test_a_default_must_fit_its_type(folder):
    folder.add_source(GOOD + "  stock: {css: p, type: int, default: none}")
    assert "the `default` of stock" in folder.cli("check", expect=2).err
