import pytest

from pipeline_assets.extract.values.negation import affirms


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("in stock", "In stock (22 available)"),
        ("in stock", "Only 10 left in stock - order soon"),
        ("in stock", "Back in stock!"),
        ("in stock", "In stock, not eligible for delivery"),
        ("in stock", "No fees. In stock"),
        ("in stock", "Not in stock in Leeds. In stock online"),
        ("in stock", "In stock: 0.5 kg"),
        ("stock", "instock"),
        ("available", "Available from our warehouse"),
        ("not available", "Not available"),
        ("sold out", "Sold out until May"),
        ("auf lager", "Auf Lager"),
    ],
)
def test_a_text_that_states_the_phrase(phrase, text):
    assert affirms(text.casefold(), phrase)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("in stock", "Not in stock"),
        ("in stock", "Not currently in stock"),
        ("in stock", "This item isn’t in stock"),
        ("in stock", "No longer in stock"),
        ("in stock", "Back in stock soon"),
        ("in stock", "Back in stock on 5 May"),
        ("in stock", "In stock in 2-3 weeks"),
        ("in stock", "Email me when back in stock"),
        ("in stock", "0 in stock"),
        ("in stock", "In stock: 0"),
        ("stock", "Out of stock"),
        ("available", "Unavailable"),
        ("disponible", "Indisponible"),
        ("disponible", "No disponible"),
        ("en stock", "Plus en stock"),
        ("auf lager", "Nicht mehr auf Lager"),
        ("в наличии", "Нет в наличии"),
    ],
)
def test_a_text_that_denies_or_promises_it(phrase, text):
    assert not affirms(text.casefold(), phrase)
