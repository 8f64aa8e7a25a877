"""References to the selectors in a source file, and the values that they extract."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, TypeVar

from pydantic import BaseModel

from pipeline_assets.authoring.css_steps import words_of
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.extract.converters import LocaleSettings
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.fields import FieldsReader
from pipeline_assets.extract.rows import EMPTY, Row
from pipeline_assets.extract.selectors import Scope, compile_selectors
from pipeline_assets.extract.urls import host_matches
from pipeline_assets.frontier.links import links_in
from pipeline_assets.sources.field_spec import FieldSpec
from pipeline_assets.sources.selector_spec import Selector
from pipeline_assets.sources.spec import Spec
from pipeline_assets.sources.yaml_file import Location

Kind = Literal["each", "next", "descend", "link", "expect", "field"]
# One row's value, normalised for comparison. None if it is empty or unreadable.
Value = Any
Read = Callable[[Scope], Value]
_Model = TypeVar("_Model", bound=BaseModel)
_CSS_WORDS = frozenset("attr child class content data div itemprop meta nth span type".split())
_UNCONSTRAINED = {"default": None, "required": False}


@dataclass(frozen=True)
class SelectorRef:
    """A selector setting, such as `follow.link` or `fields.price`. `at` is its path."""

    at: Location
    kind: Kind
    selectors: tuple[Selector, ...]
    site: LocaleSettings
    spec: FieldSpec = field(default_factory=FieldSpec)

    @property
    def name(self) -> str:
        return ".".join(map(str, self.at))

    @property
    def gives_links(self) -> bool:
        return self.kind in ("next", "descend", "link")

    @property
    def fixed_kind(self) -> str:
        """`schema` or `header`, if it only has such selectors, which no layout decides."""
        kinds = [
            "schema" if s.schema_name else "header" if s.header else "" for s in self.selectors
        ]
        return kinds[0] if kinds and all(kinds) else ""

    def has(self, key: Literal["column", "label", "script"]) -> bool:
        return any(getattr(selector, key) for selector in self.selectors)

    @cached_property
    def hints(self) -> frozenset[str]:
        """The words of the field's name, and of the names in its selectors."""
        written = " ".join(text for s in self.selectors for text in (s.query or "", *s.css))
        return words_of(str(self.at[-1])) | (words_of(written) - _CSS_WORDS)

    def reader(self, selectors: Sequence[Selector]) -> Read:
        if self.gives_links:
            finds = compile_selectors(selectors)
            return _or_nothing(lambda scope: tuple(sorted(links_in(finds, scope))) or None)
        spec = self.spec.model_copy(update=_UNCONSTRAINED | {"select": tuple(selectors)})
        fields = FieldsReader({"value": spec}, self.site, explain=False)
        return _or_nothing(lambda scope: value_in(fields.read(scope), "value", spec))


def _or_nothing(read: Read) -> Read:
    """A selector that fails the page, as an ambiguous `script` does, gives no value."""

    def tolerant(scope: Scope) -> Value:
        with suppress(BadPage):
            return read(scope)
        return None

    return tolerant


def value_in(row: Row, name: str, spec: FieldSpec) -> Value:
    value = row.get(name)
    if value is None or name in row.get(EMPTY, ()):
        return None
    if spec.type == "price":
        return Decimal(value), row.get(f"{name}_currency")
    if spec.many:
        return tuple(sorted(value, key=str)) or None
    return Decimal(value) if spec.type == "decimal" else value


def site_of(spec: Spec, host: str) -> str | None:
    return max((name for name in spec.sites if host_matches(host, name)), key=len, default=None)


def field_ref(spec: Spec, level: int, name: str, site_name: str | None) -> SelectorRef:
    """The field as it is read on that site's pages."""
    usual, at = spec.all_fields[name], (*["follow"] * level, "fields", name)
    if site_name is None:
        return SelectorRef(at, "field", usual.selectors, _conventions(spec), usual)
    site = spec.sites[site_name]
    conventions = LocaleSettings(
        site.locale or spec.locale, site.currency or spec.currency, spec.timezone
    )
    override = site.fields.get(name, usual)
    is_inherited = _selector_keys(override) == _selector_keys(usual)
    at = at if is_inherited else ("sites", site_name, "fields", name)
    return SelectorRef(at, "field", override.selectors, conventions, override)


def level_ref(spec: Spec, level: int, kind: Kind) -> SelectorRef:
    selectors = getattr(spec.levels[level], kind, ())
    selectors = selectors if isinstance(selectors, tuple) else ()
    return SelectorRef((*["follow"] * level, kind), kind, selectors, _conventions(spec))


def with_path(spec: Spec, at: Location, path: SelectorPath) -> Spec:
    """A copy of the source with `path` among the selectors at `at`."""
    if at[-2:-1] == ("fields",) and at[0] != "sites":
        for name, site in spec.sites.items():
            site_at = ("sites", name, "fields", at[-1])
            if at[-1] in site.fields and field_ref(spec, 0, str(at[-1]), name).at != site_at:
                spec = _replaced(spec, site_at, path)
    return _replaced(spec, at, path)  # type: ignore[no-any-return]


def _replaced(node: Any, at: Location, path: SelectorPath) -> Any:
    if isinstance(node, FieldSpec):
        blank = {name: getattr(Selector(), name) for name in Selector.model_fields}
        return _copy(node, blank | {"select": path.among(node.selectors)})
    if not at:
        return path.among(node)
    if isinstance(node, dict):
        return node | {at[0]: _replaced(node[at[0]], at[1:], path)}
    return _copy(node, {str(at[0]): _replaced(getattr(node, str(at[0])), at[1:], path)})


def _copy(model: _Model, changes: dict[str, Any]) -> _Model:
    # Unlike `model_copy`, this does not copy cached properties.
    values = {name: getattr(model, name) for name in type(model).model_fields}
    return type(model).model_construct(**(values | changes))


def _selector_keys(spec: FieldSpec) -> list[Any]:
    return [getattr(selector, key) for selector in spec.selectors for key in Selector.model_fields]


def _conventions(spec: Spec) -> LocaleSettings:
    return LocaleSettings(spec.locale, spec.currency, spec.timezone)
