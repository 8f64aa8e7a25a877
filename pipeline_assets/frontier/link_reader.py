"""Reads a page's links, by whichever key the source gives for them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any

from pipeline_assets.extract.rows import Row
from pipeline_assets.extract.selectors import Find, Scope, compile_selectors
from pipeline_assets.frontier.forms import refuse_several_controls, submissions
from pipeline_assets.frontier.links import Link, LinkDetails, cursor_in, links_in
from pipeline_assets.frontier.request_functions import RequestFunction
from pipeline_assets.frontier.templates import Values, fill
from pipeline_assets.sources.request_spec import BuiltLink, Submit
from pipeline_assets.sources.spec import Follow, Level


class LinkReader:
    """`values` are the `for_each` values, and those that came with the page's request."""

    def __init__(self, level: Level, below: Follow | None, names: Collection[str]) -> None:
        """`names` are the fields that the page gives."""
        self._level, self._link = level, below.link if below else ()
        self.next = compile_selectors(level.next_selectors)
        self._descend = compile_selectors(level.descend)
        self._below = compile_selectors(below.link_selectors) if below else []
        placeholders = self._link.placeholders if isinstance(self._link, BuiltLink) else set()
        self._needed = sorted(placeholders.intersection(names))
        paging, linking = level.paging_function, below and not below.link and below.requests
        self._paging_function = RequestFunction(paging) if paging else None
        self.linking_function = RequestFunction(linking) if linking else None
        # A scan gives a link's address, and a form needs its element.
        self.needs_tree = isinstance(level.next, Submit) or isinstance(self._link, Submit)

    def next_pages(self, page: Scope, wants_cursor: bool, values: Values) -> list[Any]:
        if isinstance(submit := self._level.next, Submit):
            refuse_several_controls(self.next, page)
            return [*islice(_submitted(submit, self.next, page, values), 1)]
        return cursor_in(self.next, page) if wants_cursor else links_in(self.next, page)

    def requested_pages(self, page: Scope, rows: list[Row], values: Values) -> list[Link]:
        function = self._paging_function
        return function.links(page.document, rows, values) if function else []

    def branches(self, page: Scope) -> list[str]:
        return links_in(self._descend, page)

    def of_row(self, scope: Scope, row: Row, values: Values) -> Sequence[Link]:
        """The row's links to the level below."""
        if isinstance(self._link, tuple):
            return links_in(self._below, scope)
        if isinstance(self._link, Submit):
            return [*_submitted(self._link, self._below, scope, values)]
        needed = {name: row.get(name) for name in self._needed}
        return [] if None in needed.values() else [LinkDetails(values=needed)]


def _submitted(submit: Submit, finds: list[Find], scope: Scope, values: Values) -> Iterator[Link]:
    return submissions(finds, scope, {name: fill(t, values) for name, t in submit.form.items()})
