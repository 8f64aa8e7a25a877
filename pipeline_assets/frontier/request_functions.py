"""`requests: module:function`: a function of the user's from a response to further requests."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from traceback import extract_tb
from typing import Any

import orjson

from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.rows import LINKS, Row
from pipeline_assets.extract.selectors import Scope, compile_selectors, first_matches, match_text
from pipeline_assets.frontier.links import Link, LinkDetails
from pipeline_assets.frontier.templates import form_body, json_body
from pipeline_assets.sources.request_spec import UserFunction, is_header
from pipeline_assets.sources.selector_spec import Selector
from pipeline_assets.sources.user_code import run_module

_KEYS = ("url", "json", "form", "headers", "values", "row")


@dataclass(frozen=True)
class Response:
    """What a `requests` function is given."""

    _document: Document
    # The values that this page's fields gave, a dictionary for each row.
    rows: list[Row]
    # The `for_each` values, and those that came with the request.
    values: Mapping[str, Any]

    @property
    def url(self) -> str:
        return self._document.url

    @property
    def headers(self) -> Mapping[str, str]:
        return self._document.headers

    @property
    def text(self) -> str:
        return self._document.text

    @property
    def body(self) -> bytes:
        return self._document.body

    def json(self) -> Any:
        return self._document.json

    def css(self, selector: str) -> list[str]:
        """The text of each match."""
        finds = compile_selectors([Selector(css=selector)])
        return [*map(match_text, first_matches(finds, Scope(self._document, {})) or ())]


class RequestFunction:
    def __init__(self, function: UserFunction) -> None:
        self._path, self._name = function.path, function.reference
        self._call = run_module(function, "requests", "named by `requests`", "function", callable)

    def links(self, page: Document, rows: list[Row], values: Mapping[str, Any]) -> list[Link]:
        return [link for link, _ in self._results(page, rows, values)]

    def linking_rows(
        self, page: Document, rows: list[Row], values: Mapping[str, Any], page_is_row: bool
    ) -> list[Row]:
        """The rows that requests name, with their links. One more row takes the other links."""
        linking: dict[int, Row] = {}
        unnamed = rows[0] if page_is_row and rows else {}
        for link, named in self._results(page, rows, values):
            row = unnamed if named is None else named
            linking.setdefault(id(row), row | {LINKS: []})[LINKS].append(link)
        return list(linking.values())

    def _results(
        self, page: Document, rows: list[Row], values: Mapping[str, Any]
    ) -> Iterator[tuple[Link, Row | None]]:
        shown = [{name: value for name, value in row.items() if name[0] != "_"} for row in rows]
        originals = dict(zip(map(id, shown), rows, strict=True))
        try:
            with redirect_stdout(sys.stderr):
                given = self._call(Response(page, shown, dict(values)))
                requests = [given] if isinstance(given, str | dict) else list(given or ())
        except BadPage:
            raise
        except (Exception, SystemExit) as error:
            frames = (f for f in extract_tb(error.__traceback__) if f.filename == str(self._path))
            where = "".join([f" in line {frame.lineno}" for frame in frames][-1:])
            raise BadPage(
                f"made {self._name} fail{where}: {type(error).__name__}: {error}"
            ) from None
        for request in requests:
            try:
                row = request.get("row") if isinstance(request, dict) else None
                if row is not None and id(row) not in originals:
                    raise ValueError("its `row` is not one of `response.rows`")
                yield _link(request, page), originals.get(id(row))
            except (ValueError, TypeError, AttributeError) as error:
                raise BadPage(f"got a wrong request from {self._name}: {error}") from None


def _link(request: Any, page: Document) -> Link:
    request = {"url": request} if isinstance(request, str) else request
    if not isinstance(request, dict) or not request.keys() <= {*_KEYS} or "url" not in request:
        raise ValueError(
            f"give a URL, or a dictionary with `url` and any of {', '.join(_KEYS[1:])}"
        )
    if not (url := page.linked_page(request["url"])):
        raise ValueError("its `url` is not a web address")
    link = LinkDetails(url=url)
    if "json" in request and "form" in request:
        raise ValueError("it has both `json` and `form`")
    if "json" in request:
        link["body"], link["body_type"] = json_body(request["json"]), "json"
    elif "form" in request:
        link["body"], link["body_type"] = form_body(request["form"]), "form"
    if headers := request.get("headers"):
        link["headers"] = {name.lower(): str(value) for name, value in headers.items()}
        if not all(map(is_header, link["headers"], link["headers"].values())):
            raise ValueError("one of its `headers` is not an HTTP header")
    if values := request.get("values"):
        link["values"] = orjson.loads(orjson.dumps(dict(values), default=str))
    return link if len(link) > 1 else url
