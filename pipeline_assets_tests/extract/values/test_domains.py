import pytest

from pipeline_assets.extract.values.domains import is_shared_host, read_domain
from pipeline_assets.extract.values.invalid import InvalidValue


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("https://WWW.Shop.co.uk/about", "shop.co.uk"),
        ("blog.example.com.:8080?q=a b", "example.com"),
        ("mailto:jo@mail.example.com", "example.com"),
        ("//www.shop.example", "shop.example"),
        ("münchen.de", "xn--mnchen-3ya.de"),
        ("www.gov.uk", "www.gov.uk"),
    ],
)
def test_registrable_domain(raw, expected):
    assert read_domain(raw) == expected


@pytest.mark.parametrize(
    "raw", ["N/A", "co.uk", "192.0.2.1", "index.html", "/about", "a.com, b.com", "tel:123", 5]
)
def test_refusals(raw):
    with pytest.raises(InvalidValue):
        read_domain(raw)


@pytest.mark.parametrize(
    "raw",
    [
        "https://m.facebook.com/acme",
        "linktr.ee/acme",
        "acme@gmail.com",
        "https://www.yelp.co.uk/biz/acme",
        "https://sites.google.com/view/acme",
        "www.myshopify.com",
        "github.io",
    ],
)
def test_shared_hosts(raw):
    assert is_shared_host(read_domain(raw))


@pytest.mark.parametrize(
    "domain",
    ["acme.com", "x.myshopify.com", "x.wixsite.com", "x.squarespace.com", "yelp.github.io"],
)
def test_own_names_and_tenants_stay_distinct(domain):
    assert read_domain(f"https://www.{domain}/about") == domain
    assert not is_shared_host(domain)
