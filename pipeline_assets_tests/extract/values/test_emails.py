import pytest

from pipeline_assets.extract.values.emails import read_email
from pipeline_assets.extract.values.invalid import InvalidValue


@pytest.mark.parametrize(
    "raw",
    [
        "Jo@Example.com",
        "mailto:jo%40example.com?subject=Hi&cc=al@example.com",
        "Jo <jo@example.com>",
        "Write to jo@example.com.",
        "jo [at] example [dot] com",
    ],
)
def test_spellings_of_one_address(raw):
    assert read_email(raw) == "jo@example.com"


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        ("[email protected]", "no email"),
        ("logo@2x.png", "no email"),
        ("@jo", "no email"),
        ("jo@example.com, al@example.com", "several"),
        ("jo@example", "not a valid"),
        ("j***@example.com", "not a valid"),
    ],
)
def test_refusals(raw, reason):
    with pytest.raises(InvalidValue, match=reason):
        read_email(raw)
