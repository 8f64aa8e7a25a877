"""The report's Jinja environment, and how it writes money, days and messages."""

import re
import shlex
from datetime import date
from decimal import Decimal
from pathlib import Path

from babel.numbers import format_currency, format_decimal
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from pipeline_assets.project.formatting import cell_text, counted, harmless

_WEB_URL = re.compile(r"https?://", re.I)
# A line that is one URL; a command that ends a line; words in backticks.
_MARKED = re.compile(r"^ *(https?://\S+)$|(?<=: )(pipeline [a-z].*)$|`([^`\n]+)`", re.M)


def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "text": cell_text,
        "number": "{:,.0f}".format,
        "counted": counted,
        "money": _money,
        "percent": lambda share: f"{share:+,.1%}".replace("-", "\u2212"),
        "day": _day,
        "prose": _prose,
        "link": _link,
        "slug": lambda words: words.replace(" ", "-"),
        "command": _query_command,
    }
    return environment


def _money(amount: float | Decimal | None, currency: str | None) -> str:
    if amount is None:
        return ""
    if currency:
        # Converted amounts have six places, of which only a tiny price needs more than the usual.
        is_tiny = -1 < amount < 1
        return format_currency(amount, currency, locale="en", decimal_quantization=not is_tiny)
    return format_decimal(amount, "#,##0.00####", locale="en")


def _day(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def _link(words: object, url: str | None) -> Markup:
    """A scraped URL becomes a link only if it is a web address."""
    if url and _WEB_URL.match(url):
        return Markup('<a href="{}">{}</a>').format(url, cell_text(words))
    return escape(cell_text(words))


def _prose(message: str) -> Markup:
    """A message for the terminal, with its URLs as links and its commands as code."""
    text, parts, end = harmless(message), [], 0
    for mark in _MARKED.finditer(text):
        url, code = mark[1], mark[2] or mark[3]
        marked = _link(url, url) if url else Markup("<code>{}</code>").format(code)
        parts += [text[end : mark.start(mark.lastindex or 0) - bool(mark[3])], marked]
        end = mark.end()
    return Markup().join([*parts, text[end:]])


def _query_command(sql: str) -> str:
    plain = re.sub(r'"([a-z_]\w*)"(?=\.)', r"\1", sql)
    quoted = shlex.quote(plain) if '"' in plain else f'"{plain}"'
    return f"pipeline query {quoted} --output all.xlsx"
