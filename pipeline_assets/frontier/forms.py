"""The request that a browser sends when a button or an ASP.NET postback link is clicked."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote, urlencode

from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Find, Scope, first_matches
from pipeline_assets.frontier.links import Link, LinkDetails
from pipeline_assets.frontier.pager import is_disabled
from pipeline_assets.frontier.templates import with_secrets_unescaped

_POSTBACK = re.compile(
    r"""(?:__doPostBack|PostBackOptions)\(\s*\\?["']([^"'\\]*)\\?["']\s*,\s*\\?["']([^"'\\]*)"""
)
_FIELD_TAGS = ("input", "select", "textarea")
_BUTTON_TYPES = ("submit", "image", "button", "reset")
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
Pairs = list[tuple[str, str]]


def submissions(finds: list[Find], scope: Scope, entered: Mapping[str, str]) -> Iterator[Link]:
    """For each match that is not switched off. `entered` replaces the form's own values."""
    links = (_clicked(control, scope.document, entered) for control in _controls(finds, scope))
    return filter(None, links)


def refuse_several_controls(finds: list[Find], page: Scope) -> None:
    """The first of a pager's numbered links leads back from the second page, and ends the list."""
    controls = _controls(finds, page)
    texts = [*dict.fromkeys(element_text(c) or c.get("value", "") for c in controls)]
    if len(texts := [*filter(None, texts)]) > 1:
        raise BadPage(
            f"has several controls for `next` to submit ({', '.join(texts)[:60]}): select only the "
            "one to the next page, such as `.pager td:has(> span) + td a` after the current number"
        )


def _controls(finds: list[Find], scope: Scope) -> Iterator[Element]:
    for match in first_matches(finds, scope) or ():
        if not isinstance(match, Element):
            raise BadPage("gives text for `submit`, which must select a button or a link")
        control = match if match.tag == "form" else next(match.iter("a", "button", "input"), match)
        if not is_disabled(control):
            yield control


def _clicked(control: Element, page: Document, entered: Mapping[str, str]) -> Link | None:
    href = control.get("href", "")
    postback = _POSTBACK.search(f"{unquote(href)} {control.get('onclick', '')}")
    is_button = control.tag in ("button", "input")
    if not (postback or is_button or control.tag == "form"):
        return page.linked_page(href) if href and not href.startswith("#") else None
    if (form := _form_of(control, page)) is None:
        raise BadPage("has no form around what `submit` selects")
    pairs = list(_values(form, page))
    usual_type = "submit" if control.tag == "button" else ""
    if is_button and control.get("type", usual_type).lower() in ("submit", "image"):
        pairs += _button_values(control)
    elif postback:
        event = {"__EVENTTARGET": postback[1], "__EVENTARGUMENT": postback[2]}
        pairs = [*event.items(), *(pair for pair in pairs if pair[0] not in event)]
    elif is_button:
        return None
    pairs = [*(pair for pair in pairs if pair[0] not in entered), *entered.items()]
    return _request(form, control, pairs, page)


def _request(form: Element, control: Element, pairs: Pairs, page: Document) -> Link | None:
    action = control.get("formaction") or form.get("action")
    if not (url := page.linked_page(action) if action else page.url):
        return None
    encoding = "utf-8" if "utf-8" in form.get("accept-charset", "").lower() else page.encoding
    pairs = [(name, _LINE_BREAK.sub("\r\n", value)) for name, value in pairs]
    body = with_secrets_unescaped(urlencode(pairs, encoding=encoding, errors="xmlcharrefreplace"))
    if (control.get("formmethod") or form.get("method", "")).lower() == "post":
        return LinkDetails(url=url, body=body, body_type="form")
    return page.linked_page(f"{url.partition('?')[0]}?{body}")


def _form_of(control: Element, page: Document) -> Element | None:
    if named := control.get("form"):
        return next((form for form in page.tree.iter("form") if form.get("id") == named), None)
    around = control if control.tag == "form" else next(control.iterancestors("form"), None)
    if around is not None:
        return around
    # A postback link may stand anywhere, and a row of `each` is cut off from what is around it.
    forms = list(page.tree.iter("form"))
    with_state = [form for form in forms if form.find(".//input[@name='__VIEWSTATE']") is not None]
    return found[0] if len(found := with_state or forms) == 1 else None


def _values(form: Element, page: Document) -> Iterator[tuple[str, str]]:
    fields = [field for field in form.iter(*_FIELD_TAGS) if "form" not in field.attrib]
    if form_id := form.get("id"):
        fields += (field for field in page.tree.iter(*_FIELD_TAGS) if field.get("form") == form_id)
    for field in fields:
        kind = field.get("type", "").lower()
        if not (name := field.get("name")) or "disabled" in field.attrib:
            continue
        if field.tag == "select":
            yield from ((name, value) for value in _selected(field))
        elif field.tag == "textarea":
            yield name, (field.text or "").removeprefix("\n")
        elif kind in ("checkbox", "radio"):
            yield from [(name, field.get("value", "on"))] * ("checked" in field.attrib)
        elif kind not in (*_BUTTON_TYPES, "file"):
            yield name, field.get("value", "")


def _selected(select: Element) -> list[str]:
    options = [option for option in select.iter("option") if "disabled" not in option.attrib]
    chosen = [option for option in options if "selected" in option.attrib]
    if "multiple" not in select.attrib:
        chosen = chosen[-1:] or options[:1]
    return [option.get("value", " ".join((option.text or "").split())) for option in chosen]


def _button_values(button: Element) -> Pairs:
    name = button.get("name", "")
    if button.get("type", "").lower() == "image":
        return [(f"{name}.{axis}".lstrip("."), "1") for axis in "xy"]
    return [(name, button.get("value", ""))] if name else []
