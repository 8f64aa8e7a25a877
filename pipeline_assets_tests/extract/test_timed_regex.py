import re

import pytest
from lxml import etree

from pipeline_assets.extract import timed_regex
from pipeline_assets.extract.html.xpath import compile_xpath
from pipeline_assets.extract.timed_regex import TimedRegex
from pipeline_assets.project.errors import SourceError

TEXT = "Area: 5 m² ½ किताब e\u0301\x1c\u00a0٣ [a] {e} Käse KÄSE\nab ab-12.50 a:] x{e<=1}\n"


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"\w+", r"\W+", r"\s+", r"\S+", r"\d+", r"\D+", r"\b\w", r"\B.", r"[^\W\d]+", r"[\s\S]"),
        *(r"(?a)\w+\b", r"(?a:\w)\w", r"(?i)käse", r"(?i:k)Ä", r"(?-s:.+)", r"(?m)^\w+|.$", r".\Z"),
        *(r"x{e<=1}", r"[a[:alpha:]]", r"(?P<n>\w+) (?P=n)", r"(a)?(?(1)b|\d)", r"(?<!\d)\d{1,2}?"),
        *(r"(?x) \d+  # [digits", r"(?>\w+)\s++", r"(\d+(?:[.,]\d+)*)", r"a*|(b)", r"[^a](?=b)"),
    ],
)
def test_a_pattern_means_what_it_does_in_re(pattern):
    expected = [(hit.span(), hit.groups()) for hit in re.finditer(pattern, TEXT, re.DOTALL)]
    regex = TimedRegex(pattern, "a field")
    regex._longest_safe_text = 0
    assert [(hit.span(), hit.groups()) for hit in regex.matches(TEXT)] == expected


def source(folder, site, pattern, title):
    site.pages = {"/": f"<h1>{title}</h1><b>1</b>"}
    folder.add_source(f"""
        start: {site.url}/
        fields: {{sku: b, title: {{css: h1, regex: '{pattern}'}}}}
        key: sku
    """)


def test_a_repeat_within_a_repeat_ends_on_an_ordinary_title(folder, site):
    title = "Wireless Noise Cancelling Headphones with Microphone (Black)"
    source(folder, site, r"^((?:\w+\s?)+)$", title)
    assert "sku" in folder.cli("try", "shop", expect=None).text


def test_a_runaway_pattern_names_its_field_and_the_day_can_be_run_again(folder, site):
    source(folder, site, r"^(\w|\w\w|a)+$", "a" * 80 + "!")
    assert "The regex of the field `title`" in folder.cli("run", expect=2).err
    source(folder, site, r"^\w+", "a" * 80 + "!")
    folder.cli("run")
    assert folder.value("SELECT title FROM shop.records") == "a" * 80


@pytest.mark.parametrize(
    "expression",
    [
        "count(//b[re:test(., '^AB', 'i')])",
        r"string(re:match(//b, '(\w+)-(\d+)')[3])",
        r"count(re:match(/p, '\d', 'g'))",
        r"re:replace(//b, '(\d)', 'g', '<\1>')",
        "re:replace(//b, '[a-z]', '', '')",
    ],
)
def test_xpaths_functions_give_what_lxmls_do(expression):
    page = etree.fromstring("<p><b>ab-12</b><b>cd-3</b></p>")
    expected = page.xpath(expression, namespaces={"re": "http://exslt.org/regular-expressions"})
    assert compile_xpath(expression)(page) == expected


def test_a_runaway_pattern_in_xpath_is_stopped(monkeypatch):
    monkeypatch.setattr(timed_regex, "_SECONDS", 0.05)
    with pytest.raises(SourceError, match="The regex of an XPath"):
        compile_xpath(r"re:test(., '^(\w|\w\w|a)+$')")(etree.fromstring(f"<p>{'a' * 80}!</p>"))
