"""For each field type, the function from a raw value to the JSON value staged for its column."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from pipeline_assets.extract.columns import stored_decimal, stored_int
from pipeline_assets.extract.document import Document
from pipeline_assets.extract.selectors import match_text
from pipeline_assets.extract.values.booleans import read_bool
from pipeline_assets.extract.values.invalid import InvalidValue, Raw
from pipeline_assets.extract.values.numbers import read_decimal, read_int
from pipeline_assets.sources.field_spec import FieldSpec

Convert = Callable[[Raw, Document], str | int | bool]


@dataclass(frozen=True)
class LocaleSettings:
    """The locale, currency and time zone in which a site writes its values."""

    locale: str | None
    currency: str | None
    timezone: str


def staged_time(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")


def converter(field: FieldSpec, site: LocaleSettings) -> Convert:
    # Readers with slow imports are loaded only by the sources that use them.
    match field.type:
        case "int":
            return lambda raw, page: stored_int(read_int(raw, site.locale))
        case "decimal":
            return lambda raw, page: stored_decimal(read_decimal(raw, site.locale), "decimal")
        case "bool":
            return lambda raw, page: read_bool(raw)
        case "url" | "file":
            return _url
        case "quantity":
            from pipeline_assets.extract.values.quantities import read_quantity

            unit = field.unit
            assert unit
            return lambda raw, page: stored_decimal(
                read_quantity(raw, unit, site.locale), "decimal"
            )
        case "gtin":
            from pipeline_assets.extract.values.gtins import read_gtin

            return lambda raw, page: read_gtin(raw)
        case "date":
            from pipeline_assets.extract.values.dates import read_date

            return lambda raw, page: read_date(
                raw, site.locale, site.timezone, page.fetched_at
            ).isoformat()
        case "datetime":
            from pipeline_assets.extract.values.dates import read_datetime

            return lambda raw, page: staged_time(
                read_datetime(raw, site.locale, site.timezone, page.fetched_at)
            )
        case "domain":
            from pipeline_assets.extract.values.domains import read_domain

            return lambda raw, page: read_domain(raw)
        case "email":
            from pipeline_assets.extract.values.emails import read_email

            return lambda raw, page: read_email(raw)
        case "phone":
            from pipeline_assets.extract.values.phones import read_phone

            return lambda raw, page: read_phone(raw, site.locale)
        case "state":
            from pipeline_assets.extract.values.states import read_state

            return lambda raw, page: read_state(raw, site.locale)
    return lambda raw, page: raw if isinstance(raw, str) else match_text(raw)


def _url(raw: Raw, page: Document) -> str:
    if not (url := page.link(str(raw))):
        raise InvalidValue("is not a web address")
    return url
