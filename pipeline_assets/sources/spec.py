"""The model of a whole source file, with the validation that spans its keys."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from pipeline_assets.sources.alert_spec import AlertSettings
from pipeline_assets.sources.auth_spec import Auth
from pipeline_assets.sources.base_model import Model, SpecError, Texts, as_list, suggestion
from pipeline_assets.sources.check_spec import Checks
from pipeline_assets.sources.conditions import check_conditions
from pipeline_assets.sources.cron import Schedule
from pipeline_assets.sources.deliver_spec import DeliverySettings
from pipeline_assets.sources.fetch_spec import (
    API_KEY_NAMES,
    Fetch,
    Incremental,
    Login,
    Rendering,
    Via,
)
from pipeline_assets.sources.field_spec import SELECTOR_KEYS, Fields, FieldSpec, expand_field
from pipeline_assets.sources.for_each_spec import ForEach
from pipeline_assets.sources.locale_names import Currency, LocaleName, Timezone
from pipeline_assets.sources.request_rules import check_placeholders, check_sendable
from pipeline_assets.sources.request_spec import BuiltLink, Function, Link, Next, Submit
from pipeline_assets.sources.selector_spec import Selectors
from pipeline_assets.sources.start_spec import Starts
from pipeline_assets.sources.table_spec import check_columns, check_unpack, with_column_selectors


class Level(Model):
    next: Next = Field((), description="Links to more pages of this list, a cursor, or a form.")
    descend: Selectors = Field((), description="Links to more lists of this kind, as in a tree.")
    requests: Function | None = Field(
        None, description="module:function that takes a response and gives further requests."
    )
    each: Selectors = Field((), description="One row per match. Without it, the page is the row.")
    unpack: str | None = Field(None, description="The files to read in a ZIP, such as `*.csv`.")
    expect: Selectors = Field((), description="What a real page has; one without it has failed.")
    total: Selectors = Field((), description="The number of rows that the site says it has.")
    fields: Fields = Field({}, description="The values to read, by column name.")
    follow: "Follow | None" = Field(None, description="One level down.")

    @property
    def has_own_pages(self) -> bool:
        """False for a level that descends within the rows of the one above."""
        return True

    @property
    def next_selectors(self) -> Selectors:
        return self.next.submit if isinstance(self.next, Submit) else self.next

    @property
    def paging_function(self) -> Function | None:
        """`requests`, if it gives further pages of this level."""
        return self.requests

    @property
    def is_table(self) -> bool:
        return bool(self.each) and self.each[0].is_table

    @model_validator(mode="after")
    def _pages_in_one_way(self) -> Self:
        if self.next and self.paging_function:
            raise SpecError("is beside `requests`. Let that function give the next page.", "next")
        return self

    @model_validator(mode="after")
    def _unpacks_a_response(self) -> Self:
        check_unpack(self)
        return self


class Follow(Level):
    link: Link = Field((), description="Links to follow. Without it, descend within the row.")
    via: Via | None = Field(None, description="How this level's pages are fetched.")
    fetch: Rendering | None = Field(None, description="This level's `via` and what to wait for.")

    @property
    def has_own_pages(self) -> bool:
        return bool(self.link or self.requests)

    @property
    def paging_function(self) -> Function | None:
        """Without a `link`, `requests` stands in its place."""
        return self.requests if self.link else None

    @property
    def link_selectors(self) -> Selectors:
        if isinstance(self.link, Submit):
            return self.link.submit
        return self.link if isinstance(self.link, tuple) else ()

    @property
    def rendering_overrides(self) -> dict[str, Any]:
        written = self.fetch.model_dump(exclude_unset=True) if self.fetch else {}
        return written | ({"via": self.via} if self.via else {})

    @model_validator(mode="after")
    def _paged_only_if_fetched(self) -> Self:
        for key in ("next", "descend", "total", "unpack", "via", "fetch"):
            if getattr(self, key) and not self.has_own_pages:
                raise SpecError("needs a `link` beside it, or belongs one level up.", key)
        if self.via and self.fetch and "via" in self.fetch.model_fields_set:
            raise SpecError("is also under `fetch`. Keep one.", "via")
        return self


class AnyKey(Model):
    any: tuple[Texts, ...] = Field(
        min_length=1, description="Fields or lists of fields; the first that is filled is the key."
    )


class Site(Model):
    locale: LocaleName | None = Field(None, description="Replaces the source's locale.")
    currency: Currency | None = Field(None, description="Replaces the source's currency.")
    fields: Fields = Field({}, description="Selectors and options that replace a field's own.")


class Spec(AlertSettings, DeliverySettings, Level):
    start: Starts = Field(description="A URL, a POST, a sitemap or a watchlist, or a list of them.")
    for_each: ForEach = Field({}, description="Crawls every combination of these values.")
    key: str | list[str] | AnyKey | None = Field(None, description="What identifies a row.")
    duplicates: Literal["quarantine", "first", "merge"] = Field(
        "quarantine", description="What rows with one key that disagree get."
    )
    first_page: int | None = Field(None, ge=0, description="Where {page} or {offset} begins.")
    mode: Literal["snapshot", "append"] = Field(
        "snapshot", description="`append` is for feeds that scroll: nothing is removed."
    )
    remove_after: int = Field(3, ge=1, description="Loaded days that a removed key was missing.")
    rules: dict[str, str] = Field({}, description="Named SQL conditions that each row must meet.")
    pandera: str | None = Field(
        None, pattern=r"^[\w.]+:\w+$", description="module:name of a Pandera schema for the rows."
    )
    locale: LocaleName | None = Field(None, description="How numbers, dates and phones are read.")
    currency: Currency | None = Field(None, description="What `$` or a bare amount means.")
    timezone: Timezone = Field("UTC", description="Where the day starts.")
    sites: dict[str, Site] = Field({}, description="Overrides per host.")
    incremental: Incremental | None = Field(None, description="Fills {watermark}.")
    login: Login | None = Field(None, description="A form to submit before crawling.")
    auth: Auth | None = Field(None, description="Credentials for the start's hosts.")
    transform: str | None = Field(
        None, pattern=r"^[\w.]+:\w+$", description="module:function that takes and returns a row."
    )
    fetch: Fetch = Field(default_factory=Fetch, description="Politeness, retries and limits.")
    checks: Checks = Field(default_factory=Checks, description="Limits for the checks.")
    schedule: Schedule | None = Field(None, description="A cron line, daily or hourly.")
    since: date | None = Field(None, description="The first day shown in Dagster.")
    enabled: bool = Field(True, description="False pauses the source.")

    @cached_property
    def levels(self) -> list[Level]:
        levels: list[Level] = [self]
        while deeper := levels[-1].follow:
            levels.append(deeper)
        return levels

    @cached_property
    def renderings(self) -> list[Rendering]:
        """One for each depth of page."""
        everywhere = self.fetch.model_dump(include={"via", "render"})
        # These describe one kind of page: the first that is not fetched directly.
        first_only = self.fetch.model_dump(include={"wait_for", "scroll", "load_more"})
        linked = (f for f in self.levels if isinstance(f, Follow) and f.has_own_pages)
        renderings = []
        for written in ({}, *(level.rendering_overrides for level in linked)):
            if (everywhere | written)["via"] != "direct":
                written, first_only = first_only | written, {}
            renderings.append(Rendering.model_construct(**everywhere | written))
        return renderings

    @cached_property
    def api(self) -> Via | None:
        """The scraping API that some level uses."""
        return next((level.via for level in self.renderings if level.via in API_KEY_NAMES), None)

    @cached_property
    def all_fields(self) -> dict[str, FieldSpec]:
        """The `for_each` names, as text, and the fields of every level."""
        fields = {name: field for level in self.levels for name, field in level.fields.items()}
        return {name: FieldSpec.model_construct() for name in self.for_each} | fields

    @cached_property
    def key_choices(self) -> tuple[tuple[str, ...], ...]:
        """A key that has no `for_each` name gains them all, so that combinations stay apart."""
        written = (tuple(as_list(self.key or "_url")),)
        choices = self.key.any if isinstance(self.key, AnyKey) else written
        named = {name for choice in choices for name in choice}
        if self.duplicates == "quarantine" and named.isdisjoint({*self.for_each, "_content"}):
            return tuple((*self.for_each, *choice) for choice in choices)
        return choices

    def column_names(self) -> list[str]:
        return [c for name, field in self.all_fields.items() for c in field.column_names(name)]

    @property
    def key_columns(self) -> tuple[str, ...]:
        return ("_key",) if isinstance(self.key, AnyKey) else self.key_choices[0]

    @property
    def has_content_key(self) -> bool:
        return self.key_columns == ("_content",)

    @property
    def placeholders(self) -> set[str]:
        return {name for start in self.start for name in start.placeholders}

    @property
    def is_delta(self) -> bool:
        return bool(self.placeholders & {"date", "watermark"})

    @property
    def built_links(self) -> list[BuiltLink]:
        links = (level.link for level in self.levels if isinstance(level, Follow))
        return [link for link in links if isinstance(link, BuiltLink)]

    @property
    def submits(self) -> list[Submit]:
        keys = (key for level in self.levels for key in (level.next, getattr(level, "link", ())))
        return [key for key in keys if isinstance(key, Submit)]

    @property
    def is_snapshot(self) -> bool:
        """Whether a crawl shows every key, so that one which it lacks may have gone."""
        return self.mode == "snapshot" and not self.is_delta

    @cached_property
    def header_names(self) -> frozenset[str]:
        """The response headers that selectors read, in lower case. A function reads all: `*`."""
        fields = [*self.all_fields.values()]
        fields += (field for site in self.sites.values() for field in site.fields.values())
        selectors = [s for f in fields for s in (*f.selectors, *f.currency_from)]
        for level in self.levels:
            selectors += level.next_selectors + level.descend + level.total + level.expect
            selectors += getattr(level, "link_selectors", ())
        names = [selector.header.lower() for selector in selectors if selector.header]
        return frozenset(names + ["*"] * any(level.requests for level in self.levels))

    @cached_property
    def check_descriptions(self) -> dict[str, str]:
        """Every check that this source has, by name."""
        unused = {"by", "rules"}
        unused |= set() if self.pandera else {"pandera"}
        unused |= set() if any(field.one_of for field in self.all_fields.values()) else {"one_of"}
        built_in = {n: f.description or "" for n, f in Checks.model_fields.items()}
        rules = {name: f"Rows meet the rule: {sql}" for name, sql in self.rules.items()}
        return {name: text for name, text in built_in.items() if name not in unused} | rules

    @field_validator("key", mode="before")
    @classmethod
    def _key_shape(cls, key: Any) -> Any:
        if isinstance(key, dict):
            if set(key) == {"any"} and isinstance(key["any"], list) and key["any"]:
                choices = [as_list(choice) for choice in key["any"]]
                if all(names and all(isinstance(n, str) for n in names) for names in choices):
                    return key
        elif key and all(isinstance(name, str) for name in as_list(key)):
            return key
        raise SpecError("must be a field, a list of fields, `_url`, `_content`, or {any: [...]}.")

    @model_validator(mode="before")
    @classmethod
    def _strings_name_columns(cls, data: Any) -> Any:
        return with_column_selectors(data)

    @model_validator(mode="before")
    @classmethod
    def _complete_site_fields(cls, data: Any) -> Any:
        """Give each site's field the options, and if need be the selector, that it leaves out."""
        if not isinstance(data, dict) or not isinstance(data.get("sites"), dict):
            return data
        written = dict(_written_fields(data))
        sites = {
            host: site | {"fields": _completed(site["fields"], written, host)}
            if isinstance(site, dict) and isinstance(site.get("fields"), dict)
            else site
            for host, site in data["sites"].items()
        }
        return data | {"sites": sites}

    @model_validator(mode="after")
    def _fields_make_columns(self) -> Self:
        taken: set[str] = set()
        for depth, level in enumerate(self.levels):
            for name, field in level.fields.items():
                at = (*["follow"] * depth, "fields", name)
                if not field.selectors and field.default is None and not self.transform:
                    raise SpecError("has no selector. Add `css`, `xpath` or `schema`.", *at)
                for column in field.column_names(name):
                    if column.lower() in taken:
                        raise SpecError(f"makes a second column `{column}`. Rename one.", *at)
                    taken.add(column.lower())
        if not taken:
            raise SpecError("has no `fields`. Add one, such as `fields: {title: h1}`.")
        for name in self.for_each:
            if name.lower() in taken:
                raise SpecError(f"makes a second column `{name}`. Rename one.", "for_each", name)
            taken.add(name.lower())
        for host, site in self.sites.items():
            for name, field in site.fields.items():
                usual = self.all_fields[name]
                if (field.type, field.many) != (usual.type, usual.many):
                    raise SpecError(
                        "cannot change the field's type.", "sites", host, "fields", name
                    )
                if field.one_of != usual.one_of:
                    raise SpecError(
                        "cannot change `one_of`. Use `map`.", "sites", host, "fields", name
                    )
        return self

    @model_validator(mode="after")
    def _key_names_fields(self) -> Self:
        if self.key is None and self._gives_several_rows_a_page():
            raise SpecError(
                "needs a `key`: the field or fields that tell one row from another, "
                "or `_content` for rows that have none."
            )
        known = [*self.column_names(), "_url", "_content"]
        for choice in self.key_choices:
            if "_content" in choice and self.key_columns != ("_content",):
                raise SpecError("`_content` is the whole row. Write `key: _content` alone.", "key")
            if len(set(choice)) < len(choice):
                raise SpecError("names a field twice. Remove one.", "key")
            for name in choice:
                if name not in known:
                    raise SpecError(f"`{name}` is not a field. {suggestion(name, known)}", "key")
                if name in self.all_fields and self.all_fields[name].many:
                    raise SpecError(f"`{name}` is a list. Choose a single value.", "key")
        return self

    @model_validator(mode="after")
    def _checks_can_run(self) -> Self:
        for name in self.rules:
            if not re.fullmatch("[A-Za-z0-9_]+", name):
                raise SpecError("cannot name a check. Use a-z, digits and `_`.", "rules", name)
            if name in Checks.model_fields:
                raise SpecError("is the name of a built-in check. Choose another.", "rules", name)
        check_conditions(self, "rules", self.rules)
        singles = [name for name, field in self.all_fields.items() if not field.many]
        if (by := self.checks.by) and by not in singles:
            raise SpecError(
                f"`{by}` is not a single field. {suggestion(by, singles)}", "checks", "by"
            )
        return self

    @model_validator(mode="after")
    def _totals_count_lists(self) -> Self:
        for depth, level in enumerate(self.levels):
            if level.total and not any(
                below.each or below.unpack or (below.has_own_pages and below is not level)
                for below in self.levels[depth:]
            ):
                at = (*["follow"] * depth, "total")
                raise SpecError("counts a list, so it needs `each` or a `follow` beside it.", *at)
        return self

    @model_validator(mode="after")
    def _placeholders_get_filled(self) -> Self:
        check_placeholders(self)
        check_columns(self)
        used = self.placeholders
        if "watermark" in used and not self.incremental:
            raise SpecError("has {watermark}, so add `incremental: {field, initial}`.", "start")
        if self.incremental:
            if "watermark" not in used:
                raise SpecError("does nothing until `start` has {watermark}.", "incremental")
            name = self.incremental.field
            if name not in self.all_fields or self.all_fields[name].many:
                hint = suggestion(name, (n for n, f in self.all_fields.items() if not f.many))
                raise SpecError(f"`{name}` is not a single field. {hint}", "incremental", "field")
            if self.incremental.overlap and self.all_fields[name].type == "text":
                raise SpecError(
                    f"needs `{name}` to have a number or date type.", "incremental", "overlap"
                )
        return self

    @model_validator(mode="after")
    def _via_supports_options(self) -> Self:
        vias = {rendering.via for rendering in self.renderings}
        misplaced = any(level.extends and level.via != "browser" for level in self.renderings)
        if misplaced or (self.fetch.extends and "browser" not in vias):
            raise SpecError(
                "has `scroll` or `load_more`, which need `via: browser` on their level."
            )
        if len(vias & API_KEY_NAMES.keys()) > 1:
            raise SpecError("uses two scraping APIs. Choose one.")
        check_sendable(self)
        return self

    def _gives_several_rows_a_page(self) -> bool:
        for level in reversed(self.levels):
            if level.each or level.unpack or level.has_own_pages:
                return bool(level.each or level.unpack)
        return False


def _written_fields(level: Any) -> Iterator[tuple[str, Any]]:
    while isinstance(level, dict):
        if isinstance(level.get("fields"), dict):
            yield from level["fields"].items()
        level = level.get("follow")


def _completed(overrides: dict[str, Any], written: dict[str, Any], host: str) -> dict[str, Any]:
    completed = {}
    for name, override in overrides.items():
        if name not in written:
            hint = suggestion(name, written)
            raise SpecError(f"is not a field of the source. {hint}", "sites", host, "fields", name)
        usual, changes = expand_field(written[name]), expand_field(override)
        replaced = set(SELECTOR_KEYS) if changes.keys() & SELECTOR_KEYS else set()
        for option in ("currency", "minor_units"):
            if changes.keys() & {option, f"{option}_from"}:
                replaced |= {option, f"{option}_from"}
        completed[name] = {key: usual[key] for key in usual.keys() - replaced} | changes
    return completed
