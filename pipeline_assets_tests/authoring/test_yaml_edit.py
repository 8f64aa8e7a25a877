import pytest
from hypothesis import given, strategies
from ruamel.yaml import YAML

from pipeline_assets.authoring.repair.yaml_edit import NotEditable, with_selector
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.authoring.yaml_text import flow_yaml

CSS = SelectorPath(0, "query", "p.new")
XPATH = SelectorPath(0, "xpath", "//b[.='x']")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "path", "after"),
    [
        ("h1  # né", CSS, "[p.new, h1]  # né"),
        ("a[rel=x], b", CSS, "[p.new, 'a[rel=x], b']"),
        ('"#id"', XPATH, """[{xpath: "//b[.='x']"}, "#id"]"""),
        ("[h1,  h2]", CSS, "[p.new, h1,  h2]"),
        (
            "\n    # first\n    - h1 # one\n    - h2",
            CSS,
            "\n    # first\n    - p.new\n    - h1 # one\n    - h2",
        ),
        ("{css: h1, type: int}", CSS, "{css: [p.new, h1], type: int}"),
        ("{select: h1, type: int}", CSS, "{select: [p.new, h1], type: int}"),
        ("{xpath: //h1}", CSS, "[p.new, {xpath: //h1}]"),
        (
            "{css: h1, type: int, regex: x}",
            CSS,
            "{select: [p.new, {css: h1, regex: x}], type: int}",
        ),
        (
            "\n    css: h1 # a\n    type: int\n    regex: x # b\n    min: 1",
            CSS,
            "\n    select:\n      - p.new\n      - {css: h1, regex: x} # a"
            "\n    type: int\n    # b\n    min: 1",
        ),
        (
            "\n    xpath: //h1\n    regex: x",
            CSS,
            "\n    select:\n      - p.new\n      - {xpath: '//h1', regex: x}",
        ),
    ],
)
def test_only_the_selector_changes(before, path, after, newline):
    def file(value):
        return f"# é\nfields:\n  a: {value}\n\n  b: i # kept\n".replace("\n", newline)

    assert with_selector(file(before), ("fields", "a"), path) == file(after)


@pytest.mark.parametrize(
    "text", ["fields: {b: &x h1, a: *x}", "fields: {a: &x h1, b: *x}", "key: a"]
)
def test_a_selector_that_is_shared_or_inherited_is_left_to_the_user(text):
    with pytest.raises(NotEditable):
        with_selector(text, ("fields", "a"), CSS)


@given(strategies.text() | strategies.text("ab1.:#-'\" ,[]{}*&!|>%@=~\\e_"))
def test_any_text_reads_back_as_itself(text):
    written = f"a: {flow_yaml(text)}\nb: {flow_yaml([text, {'c': text}])}\n"
    assert YAML(typ="safe", pure=True).load(written) == {"a": text, "b": [text, {"c": text}]}
