"""SparkProxy's HTML API: one call for the site's status and the price, one for the page."""

import asyncio
import math
from contextlib import suppress
from urllib.parse import quote, urlencode

from pipeline_assets.archive.pages import Response
from pipeline_assets.crawl.apis.account import Account, envelope_of
from pipeline_assets.crawl.download_handlers import RENDERED_HEADERS
from pipeline_assets.crawl.fetch_errors import FetchError, worth_retrying
from pipeline_assets.sources.fetch_spec import Rendering


class SparkProxy(Account):
    vendor = "SparkProxy"
    default_endpoint = "https://scrape.sparkproxy.io"
    key_header = "x-api-key"

    async def fetch(self, url: str, rendering: Rendering) -> Response:
        parameters = {
            "url": url,
            "render_js": "true" if rendering.render else "false",
            "json_response": "true",
            "wait_for": rendering.render and rendering.wait_for,
            "country_code": self.settings.country,
        }
        reply = await self.call(f"/api/v1?{urlencode({n: v for n, v in parameters.items() if v})}")
        envelope = envelope_of(reply)
        if isinstance(price := envelope.get("credits_used"), int | float):
            self.quota.charge(math.ceil(price))
        status, job = envelope.get("status_code"), envelope.get("job_id")
        if reply.status != 200 or not isinstance(status, int) or not job:
            raise self.failure(reply)
        if not 200 <= status < 300:
            return Response(url, status, [], b"")
        # Not from the envelope's `result_url`, which could lead the key to another host.
        file = await self._download(f"/api/v1/files/{quote(str(job), safe='')}")
        if file.status != 200:
            raise FetchError(
                f"{self.vendor} did not hand over the page ({file.status})", retry=True
            )
        as_sent = [("content-type", file.header("content-type"))]
        return Response(url, status, RENDERED_HEADERS if rendering.render else as_sent, file.body)

    async def _download(self, path: str) -> Response:
        """A second try here is free, where fetching the page anew is not."""
        with suppress(FetchError):
            if not worth_retrying((file := await self.call(path)).status):
                return file
        await asyncio.sleep(self.settings.backoff)
        return await self.call(path)
