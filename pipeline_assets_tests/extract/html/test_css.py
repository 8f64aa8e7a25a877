"""On small trees and on large ones, CSS finds what parsel finds, in the same order."""

import random

import parsel
import pytest

from pipeline_assets.extract.html import css
from pipeline_assets.extract.html.css import css_fault

TEXTS = ["", "", "t", "u", " ", "<!--c-->v"]
ATTRIBUTES = ["", "", ' class="a"', ' id="1" class="b a"', ' class="b" id=""']
SERIES = ["1", "2", "odd", "even", "n+2", "-n+2", "3n-1", "-2n+5", "0", "-n"]
PLAIN = [
    ".a", ".b", "[id]", "[class~=b]", ":contains(t)", ":empty", ":root", ":first-child", ":last-child",
    ":only-child", ":first-of-type", ":last-of-type", ":only-of-type",
]  # fmt: skip
NTH = ["nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type"]


def markup(chance, depth=3):
    tag = chance.choice(["div", "span", "b"])
    children = (markup(chance, depth - 1) for _ in range(chance.randint(0, 5) if depth else 0))
    inside = chance.choice(TEXTS) + "".join(child + chance.choice(TEXTS) for child in children)
    return f"<{tag}{chance.choice(ATTRIBUTES)}>{inside}</{tag}>"


def compound(chance, depth):
    parts = [
        lambda: chance.choice(PLAIN),
        lambda: f":{chance.choice(NTH)}({chance.choice(SERIES)})",
    ]
    if depth:
        parts += [
            lambda: f":not({path(chance, 0)})",
            lambda: f":not({compound(chance, depth - 1)})",
            lambda: f":has({chance.choice(' >+~')}{path(chance, depth - 1)})",
            lambda: f":has({path(chance, 0)}, > {compound(chance, 0)})",
            lambda: (
                f":{chance.choice(['is', 'where'])}({compound(chance, 0)}, {compound(chance, 0)})"
            ),
        ]
    chosen = chance.choices(parts, k=chance.choice([0, 0, 1, 1, 2]))
    return chance.choice(["div", "span", "b", "B", "*", "*"]) + "".join(part() for part in chosen)


def path(chance, depth):
    steps = (
        f" {chance.choice(' >+~')} {compound(chance, depth)}" for _ in range(chance.randrange(3))
    )
    return compound(chance, depth) + "".join(steps)


def selector(chance):
    endings = ["", "", "", "::text", " ::text", "::attr(id)", "::attr(class)", " ::attr(id)"]
    return ", ".join(
        chance.choice(["", "", "", ":scope > "]) + path(chance, 2) + chance.choice(endings)
        for _ in range(chance.choice([1, 1, 2]))
    )


@pytest.mark.parametrize("kind", ["html", "xml"])
@pytest.mark.parametrize("few", [1, 10_000], ids=["large", "small"])
def test_css_finds_what_parsel_finds(monkeypatch, kind, few):
    monkeypatch.setattr(css, "_FEW_ELEMENTS", few)
    monkeypatch.setattr(css, "_FEW_SIBLINGS", few)
    chance = random.Random(7)
    pages = [
        parsel.Selector(f"<div>{markup(chance)}{markup(chance)}</div>", kind) for _ in range(4)
    ]
    found = 0
    for written in (selector(chance) for _ in range(500)):
        # parsel misreads `a ~ * > *::text`.
        if not css_fault(written) and "* > *::" not in written:
            search = css.compile_css(written, kind == "xml")
            for page in pages:
                matches = search(page.root)
                assert matches == [match.root for match in page.css(written)], written
                found += bool(matches)
    assert found > 300


@pytest.mark.parametrize(
    "written",
    ["p + p", "p + *::text", "p + .a b", "p + :last-child", "p:not(:first-child)", ":has(+ p) + i::attr(id)"],
)  # fmt: skip
def test_neighbours_are_those_that_parsel_finds(written):
    chance, search = random.Random(7), css.compile_css(written, is_xml=False)
    pieces = [
        "<p>x</p>",
        "<p class=a><b>y</b></p>",
        "<i id=1>z</i>",
        "<div>",
        "</div>",
        "t",
        "<!---->",
    ]
    for _ in range(100):
        page = parsel.Selector(text="".join(chance.choices(pieces, k=12)))
        assert search(page.root) == [match.root for match in page.css(written)]
