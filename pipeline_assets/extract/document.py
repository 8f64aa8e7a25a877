"""A response body, or a file out of one: its format, and what it parses to on first use."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from w3lib.encoding import html_to_unicode

from pipeline_assets.extract.html.scanner import BASE, Query
from pipeline_assets.extract.html.tree import Element, parse_html, with_implied_tbody
from pipeline_assets.extract.html.xml_tree import parse_xml
from pipeline_assets.extract.masked_emails import unmask_emails
from pipeline_assets.extract.tables.grid import BadTable
from pipeline_assets.extract.urls import Masks, with_encoded_query

if TYPE_CHECKING:
    from pipeline_assets.extract.products.subject import Subject
    from pipeline_assets.extract.scripts.search import Scripts
    from pipeline_assets.extract.tables.pdf_pages import PdfPage

Kind = Literal["html", "xml", "json", "csv", "workbook", "pdf", "zip"]
# libxml2 stops reading at 2,048 open elements and says nothing.
_MAX_DEPTH = 2000
_HTML_START = re.compile(r"<(?:!doctype\s+)?html[\s>]", re.IGNORECASE)
_JSON_START = re.compile(r"\s*[\[{]")
_XML_START = re.compile(r"\s*<\?xml\s")
# A CSV file may have names such as <DATE>, and HTML in its quoted cells.
_MARKUP_START = re.compile(
    r'\s*(?:\Z|<(?![^<>]*>[,;\t|]))|[^"]{0,1000}?<(?:html|body|table)\b', re.IGNORECASE
)
_BINARY_START = re.compile(rb"\x1f\x8b|PK\x03\x04|PK\x05\x06|\xd0\xcf\x11\xe0|\s{0,100}%PDF-")


class BadPage(Exception):
    """The response cannot be the page that the source describes."""


def parse_json(text: str) -> Any:
    """JSON with exact decimals. Raises ValueError."""
    try:
        return json.loads(text, parse_float=Decimal, parse_constant=lambda _: None, strict=False)
    except (RecursionError, ArithmeticError):
        raise ValueError("nested too deeply, or holds an impossible number") from None


class Document:
    def __init__(
        self,
        body: bytes,
        content_type: str,
        url: str,
        fetched_at: datetime,
        locale: str | None = None,
        masks: Masks = Masks(),  # noqa: B008 - frozen
        headers: Mapping[str, str] | None = None,
        is_table: bool = False,
    ) -> None:
        """With `is_table`, text that is neither markup nor a JSON object is CSV."""
        self.headers = headers or {}
        self.masks = masks
        self.url = url
        self.fetched_at = fetched_at
        self.locale = locale
        # Matches that the scanner found without building the tree.
        self.scanned: Mapping[Query, list[Any]] = {}
        self.body = body
        # Its path in the archive that it came from.
        self.file_name = ""
        self.is_binary = _BINARY_START.match(body) is not None
        self._is_table = is_table
        self._media_type = content_type.partition(";")[0].lower()
        # The text as sent, for what needs no masked email address restored.
        self.encoding, self.sent_text = (
            ("", "") if self.is_binary else html_to_unicode(content_type, body, url=url)
        )

    def member(self, name: str, content: bytes) -> "Document":
        """A file in this archive."""
        media_type = "text/xml" if name.lower().endswith(".xml") else ""
        context = self.url, self.fetched_at, self.locale, self.masks, self.headers, self._is_table
        file = Document(content, media_type, *context)
        file.file_name = name
        return file

    @cached_property
    def text(self) -> str:
        sent = self.sent_text
        return sent if _JSON_START.match(sent) else unmask_emails(sent)

    @cached_property
    def utf8(self) -> bytes:
        """The body as UTF-8, for the parsers. Most pages are UTF-8 already."""
        is_as_sent = self.encoding == "utf-8" and self.text is self.sent_text
        content = self.body if is_as_sent else self.text.encode()
        return content.removeprefix(BOM_UTF8)

    @cached_property
    def lost_characters(self) -> bool:
        """Whether decoding put U+FFFD in place of bytes, as opposed to the site sending it."""
        return self.text.count("\ufffd") > self.body.count("\ufffd".encode())

    @cached_property
    def kind(self) -> Kind:
        if self.is_binary:
            return _binary_kind(self.body)
        text = self.sent_text
        if self._is_table and not (text.startswith("{") or _MARKUP_START.match(text)):
            return "csv"
        # Servers often call JSON text/html, and call their HTML error pages JSON.
        if _JSON_START.match(text):
            return "json"
        is_xml = self._media_type.endswith("xml") or _XML_START.match(text)
        return "xml" if is_xml and not _HTML_START.search(text, 0, 1000) else "html"

    @cached_property
    def json(self) -> Any:
        try:
            return parse_json(self.text)
        except ValueError as error:
            raise BadPage(f"is not valid JSON: {error}") from None

    @cached_property
    def tree(self) -> Element:
        if self.kind == "xml":
            try:
                root = parse_xml(self.text)
            except ValueError as error:
                raise BadPage(f"is XML that is cut short or damaged: {error}") from None
        else:
            root = parse_html(self.utf8)
        depth, last = 0, root
        while (child := next(reversed(last), None)) is not None:
            depth, last = depth + 1, child
        if depth > _MAX_DEPTH:
            raise BadPage(f"nests its elements over {_MAX_DEPTH:,} deep")
        return root

    @cached_property
    def tree_with_tbody(self) -> Element | None:
        return with_implied_tbody(self.tree)

    @cached_property
    def base_url(self) -> str:
        if self.kind != "html":
            return self.url
        declared = self.scanned.get(BASE)
        if declared is None:
            declared = [
                base.get("href") for base in self.tree.iter("base") if "href" in base.attrib
            ]
        return (self.masks.link(self.url, declared[0]) if declared else None) or self.url

    def link(self, href: str) -> str | None:
        """Where a link on this page leads, or None if that is no web address."""
        if not href.isascii() and self._media_type in ("text/html", ""):
            href = with_encoded_query(href, self.encoding)
        return self.masks.link(self.base_url, href)

    def linked_page(self, href: str) -> str | None:
        """Like `link`, less the fragment."""
        url = self.link(href)
        return url and url.partition("#")[0]

    @cached_property
    def subject(self) -> "Subject":
        # Imported late: most sources have no `schema` field.
        from pipeline_assets.extract.products.subject import read_subject

        return read_subject(self.sent_text, self.url, self.locale, f"{self.fetched_at:%Y-%m}")

    @cached_property
    def scripts(self) -> "Scripts":
        from pipeline_assets.extract.scripts.search import Scripts

        is_page = self.kind != "json" and _MARKUP_START.match(self.text)
        return Scripts(self.tree if is_page else self.text)

    @cached_property
    def pdf_pages(self) -> "list[PdfPage]":
        from pipeline_assets.extract.tables.pdf_pages import read_pdf

        return read_pdf(self.body)

    @cached_property
    def plain_text(self) -> str:
        """What `regex` searches. Of a PDF or a workbook, its lines, with tabs between cells."""
        from pipeline_assets.extract.tables.reader import lines_in

        try:
            return "\n".join(lines_in(self)) if self.is_binary else self.text
        except BadTable as error:
            raise BadPage(str(error)) from None


def _binary_kind(body: bytes) -> Kind:
    if not body.startswith(b"PK"):
        return "workbook" if body[0] == 0xD0 else "zip" if body[0] == 0x1F else "pdf"
    # The archive's directory, at its end, has the names of its files as they are.
    directory = body[int.from_bytes(body[body.rfind(b"PK\x05\x06") + 16 :][:4], "little") :]
    is_ods = body.startswith(b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet", 30)
    return "workbook" if is_ods or b"xl/workbook." in directory else "zip"
