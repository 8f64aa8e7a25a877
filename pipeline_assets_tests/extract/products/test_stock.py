import pytest

from .pages import offer, product, read, script, value

BUY = "<button>Add to cart</button>"


def in_stock(body: str, stated: str | None = None, css: str = "") -> object:
    markup = script(product(offers=offer(20, availability=stated))) if stated else ""
    page = read(f"<h1>Blue Kettle</h1><p>$20</p>{body}", f"<style>{css}</style>{markup}")
    return value(page, "in_stock")


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("In stock", True),
        ("Not in stock", False),
        ("Back in stock soon", False),
        ("¡Pronto estarán en stock!", False),
        ("Bald wieder verfügbar", False),
        ("Bientôt disponible", False),
        ("Notify me when available", False),
        ("This item is no longer available.", False),
        ("Vyprodáno", False),
        ("More colours available soon in our shops", None),
    ],
)
def test_wording(wording, expected):
    assert in_stock(f"<p>{wording}</p>") is expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<button disabled>Sold out</button>", False),
        ('<input type="submit" value="Ausverkauft" disabled>', False),
        ("<p>Out of stock</p><button disabled>Add to cart</button>", None),
        (f"<ul><li>S <i>Sold out</i></li><li>M</li></ul>{BUY}", True),
        ('<p class="badge">Sold out</p>', True),
        ('<div class="related"><button disabled>Sold out</button></div>', True),
    ],
)
def test_markup_that_says_in_stock_against_the_page(body, expected):
    assert in_stock(body, "https://schema.org/InStock", ".badge{display:none}") is expected


def test_a_hidden_badge_says_nothing():
    badge = '<span class="badge">Sold out</span>'
    assert in_stock(badge) is False
    assert in_stock(badge, css=".badge{display:none}") is None
    assert in_stock(badge + BUY) is None
