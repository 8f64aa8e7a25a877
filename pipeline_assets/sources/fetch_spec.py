"""How pages are requested: politeness, limits, logging in and incremental crawls."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pipeline_assets.sources.base_model import Model, Seconds, SpecError, Texts, as_list
from pipeline_assets.sources.request_spec import Headers, is_header
from pipeline_assets.sources.selector_spec import BrowserCss, Selectors
from pipeline_assets.sources.start_spec import WebUrl

Via = Literal["direct", "browser", "scrapeless", "sparkproxy"]
API_KEY_NAMES = {"scrapeless": "SCRAPELESS_API_KEY", "sparkproxy": "SPARKPROXY_API_KEY"}
# These may go to any host.
HARMLESS_HEADERS = ("user-agent", "accept", "accept-language")


def _country(code: str) -> str:
    if not re.fullmatch("[A-Za-z]{2}", code):
        raise SpecError(f"`{code}` is not a country code. Write two letters, such as US or DE.")
    return code.upper()


class Rendering(Model):
    """How the pages of one level are fetched."""

    via: Via = Field("direct", description="Plain HTTP, a local browser, or a scraping API.")
    render: bool = Field(True, description="Whether a scraping API runs the page's scripts.")
    wait_for: BrowserCss | None = Field(None, description="CSS that a rendered page must show.")
    scroll: bool = Field(False, description="Scroll in the browser until nothing new appears.")
    load_more: BrowserCss | None = Field(
        None, description="CSS of a button to click in the browser until nothing new appears."
    )

    @property
    def extends(self) -> bool:
        return self.scroll or bool(self.load_more)


class Fetch(Rendering):
    concurrency: int = Field(4, ge=1, le=256, description="Requests in flight per host.")
    delay: Seconds = Field(0.5, description="Mean seconds between requests to a host; 0 is off.")
    retries: int = Field(4, ge=0, le=100, description="Further tries for a failed request.")
    backoff: Seconds = Field(2, description="Seconds before the first retry, doubling to 60.")
    timeout: Seconds = Field(30, gt=0, description="Seconds for one whole response.")
    deadline: Seconds = Field(72_000, gt=0, description="Seconds for one run's crawl.")
    max_pages: int = Field(1_000_000, ge=1, description="Pages in one crawl.")
    headers: Headers = Field({}, description="Sent to the start's hosts.")
    cookies: dict[str, str] = Field({}, description="Sent to the start's hosts, by name.")
    share_cookies: bool = Field(False, description="One jar for starts, whatever they set.")
    hosts: Texts = Field((), description="Other hosts that links may lead to, as in *.shop.com.")
    robots: bool = Field(True, description="Obey robots.txt.")
    absent: Annotated[
        tuple[int, ...], BeforeValidator(as_list, json_schema_input_type=int | list[int])
    ] = Field((404, 410), description="Statuses that mean nothing is there.")
    full_refresh_days: int = Field(7, ge=0, description="Days between crawls that trust nothing.")
    trust_lastmod: bool = Field(False, description="Skip pages whose `lastmod` is unchanged.")
    max_age: Seconds = Field(172_800, description="The oldest cached copy that counts as the page.")
    proxy: WebUrl | None = Field(None, description="An HTTP proxy's URL.")
    endpoint: WebUrl | None = Field(None, description="The scraping API's base URL.")
    country: Annotated[str, AfterValidator(_country)] | None = Field(
        None, description="Where the scraping API fetches from, such as US."
    )
    max_credits: int | None = Field(None, ge=1, description="Scraping API credits for one crawl.")
    max_requests: int | None = Field(
        None, ge=1, description="Requests in one crawl; 10,000 if it uses a scraping API."
    )
    max_scrolls: int = Field(500, ge=1, description="Rounds of `scroll` or `load_more` on a page.")

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        for name, value in self.cookies.items():
            if not is_header(name, value) or ";" in value:
                raise SpecError("is not a cookie. Write `name: value`, no `;`.", "cookies", name)
        for host in self.hosts:
            if "/" in host:
                raise SpecError(f"`{host}` is not a host. Leave out the scheme and path.", "hosts")
        return self


class Login(Model):
    url: WebUrl = Field(description="The page with the login form.")
    form: dict[str, str] = Field(description="What to type in; hidden inputs are carried over.")
    expect: Selectors = Field((), description="What the page after a good login has.")


class Incremental(Model):
    field: str = Field(description="The field whose highest loaded value fills {watermark}.")
    initial: str = Field(description="The watermark of a first or full crawl.")
    overlap: Seconds = Field(0, description="How far to step back: a number, or a time like 2h.")
