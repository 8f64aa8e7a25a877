"""Scrapeless's Web Unlocker, version 2."""

from typing import Any

from pipeline_assets.archive.pages import Response
from pipeline_assets.crawl.apis.account import Account, envelope_of
from pipeline_assets.crawl.download_handlers import rendered
from pipeline_assets.sources.fetch_spec import Rendering

_WAIT_MILLISECONDS = 30_000


class Scrapeless(Account):
    vendor = "Scrapeless"
    default_endpoint = "https://api.scrapeless.com"
    key_header = "x-api-token"

    async def fetch(self, url: str, rendering: Rendering) -> Response:
        options = {"jsRender": _js_render(rendering)} if rendering.render else {"method": "GET"}
        body = {
            "actor": "unlocker.webunlocker",
            "proxy": {"country": self.settings.country or "ANY"},
            "input": {"url": url, "redirect": True, **options},
        }
        reply = await self.call("/api/v2/unlocker/request", body)
        envelope = envelope_of(reply)
        page = envelope.get("data")
        if reply.status != 200 or envelope.get("code") != 200 or not isinstance(page, str):
            raise self.failure(reply)
        # The reply has neither a price nor the site's status.
        self.quota.charge(1)
        return rendered(url, 200, page)


def _js_render(rendering: Rendering) -> dict[str, Any]:
    options: dict[str, Any] = {"enabled": True, "response": {"type": "html"}}
    if rendering.wait_for:
        options["instructions"] = [{"waitFor": [rendering.wait_for, _WAIT_MILLISECONDS]}]
    return options
