import pytest

from .pages import product, read, script, value, values

LISTING = "https://directory.example/firms/ada-plumbing"
PUBLISHER = {
    "@type": "Organization",
    "name": "Trade Directory",
    "url": "https://directory.example/",
    "telephone": "555-0000",
}
FIRM = {
    "@type": "Plumber",
    "name": "Ada Plumbing",
    "url": LISTING,
    "sameAs": ["https://social.example/ada", "https://ada.example"],
    "telephone": "+1 512 555 0100",
    "contactPoint": {"email": "mailto:hi@ada.example"},
    "address": {
        "streetAddress": "1 Main St",
        "addressLocality": "Austin",
        "addressRegion": "TX",
        "postalCode": "78701",
        "addressCountry": {"name": "US"},
    },
}


@pytest.mark.parametrize("heading", ["<h1>Ada Plumbing</h1><p>From $50</p>", ""])
def test_the_listed_firm(heading):
    subject = read(heading + script([PUBLISHER, FIRM]), url=LISTING)
    assert values(subject, "name phone email website") == (
        ["Ada Plumbing", "+1 512 555 0100", "hi@ada.example", "https://ada.example"]
    )
    assert values(subject, "address street city region postal_code country") == (
        ["1 Main St, Austin, TX, 78701, US", "1 Main St", "Austin", "TX", "78701", "US"]
    )
    assert subject.find("price") is None
    assert subject.variants() == []


@pytest.mark.parametrize("publisher", [PUBLISHER, {**PUBLISHER, "url": None}])
def test_a_directory_is_not_the_firm_that_it_lists(publisher):
    subject = read(f"<h1>Ada Plumbing</h1>{script(publisher)}", url=LISTING)
    assert values(subject, "name phone") == [None, None]


def test_a_firm_on_its_own_contact_page():
    subject = read(
        f"<h1>Write to us</h1>{script(PUBLISHER)}", url="https://directory.example/contact"
    )
    assert values(subject, "name phone") == ["Trade Directory", "555-0000"]


def test_a_list_of_firms_has_no_main_one():
    body = "<h1>Plumbers in Austin</h1>" + script([FIRM, {**FIRM, "name": "Bo Pipes"}])
    assert value(read(body, url="https://directory.example/austin"), "phone") is None


def test_microdata():
    body = """<div itemscope itemtype="https://schema.org/Dentist"><h1 itemprop="name">Dr Ada</h1>
        <a itemprop="url" href="https://ada.example/">Site</a><b itemprop="telephone">555-0100</b>
        <p itemprop="address">1 Main St,<br>Austin</p></div>"""
    assert values(read(body, url=LISTING), "name phone website address") == (
        ["Dr Ada", "555-0100", "https://ada.example/", "1 Main St, Austin"]
    )


def test_contact_links_by_the_title():
    body = """<h1>Ada Plumbing</h1><a href="tel:+15125550100">Call</a>
        <a href="mailto:hi@ada.example?subject=Hi">Write</a>
        <footer><a href="tel:5550000">Advertise</a></footer>"""
    assert values(read(body, url=LISTING), "name phone email") == (
        ["Ada Plumbing", "+15125550100", "hi@ada.example"]
    )


def test_a_product_keeps_the_name():
    assert value(read(script([FIRM, product()])), "name") == "Blue Kettle"
