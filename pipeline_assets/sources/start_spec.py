"""The `start` key: where a crawl begins."""

import json
import re
from typing import Annotated, Any, Self, TypeGuard

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from pipeline_assets.project.secrets import PLACEHOLDER
from pipeline_assets.sources.base_model import Model, SpecError, as_list, suggestion
from pipeline_assets.sources.selector_spec import Regex

PLACEHOLDER_NAMES = ("date", "page", "cursor", "watermark")
# `${NAME}` is a secret.
START_PLACEHOLDER = re.compile(rf"(?<!\$)\{{({'|'.join(PLACEHOLDER_NAMES)})(?::(%[^{{}}]*))?\}}")
_SELECTION = re.compile(rf"(?<=[\w)])\s*\{{({'|'.join(PLACEHOLDER_NAMES)})\}}")


def is_graphql(query: object) -> TypeGuard[str]:
    return isinstance(query, str) and bool(re.match(r"\s*(?:query\b[^{]*)?\{\s*\w+\s*[({]", query))


def _protect_selections(body: JsonValue) -> JsonValue:
    """Space out a GraphQL selection such as `edges {cursor}`, so that it is not a placeholder."""
    if isinstance(body, dict) and is_graphql(query := body.get("query")):
        return body | {"query": _SELECTION.sub(r" { \1 }", query)}
    return body


def _web_url(url: str) -> str:
    url = url.strip()
    if not re.match(r"https?://[^\s/?#]", url, re.IGNORECASE) and not PLACEHOLDER.match(url):
        raise SpecError(f"`{url}` is not a web address. Begin it with https:// or http://.")
    for name in re.findall(r"(?<!\$)\{(\w+)\}", url):
        if name not in PLACEHOLDER_NAMES:
            raise SpecError(
                f"`{{{name}}}` is no placeholder. {suggestion(name, PLACEHOLDER_NAMES)}"
            )
    return url


JsonBody = Annotated[JsonValue, AfterValidator(_protect_selections)]
WebUrl = Annotated[str, AfterValidator(_web_url)]


class Start(Model):
    url: WebUrl | None = Field(None, description="A page to begin at.")
    json_body: JsonBody = Field(None, alias="json", description="POST this as JSON.")
    form: dict[str, str] | None = Field(None, description="POST this as a form.")
    sitemap: WebUrl | None = Field(None, description="A sitemap, sitemap index or robots.txt.")
    match: Regex | None = Field(None, description="Keep the sitemap's URLs that match this.")
    file: str | None = Field(None, description="A CSV or xlsx watchlist with a `url` column.")

    @property
    def text(self) -> str:
        """Everything in which a placeholder or a secret can stand."""
        return json.dumps([self.url, self.sitemap, self.json_body, self.form], ensure_ascii=False)

    @property
    def placeholders(self) -> set[str]:
        return {match[1] for match in START_PLACEHOLDER.finditer(self.text)}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(value is not None for value in (self.url, self.sitemap, self.file)) != 1:
            raise SpecError("needs exactly one of `url`, `sitemap` and `file`.")
        bodies = sum(body is not None for body in (self.json_body, self.form))
        if bodies > (self.url is not None):
            raise SpecError("takes either `json` or `form`, and only together with `url`.")
        if self.match and not self.sitemap:
            raise SpecError("only filters a `sitemap`.", "match")
        paging = self.placeholders & {"page", "cursor"}
        if len(paging) > (self.url is not None):
            raise SpecError("takes either {page} or {cursor}, and only together with `url`.")
        return self


def _expand_shorthand(value: Any) -> Any:
    return [{"url": item} if isinstance(item, str) else item for item in as_list(value)]


Starts = Annotated[
    tuple[Start, ...],
    Field(min_length=1),
    BeforeValidator(_expand_shorthand, json_schema_input_type=str | Start | list[str | Start]),
]
