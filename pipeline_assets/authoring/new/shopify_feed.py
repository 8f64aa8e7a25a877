"""What a Shopify feed does not say: the market that its prices are for, and where it stops."""

import re
from urllib.parse import urlsplit

import jmespath

from pipeline_assets.archive.pages import paging_headers
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_links import parameters_of
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.locale_names import is_currency

# Each reply names the currency of its prices in this cookie, and nowhere in its body.
CURRENCY_HEADER = "set-cookie.cart_currency"
_MAX_PRODUCTS = 25_000
_MARKET = {
    "country": re.compile(r'Shopify\.country\s*=\s*"([A-Z]{2})"'),
    "currency": re.compile(r'Shopify\.currency\s*=\s*\{\s*"active"\s*:\s*"([A-Z]{3})"'),
}


def market_of(feed: str, fetcher: PageFetcher) -> dict[str, str]:
    """The parameters that pin the market: the URL's, or else those of the shop's page.

    Without them, Shopify converts prices for the country that a request comes from.
    """
    if given := {name: value for name, value in parameters_of(feed).items() if name in _MARKET}:
        return given
    is_feed = urlsplit(fetcher.first.url).path.endswith(".json")
    storefront = fetcher.response(fetcher.address("./")) if is_feed else fetcher.first
    text = storefront.body.decode(errors="replace") if storefront else ""
    return {name: found[1] for name, pattern in _MARKET.items() if (found := pattern.search(text))}


def currency_of(start: str, fetcher: PageFetcher) -> str | None:
    """The reply outranks the URL, since a shop ignores a currency that it does not sell in."""
    response = fetcher.response(_page_url(start, 1, fetcher))
    headers = response and paging_headers(response, {CURRENCY_HEADER})
    currency = (headers or {}).get(CURRENCY_HEADER) or parameters_of(start).get("currency")
    return currency if currency and is_currency(currency) else None


def refuse_oversized(start: str, fetcher: PageFetcher) -> None:
    """Raises for a feed that could never be read to its end."""
    limit = parameters_of(start)["limit"]
    if not limit.isdecimal() or not int(limit):
        return
    last = _MAX_PRODUCTS // int(limit)
    page = fetcher.page(_page_url(start, last, fetcher))
    is_filled = page and page.is_json and jmespath.search("products", page.document.json)
    if is_filled and not fetcher.response(_page_url(start, last + 1, fetcher)):
        raise PipelineError(
            f"Shopify serves only the first {_MAX_PRODUCTS:,} products of a feed, and this one has "
            "more. Give the URL of a collection, then list the other collections under `start`."
        )


def _page_url(start: str, number: int, fetcher: PageFetcher) -> str:
    return fetcher.address(start.replace("{page}", str(number)))
