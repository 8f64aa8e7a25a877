"""The text to take from an element, which depends on the field's type."""

from collections.abc import Callable

from pipeline_assets.extract.html.footnotes import number_text
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.lazy_images import image_address, on_whole_images
from pipeline_assets.extract.prices.element_text import amount_text
from pipeline_assets.sources.field_spec import FieldSpec, FieldType
from pipeline_assets.sources.selector_spec import Selector

ElementReader = Callable[[Element], str]


def url_text(element: Element) -> str:
    """The element's URL, or else its text."""
    address = element.get("href") or image_address(element) or element.get("content")
    return address.strip() if address else element_text(element)


def _contact_text(element: Element) -> str:
    href = element.get("href", "").strip()
    return href if href.lower().startswith(("mailto:", "tel:")) else element_text(element)


_READERS: dict[FieldType, ElementReader] = {
    "int": number_text,
    "decimal": number_text,
    "quantity": number_text,
    "price": amount_text,
    "url": url_text,
    "file": url_text,
    "domain": url_text,
    "email": _contact_text,
    "phone": _contact_text,
}


def value_selectors(field: FieldSpec) -> tuple[Selector, ...]:
    """The field's selectors, as they are run."""
    return tuple(map(on_whole_images, field.selectors)) if field.type == "url" else field.selectors


def element_reader(field_type: FieldType) -> ElementReader:
    return _READERS.get(field_type, element_text)
