"""What an element says, which depends on the type of the field that reads it."""

from collections.abc import Callable

from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.element_text import amount_text
from pipeline_assets.sources.field_spec import FieldType

ElementReader = Callable[[Element], str]
_ADDRESS_ATTRIBUTES = ("href", "src", "content")


def address_text(element: Element) -> str:
    """Where an element points, or else its text."""
    address = next(filter(None, map(element.get, _ADDRESS_ATTRIBUTES)), None)
    return address.strip() if address else element_text(element)


def _contact_text(element: Element) -> str:
    href = element.get("href", "").strip()
    return href if href.lower().startswith(("mailto:", "tel:")) else element_text(element)


_READERS: dict[FieldType, ElementReader] = {
    "price": amount_text,
    "url": address_text,
    "domain": address_text,
    "email": _contact_text,
    "phone": _contact_text,
}


def element_reader(field_type: FieldType) -> ElementReader:
    return _READERS.get(field_type, element_text)
