"""Checks that a source's placeholders get filled, and that its requests can be sent."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from pipeline_assets.project.secrets import names_in
from pipeline_assets.sources.base_model import SpecError, suggestion
from pipeline_assets.sources.fetch_spec import HARMLESS_HEADERS
from pipeline_assets.sources.request_spec import (
    BUILT_IN_NAMES,
    PAGING_NAMES,
    BuiltLink,
    Submit,
    placeholders_in,
)

if TYPE_CHECKING:
    from pipeline_assets.sources.spec import Level, Spec

Path = tuple[str | int, ...]


def check_placeholders(spec: "Spec") -> None:
    for index, start in enumerate(spec.start):
        # A body may have braces of its own.
        in_url = placeholders_in([start.url, start.sitemap])
        _check_known(in_url, [*BUILT_IN_NAMES, *spec.for_each], ("start", index))
        _check_paging(spec, start.placeholders, ("start", index))
    in_settings = placeholders_in(
        [spec.fetch.headers, spec.fetch.cookies, spec.login and spec.login.form]
    )
    _check_known(placeholders_in(spec.fetch.cookies), spec.for_each, ("fetch", "cookies"))
    used = set(in_settings)
    for at, level, link, fields in _built_links(spec):
        for name in link.placeholders & fields.keys():
            if fields[name]:
                raise SpecError(f"has {{{name}}}, which is a list. Give each value a row.", *at)
        own = link.placeholders - fields.keys()
        _check_known(own, [*fields, *spec.for_each, *PAGING_NAMES], at)
        _check_paging(level, own, at)
        used |= own
    for depth, level in enumerate(spec.levels):
        for key in ("next", "link"):
            if isinstance(submit := getattr(level, key, ()), Submit):
                in_form = placeholders_in(submit.form)
                _check_known(in_form, spec.for_each, (*["follow"] * depth, key, "form"))
                used |= in_form
    has_functions = any(level.requests for level in spec.levels)
    for index, start in enumerate(spec.start if len(spec.start) > 1 and not has_functions else ()):
        if spec.for_each and (used | start.placeholders).isdisjoint(spec.for_each):
            name = next(iter(spec.for_each))
            raise SpecError(
                f"has no {{{name}}}, and each start begins as a new visitor, so every `{name}` "
                f"would get the same page. To choose one first, use `fetch.cookies`, or `login` "
                f"with {{{name}}} in its `form`.",
                "start",
                index,
            )
    used |= spec.placeholders
    if spec.first_page is not None and used.isdisjoint(("page", "offset")):
        raise SpecError("does nothing until `start` has {page} or {offset}.", "first_page")
    for name in spec.for_each:
        if name not in used and not has_functions:
            raise SpecError(
                f"is not used. Put {{{name}}} in `start`, `fetch.headers` or `fetch.cookies`.",
                "for_each",
                name,
            )


def _built_links(spec: "Spec") -> Iterator[tuple[Path, "Level", BuiltLink, dict[str, bool]]]:
    """Each with the fields above it, and whether they are lists."""
    above: dict[str, bool] = {}
    for depth, level in enumerate(spec.levels):
        if isinstance(link := getattr(level, "link", ()), BuiltLink):
            yield (*["follow"] * depth, "link"), level, link, above
        above = above | {name: bool(field.many) for name, field in level.fields.items()}


def _check_known(names: set[str], known: Collection[str], at: Path) -> None:
    for name in sorted(names.difference(known)):
        raise SpecError(f"`{{{name}}}` is no placeholder. {suggestion(name, known)}", *at)


def _check_paging(level: "Level", names: set[str], at: Path) -> None:
    paging = sorted(names.intersection(PAGING_NAMES))
    if len(paging) > 1:
        raise SpecError("takes one of {page}, {offset} and {cursor}. Keep one.", *at)
    if paging and level.paging_function:
        raise SpecError(f"has {{{paging[0]}}}, and `requests` gives the pages. Keep one.", *at)
    if paging and isinstance(level.next, Submit):
        raise SpecError(f"has {{{paging[0]}}}, and `next` submits a form. Keep one.", *at)
    if paging and level.descend and ("cursor" in paging or not level.next):
        raise SpecError(
            f"has {{{paging[0]}}}, which would page none of the lists that `descend` finds. "
            "Page them with a `next` that selects a link.",
            *at,
        )
    if "cursor" in paging and not level.next:
        raise SpecError("has {cursor}, so add a `next` that selects the next cursor.", *at)


def check_sendable(spec: "Spec") -> None:
    """A scraping API is given a URL and nothing else."""
    api, vias = spec.api, [rendering.via for rendering in spec.renderings]
    for index, start in enumerate(spec.start if vias[0] == api else ()):
        if start.url and (names_in(start.url) or not start.is_plain):
            raise SpecError(
                f"has a secret, a POST or headers, and none is sent to {api}. "
                "Fetch it directly, and put `via` on the `follow` level.",
                "start",
                index,
            )
    fetched = (pair for pair in enumerate(spec.levels) if pair[1].has_own_pages)
    for (depth, level), via in zip(fetched, vias, strict=True):
        link, at = getattr(level, "link", ()), ["follow"] * depth
        if via == api and isinstance(link, BuiltLink) and not link.is_plain:
            raise SpecError(f"has a POST or headers, and neither is sent to {api}.", *at, "link")
        for key in ("next", "link") if via == api else ():
            if isinstance(getattr(level, key, ()), Submit):
                raise SpecError(f"submits a form, which is not sent to {api}.", *at, key)
    unsent = f"is for the site alone, and is never sent to {api}. Use `via: browser`."
    # A page fetched without them would be filed under a combination that it does not show.
    for key in ("headers", "cookies") if api else ():
        if not placeholders_in(getattr(spec.fetch, key)).isdisjoint(spec.for_each):
            raise SpecError(unsent, "fetch", key)
    if set(vias) == {api}:
        for key in ("login", "auth"):
            if getattr(spec, key):
                raise SpecError(unsent, key)
        if spec.fetch.cookies:
            raise SpecError(unsent, "fetch", "cookies")
        for name in spec.fetch.headers:
            if name.lower() not in HARMLESS_HEADERS:
                raise SpecError(unsent, "fetch", "headers", name)
