"""An archived page as a file that is safe to open: a browser runs nothing and requests nothing."""

import re
from collections.abc import Mapping
from html import escape

from pipeline_assets.extract.document import Document
from pipeline_assets.extract.html.inert_copy import inert_markup

HTML_SUFFIXES = (".html", ".htm")
# A browser does not read these as markup, whatever they hold.
_PLAIN_SUFFIXES = frozenset(
    ".txt .json .jsonl .csv .tsv .pdf .zip .gz .xls .xlsx .ods .doc .docx .png .jpg .jpeg .gif "
    ".webp .avif".split()
)
_TAG = re.compile(r"<\x00*[a-zA-Z!?]")
# XML is active through a style sheet or a browser's own namespaces, which an entity, a character
# reference or another encoding could hide.
_ACTIVE_XML = re.compile(
    r"""<\?xml-stylesheet|<!DOCTYPE|w3\.org/(?:1999/xhtml|2000/svg|1998/Math)|[\x00\x1b]"""
    r"""|xmlns[^=\s]{0,200}\s*=\s*(?:"[^"&]*&|'[^'&]*&)""",
    re.IGNORECASE,
)
# The policy is a second guard, behind the removal of all that it forbids.
_COPY = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<title>{title}</title>
<html style="{shown}"><body style="{shown}">
<archive-note style="{box}">{facts}
This copy has no scripts, no links, and no images or styles from other files.</archive-note>
<details style="{shown}"><summary style="{box}">▸ Its source, as fetched</summary>\
<archive-source style="{box}">{source}</archive-source></details>
{content}
"""
# A page may hide itself until its scripts have run.
_SHOWN = "display: block !important; visibility: visible !important"
_BOX = (
    "all: initial !important; display: block !important; padding: .6em !important; "
    "font: 13px/1.5 monospace !important; background: #eee !important; cursor: auto !important; "
    "white-space: pre-wrap !important; overflow-wrap: anywhere !important"
)


def is_page(document: Document) -> bool:
    """Whether it is HTML, as against an attachment, a feed or plain text."""
    return document.kind == "html" and _TAG.search(document.text) is not None


def is_safe_as_it_is(document: Document, suffix: str) -> bool:
    """Whether its own bytes are inert in a file whose name ends so."""
    text = document.body.decode("latin-1")
    if suffix in _PLAIN_SUFFIXES or not _TAG.search(text):
        return True
    return suffix == ".xml" and document.kind == "xml" and not _ACTIVE_XML.search(text)


def inert_copy(document: Document, facts: Mapping[str, str]) -> bytes:
    """HTML with the facts at its top. What is not a page is shown as text."""
    source = escape(document.text, quote=False)
    return _COPY.format(
        title=escape(document.url),
        facts=escape("\n".join(f"{name}: {fact}" for name, fact in facts.items())),
        source=source,
        content=inert_markup(document.text) if is_page(document) else f"<pre>{source}</pre>",
        shown=_SHOWN,
        box=_BOX,
    ).encode(errors="replace")
