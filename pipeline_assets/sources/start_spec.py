"""The `start` key: where a crawl begins."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pipeline_assets.project.secrets import PLACEHOLDER
from pipeline_assets.sources.base_model import SpecError, as_list
from pipeline_assets.sources.request_spec import NAMED_VALUE, PAGING_NAMES, RequestSpec
from pipeline_assets.sources.selector_spec import Regex


def _web_url(url: str) -> str:
    url = url.strip()
    is_filled_in = PLACEHOLDER.match(url) or NAMED_VALUE.match(url)
    if not re.match(r"https?://[^\s/?#]", url, re.IGNORECASE) and not is_filled_in:
        raise SpecError(f"`{url}` is not a web address. Begin it with https:// or http://.")
    return url


WebUrl = Annotated[str, AfterValidator(_web_url)]


class Start(RequestSpec):
    url: WebUrl | None = Field(None, description="A page to begin at.")
    sitemap: WebUrl | None = Field(None, description="A sitemap, sitemap index or robots.txt.")
    match: Regex | None = Field(None, description="Keep the sitemap's URLs that match this.")
    file: str | None = Field(None, description="A CSV or xlsx watchlist with a `url` column.")

    @property
    def parts(self) -> list[Any]:
        return [*super().parts, self.sitemap]

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(value is not None for value in (self.url, self.sitemap, self.file)) != 1:
            raise SpecError("needs exactly one of `url`, `sitemap` and `file`.")
        if not (self.url or self.is_plain):
            raise SpecError("takes `json`, `form` and `headers` only together with `url`.")
        if self.match and not self.sitemap:
            raise SpecError("only filters a `sitemap`.", "match")
        if len(self.placeholders.intersection(PAGING_NAMES)) > (self.url is not None):
            raise SpecError(
                "takes one of {page}, {offset} and {cursor}, and only together with `url`."
            )
        return self


def _expand_shorthand(value: Any) -> Any:
    return [{"url": item} if isinstance(item, str) else item for item in as_list(value)]


Starts = Annotated[
    tuple[Start, ...],
    Field(min_length=1),
    BeforeValidator(_expand_shorthand, json_schema_input_type=str | Start | list[str | Start]),
]
