"""The comparison file: comparisons/NAME.yaml."""

from datetime import date
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from pipeline_assets.sources.alert_spec import Channels
from pipeline_assets.sources.base_model import Model, SpecError, Texts, suggestion
from pipeline_assets.sources.conditions import condition_fault
from pipeline_assets.sources.locale_names import Currency, LocaleName, Timezone

# The catalogue's name under `columns`.
CATALOGUE = "catalogue"
# They are added to the title.
VARIANT_ROLES = ("variant", "colour", "size")
_SHARED_ROLES = ("title", "gtin", "mpn", "brand", "price", "sale_price", "currency", "url")
CATALOGUE_ROLES = ("sku", *_SHARED_ROLES, *VARIANT_ROLES)
SHOP_ROLES = (*_SHARED_ROLES, *VARIANT_ROLES, "in_stock", "quantity", "condition")
RATE_ROLES = ("currency", "rate", "date")
# An offer's columns, and those of its product's position.
WATCHED_COLUMNS = (
    "_day product source key title price currency shown_price shown_currency unit_price unit "
    "in_stock age_days stale counted url our_price lowest median cheapest_source rank price_index"
).split()


class Conversion(Model):
    to: Currency = Field(description="The currency in which prices are compared.")
    rates: str | None = Field(None, description="A source with `currency` and `rate` fields.")
    base: Currency | None = Field(None, description="What the rates are quoted against.")
    inverse: bool = Field(False, description="A rate is the worth of one unit of its currency.")


def _conversion(written: Any) -> Any:
    return {"to": written} if isinstance(written, str) else written


class ComparisonSpec(Model):
    catalogue: str | None = Field(None, description="A CSV file or workbook of your products.")
    sources: Texts = Field(min_length=1, description="The shops.")
    columns: dict[str, Any] = Field({}, description="Fields and headers that have other names.")
    confirmed: str | None = Field(None, description="A file of your own yes and no.")
    currency: Annotated[Conversion, BeforeValidator(_conversion)] | None = None
    watch: dict[str, str] = Field({}, description="Named SQL conditions on an offer and `old`.")
    max_age: int | None = Field(None, ge=0, description="The days for which an offer counts.")
    max_price_ratio: float = Field(4, gt=1, description="Pairs further apart are for review.")
    locale: LocaleName | None = Field(None, description="How the catalogue writes its prices.")
    alerts: Channels | None = Field(None, description="Those that its shops share, by default.")
    timezone: Timezone | None = Field(None, description="Its first shop's, by default.")
    since: date | None = Field(None, description="The first day shown in Dagster.")
    enabled: bool = Field(True, description="False pauses the comparison.")

    @property
    def rates(self) -> str | None:
        return self.currency.rates if self.currency else None

    def columns_of(self, table: str) -> dict[str, str]:
        """The names that are given for this shop, the rates or the catalogue, by role."""
        given = self.columns.get(table)
        return {role: str(name) for role, name in given.items()} if isinstance(given, dict) else {}

    @property
    def shared_columns(self) -> dict[str, str]:
        """The names that hold for every shop that has them, and for the catalogue."""
        return {role: name for role, name in self.columns.items() if isinstance(name, str)}

    def roles_of(self, table: str, roles: tuple[str, ...]) -> tuple[str, ...]:
        """Where the file names a table's price, that is the price, on sale or not."""
        named = self.shared_columns | self.columns_of(table)
        is_settled = "price" in named and "sale_price" not in named
        return tuple(role for role in roles if not (is_settled and role == "sale_price"))

    @model_validator(mode="after")
    def _has_something_to_compare(self) -> Self:
        for index, name in enumerate(self.sources):
            if name in self.sources[:index]:
                raise SpecError(f"has `{name}` twice. Remove one.", "sources", index)
        if self.rates in self.sources:
            message = (
                f"is the shop `{self.rates}`. Name a source with `currency` and `rate` fields."
            )
            raise SpecError(message, "currency", "rates")
        if len(self.sources) < 2 and not self.catalogue:
            raise SpecError("has only one shop. Add another, or a `catalogue`.", "sources")
        return self

    @model_validator(mode="after")
    def _columns_have_roles(self) -> Self:
        roles: dict[str, tuple[str, ...]] = dict.fromkeys(self.sources, SHOP_ROLES)
        roles |= {CATALOGUE: CATALOGUE_ROLES} if self.catalogue else {}
        roles |= {self.rates: RATE_ROLES} if self.rates else {}
        for name, given in self.columns.items():
            known = roles if isinstance(given, dict) else ("sku", *SHOP_ROLES)
            if name not in known or not isinstance(given, dict | str):
                example = f"Write it as in `{self.sources[0]}: {{title: name}}`."
                hint = example if name in (*roles, *known) else suggestion(name, known)
                raise SpecError(f"cannot be read. {hint}", "columns", name)
            for role in self.columns_of(name):
                if role not in roles[name]:
                    hint = suggestion(role, roles[name])
                    message = f"is unknown. The name that you use goes after the colon. {hint}"
                    raise SpecError(message, "columns", name, role)
        return self

    @model_validator(mode="after")
    def _conditions_are_sql(self) -> Self:
        for name, condition in self.watch.items():
            if fault := condition_fault(condition, WATCHED_COLUMNS, names_all=True):
                raise SpecError(fault, "watch", name)
        return self
