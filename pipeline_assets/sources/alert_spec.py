"""The `alerts`, `heartbeat`, `watch` and `splay` keys."""

import re
from typing import TYPE_CHECKING, Annotated, Self, cast

from pydantic import AfterValidator, Field, model_validator

from pipeline_assets.project.secrets import PLACEHOLDER
from pipeline_assets.sources.base_model import Model, Seconds, SpecError, Texts
from pipeline_assets.sources.conditions import check_conditions
from pipeline_assets.sources.start_spec import WebUrl

if TYPE_CHECKING:
    from pipeline_assets.sources.spec import Spec


def _apprise_urls(urls: tuple[str, ...]) -> tuple[str, ...]:
    for index, url in enumerate(urls):
        # The URL is not repeated, since it may hold a token.
        if not re.match(r"[A-Za-z0-9]+://", url) and not PLACEHOLDER.match(url):
            raise SpecError(
                "is not an Apprise URL. Write one such as ntfys://TOPIC or ${ALERT_URL}.", index
            )
    return urls


Channels = Annotated[Texts, AfterValidator(_apprise_urls)]


class AlertSettings(Model):
    alerts: Channels = Field((), description="Apprise URLs for incident and recovery alerts.")
    heartbeat: WebUrl | None = Field(None, description="A URL that today's runs ping.")
    watch: dict[str, str] = Field({}, description="Named SQL conditions on a row and `old`.")
    splay: Seconds = Field(90, le=3600, description="The longest wait after a scheduled time.")

    @model_validator(mode="after")
    def _conditions_are_sql(self) -> Self:
        if self.watch:
            check_conditions(cast("Spec", self), "watch", self.watch, also=["_status"])
        return self
